#pragma once

#include <map>
#include <string>

#include "catena/array/array.h"

// NumPy's files. Every failure throws FileError. A save is atomic and synced to disk, so one that
// fails leaves the earlier file as it was, and it adds no suffix to the path. NumPy has no
// bfloat16, so that is written as float32. Nothing is ever unpickled.
namespace catena {

/// The members of an .npz file.
using NamedArrays = std::map<std::string, Array>;

struct SaveOptions {
  /// Deflate the members. Trained weights shrink by about 7%, and take far longer to write.
  bool compression = false;
};

/// Write one array as an .npy file, or several by name as an .npz file.
void save_npy(const std::string& path, const Array& array);
void save_npz(const std::string& path, const NamedArrays& arrays, const SaveOptions& options = {});

// These read either byte order and either memory order, and give row-major arrays. Unsigned
// integers of 16 bits become int32, and wider ones int64.
Array load_npy(const std::string& path);
NamedArrays load_npz(const std::string& path);

}  // namespace catena
