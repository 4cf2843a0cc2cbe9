#pragma once

#include <string>

#include "io/file.h"

namespace catena::io {

/// The bytes of the file at `file.name`, unpacked if it is gzipped. Throws FileError, also where
/// they grow past kMaxExpansion times the file's size.
std::string read_whole_file(const Origin& file);

}  // namespace catena::io
