#pragma once

#include "catena/array/array.h"

// Means over the ranks that are computed while this rank goes on. A plan replays both calls.
namespace catena::distributed {

/// Takes a copy of the arrays, which have one axis and one device, and sends it in the dtype.
/// `is_first` says that all earlier ones have been collected.
void start_mean(const Arrays& parts, Dtype dtype, bool is_first);
/// Waits for the oldest mean. It has its parts one after another, and their dtype and device.
Array collect_mean(std::int64_t size, Dtype dtype, Device device);

}  // namespace catena::distributed
