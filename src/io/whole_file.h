#pragma once

#include <string>

#include "io/file.h"

namespace catena::io {

/// The bytes of the file at `file.name`, unpacked if it is gzipped. Throws FileError, also where
/// they grow past kMaxExpansion times the file's size, or are more than `most_bytes`.
std::string read_whole_file(const Origin& file, std::uint64_t most_bytes = UINT64_MAX);

}  // namespace catena::io
