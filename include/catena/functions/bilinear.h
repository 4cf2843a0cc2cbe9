#pragma once

#include "catena/autograd/variable.h"

namespace catena {

/// `y[n, l] = sum(e1[n, j] e2[n, k] W[j, k, l])`, plus `e1 V1 + e2 V2 + b`. The axes of e1 and e2
/// after the first are flattened. V1 is (j, l), V2 is (k, l) and b is (l,): give all three or none,
/// or it throws ValueError.
Variable bilinear(const Variable& e1, const Variable& e2, const Variable& w,
                  const Variable& v1 = {}, const Variable& v2 = {}, const Variable& b = {});

}  // namespace catena
