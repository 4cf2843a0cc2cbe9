#pragma once

#include <cstdint>
#include <string>

#include "io/file.h"

namespace catena::io {

enum class FileFormat : std::uint8_t { npy, npz, safetensors, idx, hdf5, other };

/// What the first bytes of the file say that it is. An IDX file may be gzipped.
FileFormat format_by_content(const Origin& file);

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

}  // namespace catena::io
