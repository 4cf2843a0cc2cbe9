#pragma once

#include "catena/array/array.h"

namespace catena {

/// The key and the counter of the process's random stream: two int64 on the CPU.
const Array& global_random_stream();

}  // namespace catena
