#pragma once

#include <cstdint>
#include <vector>

#include "catena/autograd/variable.h"

// Picking along one checked axis.
namespace catena {

/// `take`. Unless it `wraps`, a negative position is an error.
Variable taken_along(const char* function, const Variable& x, const Array& positions, int axis,
                     bool wraps = true);

/// The same, for positions that were worked out from shapes.
Variable taken_along(const char* function, const Variable& x,
                     const std::vector<std::int64_t>& positions, int axis);

}  // namespace catena
