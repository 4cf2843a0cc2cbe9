#pragma once

#include <memory>
#include <string>

#include "io/safetensors_header.h"

// The safetensors format: the length of a JSON header, the header, and the tensors' bytes.
namespace catena::io {

class SafetensorsReader {
 public:
  /// Maps the file and checks its header.
  explicit SafetensorsReader(Origin file);

  const SafetensorsHeader& header() const { return header_; }

  /// A view that keeps the mapping alive, or a copy if the tensor is misaligned or must be widened.
  Array view(const std::string& key) const;

 private:
  Origin file_;
  std::shared_ptr<char> mapping_;
  char* data_ = nullptr;
  SafetensorsHeader header_;
};

void write_safetensors(const Origin& file, const NamedArrays& arrays, const Metadata& metadata);

}  // namespace catena::io
