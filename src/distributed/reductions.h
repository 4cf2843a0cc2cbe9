#pragma once

#include "catena/array/array.h"

// Means over the ranks that are computed while this rank goes on. Both calls are launches.
namespace catena::distributed {

/// Takes a copy of the arrays, which have one axis and one device, and sends it in the dtype.
/// `is_first` says that all earlier ones have been collected.
void start_mean(const Arrays& parts, Dtype dtype, bool is_first);
/// Waits for the oldest mean, and writes it to arrays like those that it was started with.
void collect_mean(const Arrays& parts);

}  // namespace catena::distributed
