#pragma once

#include <map>
#include <string>

#include "catena/io/numpy.h"

// The safetensors format. Every failure throws FileError, and a save is atomic and synced to disk.
namespace catena {

/// The text that a safetensors file holds beside its arrays.
using Metadata = std::map<std::string, std::string>;

struct SafetensorsOptions {
  Metadata metadata = {};
};

/// Writes arrays of any dtype. Names and metadata must be UTF-8.
void save_safetensors(const std::string& path, const NamedArrays& arrays,
                      const SafetensorsOptions& options = {});

/// Maps the file: on the CPU the arrays are views of it, read when first used, and writes to them
/// never reach it. While they live the file may be removed, or saved over by Catena, but no program
/// may rewrite it in place. Unsigned integers are widened as by `load_npy`.
NamedArrays load_safetensors(const std::string& path);

/// Reads the header alone.
Metadata load_safetensors_metadata(const std::string& path);

}  // namespace catena
