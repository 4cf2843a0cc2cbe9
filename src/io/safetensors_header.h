#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "catena/io/safetensors.h"
#include "io/stored_type.h"

// The JSON text at the start of a safetensors file.
namespace catena::io {

/// The safetensors package has the same limit.
inline constexpr std::uint64_t kMaxSafetensorsHeaderBytes = 100'000'000;

struct StoredTensor {
  const StoredType* type = nullptr;
  Shape shape;
  /// In bytes, from the end of the header.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct SafetensorsHeader {
  std::map<std::string, StoredTensor> tensors;
  Metadata metadata;
};

/// Refuses tensors that do not cover the `data_bytes` that follow the header exactly once.
SafetensorsHeader parse_safetensors_header(const Origin& file, std::string_view text,
                                           std::uint64_t data_bytes);

/// Padded so that the data is aligned for every dtype.
std::string format_safetensors_header(const Origin& file, const SafetensorsHeader& header);

}  // namespace catena::io
