#pragma once

#include <cstdint>
#include <vector>

namespace catena::plan {

/// Bytes that are needed from one position of the tape to another, both included.
struct Lease {
  std::int32_t first;
  std::int32_t last;
  std::int64_t bytes;
  std::int64_t offset = 0;
};

/// Sets the offsets, so that no leases overlap in both time and place. Returns the bytes they span.
std::int64_t place_leases(std::vector<Lease>& leases);

}  // namespace catena::plan
