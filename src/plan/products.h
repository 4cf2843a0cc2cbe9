#pragma once

#include "plan/tape.h"

namespace catena::plan {

/// Null unless the task is one product of matrices of floats, with no size 0.
inline const primitive::Gemm* single_product(const Task& task) {
  const auto* gemm = task.as<primitive::Gemm>();
  if (gemm == nullptr) return nullptr;
  const Layout& out = *task.output().layout;
  const bool fits = out.shape.ndim() == 2 && is_floating(out.dtype) && out.size != 0 &&
                    task.inputs[0].layout->size != 0;
  return fits ? gemm : nullptr;
}

/// A matrix, or with `transpose` its transpose.
inline Ref oriented(Layouts& layouts, Ref matrix, bool transpose) {
  if (!transpose) return matrix;
  const Layout& layout = *matrix.layout;
  matrix.layout = layouts.like(layout, {layout.shape[1], layout.shape[0]},
                               {layout.strides[1], layout.strides[0]});
  return matrix;
}

}  // namespace catena::plan
