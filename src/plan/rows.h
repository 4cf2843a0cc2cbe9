#pragma once

#include <cstddef>
#include <cstdint>

#include "plan/tape.h"

namespace catena::plan {

/// How many rows a task has that it can compute apart: the length of its first axis, or else 1.
std::int64_t rows_of(const Task& task);

/// How many rows a Map or a product sums over, so that chunks of them give partial sums; or else 1.
std::int64_t summed_rows_of(const Task& task);

/// Whether this output gets a partial sum from each chunk.
inline bool is_partial_sum(const Task& task, const Ref& output) {
  return task.sums_rows && (task.as<primitive::Map>() == nullptr || output.layout->strides[0] == 0);
}

/// For a task that has rows: the axis of an array along which they lie, or kNone if every row uses
/// all of it. Outputs count on from the inputs.
int row_axis(const Task& task, std::size_t operand);

/// Calls `visit(ref, row axis, is output)` on each array of a task that has rows.
template <class Visit>
void for_each_by_rows(const Task& task, const Visit& visit) {
  std::size_t operand = 0;
  for (const Ref& input : task.inputs) {
    if (input.is_array()) visit(input, row_axis(task, operand), false);
    ++operand;
  }
  for (const Ref& output : task.outputs) visit(output, row_axis(task, operand++), true);
}

/// In bytes, from one row to the next.
inline std::int64_t row_step(const Layout& layout, int axis) {
  return axis == kNone ? 0 : layout.strides[axis] * item_size(layout.dtype);
}

}  // namespace catena::plan
