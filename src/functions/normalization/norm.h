#pragma once

#include "catena/autograd/variable.h"
#include "core/checks.h"

namespace catena {

/// It keeps the axes, with length 1. No square overflows, and at zeros every derivative is 0.
Variable euclidean_norm(const Variable& x, AxisMask axes);

}  // namespace catena
