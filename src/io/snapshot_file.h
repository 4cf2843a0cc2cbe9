#pragma once

#include <cstdint>
#include <string>

#include "catena/io/numpy.h"
#include "io/file.h"

// The format of a snapshot: an .npz archive with a version, which also keeps what .npy cannot, the
// memory order of the axes and bfloat16. docs/training.md describes it.
namespace catena::io {

inline constexpr std::int64_t kSnapshotVersion = 1;

/// A file that is not a whole snapshot, as against a sound one that does not fit.
struct DamagedSnapshot : FileError {
  using FileError::FileError;
};

/// An array may be one that is not `defined()`.
void write_snapshot(const Origin& file, NamedArrays arrays, const SaveOptions& options);

/// All that was written, on the CPU. Throws DamagedSnapshot, or FileError for a later version.
NamedArrays read_snapshot(const Origin& file);

}  // namespace catena::io
