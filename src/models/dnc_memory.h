#pragma once

#include <cstdint>

#include "backends/cuda/device/dnc_layout.cuh"
#include "catena/models/dnc.h"

// The DNC's memory access, which has no parameters.
namespace catena::dnc {

/// The places in the interface do not depend on the rows.
inline Layout layout_for(const DNCOptions& options, std::int64_t rows = 0) {
  return {rows,
          options.memory_width,
          options.read_heads,
          options.links != DNCLinks::none,
          options.masking,
          options.deallocation,
          options.sharpening};
}

/// Writes and then reads as the interface (batch, interface_size) says. It replaces everything in
/// the state but the controller's part.
void access_memory(DNCState& state, const Variable& interface, const DNCOptions& options);

/// The same from general functions, for any dtype, links and order of gradient.
void compose_access(DNCState& state, const Variable& interface, const DNCOptions& options);

/// Where the links lead from the old read weights.
struct Followed {
  Variable backward;
  Variable forward;
};

/// Updates sparse links for the state's new write weights and old precedence, and follows them.
Followed follow_sparse_links(DNCState& state, std::int64_t kept);

}  // namespace catena::dnc
