#pragma once

#include <cstdint>

#include "io/file.h"

namespace catena::io {

enum class FileFormat : std::uint8_t { npy, npz, safetensors, idx, gzip, other };

/// What the first bytes of the file say that it is.
FileFormat format_by_content(const Origin& file);

}  // namespace catena::io
