#pragma once

#include "autograd/record.h"

namespace catena {

/// The part of `check_forward` that is for debug mode.
void check_outputs(const std::string& label, InputList inputs, std::span<const Variable> outputs);

/// Throws NanError if the gradient that a node has just added to holds a NaN.
void check_gradient(const Node& node, std::size_t input, const Variable& gradient);

}  // namespace catena
