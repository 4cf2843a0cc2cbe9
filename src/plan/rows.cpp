#include "plan/rows.h"

#include <algorithm>

#include "plan/products.h"

namespace catena::plan {
namespace {

const Ref& operand_of(const Task& task, std::size_t operand) {
  return operand < task.inputs.size() ? task.inputs[operand]
                                      : task.outputs[operand - task.inputs.size()];
}

/// Of an array that is broadcast to another.
int broadcast_row_axis(const Layout& layout, const Layout& whole) {
  return layout.shape.ndim() == whole.shape.ndim() && layout.shape[0] > 1 ? 0 : kNone;
}

/// The axes of the indexed array that run along the items' rows.
std::int64_t axes_along_rows(const primitive::Indexing& indexing, const Layout& indexed) {
  return std::count(indexing.source.begin(), indexing.source.begin() + indexed.shape.ndim(), 0);
}

bool is_summed_over_rows(const Ref& output) { return output.layout->strides[0] == 0; }

bool has_rows(const Task& task) {
  const Layout& out = *task.output().layout;
  if (task.as<primitive::Map>() != nullptr)
    return std::ranges::none_of(task.outputs, is_summed_over_rows);
  if (task.as<primitive::Gemm>() != nullptr || task.as<primitive::MemoryAccess>() != nullptr) {
    return true;
  }
  const Layout& in = *std::ranges::find_if(task.inputs, &Ref::is_array)->layout;
  if (task.as<primitive::Softmax>() != nullptr || task.as<primitive::Argsort>() != nullptr) {
    return out.shape.ndim() > 1;
  }
  if (task.as<primitive::Reduce>() != nullptr) return broadcast_row_axis(out, in) == 0;
  if (const auto* scan = task.as<primitive::Scan>()) return scan->axis != 0;
  if (const auto* concat = task.as<primitive::Concat>()) return concat->axis != 0;
  if (const auto* reduce = task.as<primitive::ArgReduce>()) return reduce->axis != 0;
  if (const auto* gather = task.as<primitive::Gather>())
    return axes_along_rows(gather->indexing, in) <= 1;
  const auto* scatter = task.as<primitive::Scatter>();
  return scatter != nullptr && scatter->indexing.source[0] == 0 &&
         axes_along_rows(scatter->indexing, out) == 1;
}

}  // namespace

std::int64_t rows_of(const Task& task) {
  const Layout& out = *task.output().layout;
  return out.shape.ndim() != 0 && out.size != 0 && has_rows(task) ? out.shape[0] : 1;
}

std::int64_t summed_rows_of(const Task& task) {
  const Layout& out = *task.output().layout;
  const auto is_exact = [](const Ref& output) { return output.layout->dtype >= float32; };
  if (out.shape.ndim() == 0 || !std::ranges::all_of(task.outputs, is_exact)) return 1;
  if (const auto* gemm = single_product(task); gemm != nullptr && task.inputs.size() == 2) {
    return task.inputs[0].layout->shape[gemm->transpose_a ? 0 : 1];
  }
  return task.as<primitive::Map>() != nullptr && !has_rows(task) ? out.shape[0] : 1;
}

int row_axis(const Task& task, std::size_t operand) {
  if (const auto* gemm = task.as<primitive::Gemm>(); gemm != nullptr && task.sums_rows) {
    return operand == 0   ? (gemm->transpose_a ? 0 : 1)
           : operand == 1 ? (gemm->transpose_b ? 1 : 0)
                          : kNone;
  }
  if (operand >= task.inputs.size()) return 0;
  const Layout& layout = *operand_of(task, operand).layout;
  const Layout& out = *task.output().layout;
  if (const auto* gemm = task.as<primitive::Gemm>()) {
    if (out.shape.ndim() > 2) return broadcast_row_axis(layout, out);
    return operand != 0 ? kNone : gemm->transpose_a ? 1 : 0;
  }
  if (const auto* gather = task.as<primitive::Gather>()) {
    if (operand != 0) return broadcast_row_axis(layout, out);
    const auto axis =
        std::ranges::find(gather->indexing.source, 0) - gather->indexing.source.begin();
    return axis < layout.shape.ndim() ? static_cast<int>(axis) : kNone;
  }
  if (task.as<primitive::Scatter>() != nullptr)
    return broadcast_row_axis(layout, *task.inputs[0].layout);
  return 0;
}

}  // namespace catena::plan
