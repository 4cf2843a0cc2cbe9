#pragma once

#include "catena/autograd/variable.h"

namespace catena {

/// Views of the cell input and of the input, forget and output gates in x (batch, 4 units, ...).
Variables interleaved_gates(const Variable& x);

}  // namespace catena
