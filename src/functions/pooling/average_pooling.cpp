#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/pooling.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

/// One value for each window, as a view that lines up with the columns.
Array beside_columns(const Array& pooled) { return expand_dims(as_rows(pooled), 2); }

Array average(const Array& x, const Window& window) {
  Array y =
      allocate_images(windows_shape(x.shape()[0], x.shape()[1], window), x.dtype(), x.device());
  if (try_launch(primitive::AveragePool{window, false}, {x}, {y})) return y;
  unfold_in_parts(x, window, [&](const Array& columns, const PickWindows& pick) {
    const Array means = beside_columns(pick(y));
    launch(primitive::Reduce{primitive::Fold::mean}, {columns}, {means});
  });
  return y;
}

Array share_out(const Array& gy, const Window& window, const Shape& images) {
  Array gx = allocate_images(images, gy.dtype(), gy.device());
  if (try_launch(primitive::AveragePool{window, true}, {gy}, {gx})) return gx;
  if (gx.dtype() != computed_dtype(gy.dtype())) gx = allocate_images(images, float32, gy.device());
  fold_in_parts(gx, window, [&](const Array& columns, const PickWindows& pick) {
    const Program& divide = program_of([](Expr total, Expr count) { return total / count; });
    columns.assign(
        map("average_pooling", divide, {beside_columns(pick(gy)), columns.shape()[2]}, gx.dtype()));
  });
  return cast_in_layout(gx, gy.dtype());
}

/// Averaging is linear, so it and its adjoint are each other's gradient.
Variable apply(const char* function, const Variable& x, const Window& window, const Shape& images,
               bool adjoint) {
  return record(
      function, {&x}, adjoint ? share_out(x.array(), window, images) : average(x.array(), window),
      {},
      [=](Backward& pass) { pass.add(0, apply(function, pass.grad(), window, images, !adjoint)); });
}

Variable average_pooling(const char* function, const Variable& x, const WindowRequest& request) {
  const FunctionScope scope(function);
  require_floating(function, x.dtype());
  return apply(function, x, checked_window(function, x.shape(), request), x.shape(), false);
}

}  // namespace

Variable average_pooling_2d(const Variable& x, Size2 ksize, const AveragePoolingOptions& options) {
  return average_pooling(
      "average_pooling_2d", x,
      {per_axis(ksize), per_axis(options.stride.value_or(ksize)), per_axis(options.pad), {1, 1}});
}

}  // namespace catena
