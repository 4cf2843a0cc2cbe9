// Average pooling, and unpooling, which is the adjoint of summing each window.

#include <vector>

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/pooling.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

/// The mean or the sum of each window.
struct LinearPooling {
  const char* function;
  primitive::Fold fold;
  WindowedImages source;
};

/// One value for each window, as a view that lines up with the columns.
Array beside_columns(const Array& pooled) { return expand_dims(as_rows(pooled), 2); }

/// For windows of two or four elements and no padding, each element of all windows as a view of x.
/// Otherwise nothing.
Arrays few_elements(const Array& x, const Window& window) {
  Strides strides = x.strides();
  std::vector<std::int64_t> offsets{0};
  for (int d = 0; d < window.ndim; ++d) {
    const std::int64_t end = std::int64_t{window.out[d] - 1} * window.stride[d] + window.size[d];
    if (window.pad[d] != 0 || end > x.shape()[2 + d] || window.size[d] > 2) return {};
    for (std::size_t i = window.size[d] == 2 ? offsets.size() : 0; i > 0; --i)
      offsets.push_back(offsets[i - 1] + strides[2 + d]);
    strides[2 + d] *= window.stride[d];
  }
  if (offsets.size() != 2 && offsets.size() != 4) return {};
  const Shape shape = windows_shape(x.shape()[0], x.shape()[1], window);
  Arrays views;
  for (const std::int64_t offset : offsets) views.push_back(restride(x, shape, strides, offset));
  return views;
}

/// In one pass. Scaling by a power of two is exact, and comes first so that no sum overflows.
Array pool_few(const LinearPooling& how, const Arrays& terms) {
  const Program& two = program_of([](Expr by, Expr a, Expr b) { return a * by + b * by; });
  const Program& four = program_of([](Expr by, Expr a, Expr b, Expr c, Expr d) {
    return (a * by + b * by) + (c * by + d * by);
  });
  const double scale =
      how.fold == primitive::Fold::mean ? 1 / static_cast<double>(terms.size()) : 1;
  const Dtype dtype = terms[0].dtype();
  return terms.size() == 2
             ? map(how.function, two, {scale, terms[0], terms[1]}, dtype)
             : map(how.function, four, {scale, terms[0], terms[1], terms[2], terms[3]}, dtype);
}

Array pool_windows(const LinearPooling& how, const Array& x) {
  const Window& window = how.source.window;
  if (const Arrays terms = few_elements(x, window); !terms.empty()) return pool_few(how, terms);
  Array y =
      allocate_images(windows_shape(x.shape()[0], x.shape()[1], window), x.dtype(), x.device());
  const bool averages = how.fold == primitive::Fold::mean;
  if (averages && try_launch(primitive::AveragePool{window, false}, {x}, {y})) return y;
  unfold_in_parts(x, window, [&](const Array& columns, const PickWindows& pick) {
    const Array results = beside_columns(pick(y));
    launch(primitive::Reduce{how.fold}, {columns}, {results});
  });
  return y;
}

Array share_out(const LinearPooling& how, const Array& gy) {
  const auto& [images, window] = how.source;
  Array gx = allocate_images(images, gy.dtype(), gy.device());
  const bool averages = how.fold == primitive::Fold::mean;
  if (averages && try_launch(primitive::AveragePool{window, true}, {gy}, {gx})) return gx;
  if (gx.dtype() != computed_dtype(gy.dtype())) gx = allocate_images(images, float32, gy.device());
  fold_in_parts(gx, window, [&](const Array& columns, const PickWindows& pick) {
    const Program& divide = program_of([](Expr total, Expr count) { return total / count; });
    const Array totals = beside_columns(pick(gy));
    columns.assign(averages ? map(how.function, divide, {totals, columns.shape()[2]}, gx.dtype())
                            : totals);
  });
  return cast_in_layout(gx, gy.dtype());
}

/// It and its adjoint are each other's gradient.
Variable apply(const LinearPooling& how, const Variable& x, bool adjoint) {
  return record(how.function, {&x},
                adjoint ? share_out(how, x.array()) : pool_windows(how, x.array()), {},
                [=](Backward& pass) { pass.add(0, apply(how, pass.grad(), !adjoint)); });
}

/// For each window, its size over the number of its elements that are not padding.
Array padding_corrections(const WindowedImages& source, Dtype dtype, Device device) {
  const auto& [images, window] = source;
  const Program& ratio = program_of([](Expr start, Expr size, Expr length) {
    return size / maximum(minimum(start + size, length) - maximum(start, 0), 0);
  });
  Array factors = ones({}, float64, device);
  for (int d = 0; d < window.ndim; ++d) {
    const Array starts = arange(window.out[d], float64, device) * window.stride[d] - window.pad[d];
    factors = expand_dims(factors, -1) *
              map("average_pooling", ratio, {starts, window.size[d], images[2 + d]}, float64);
  }
  return factors.astype(dtype);
}

Variable average_pooling(const char* function, int spatial_dims, const Variable& x,
                         const SizeN& ksize, const AveragePoolingOptions& options) {
  const Composite name(function);
  require_images(function, x, spatial_dims);
  const WindowRequest request = pooling_request(ksize, options.stride, options.pad, false);
  const LinearPooling how{
      function, primitive::Fold::mean, {x.shape(), checked_window(function, x.shape(), request)}};
  if (options.include_pad) return apply(how, x, false);
  const Dtype dtype = computed_dtype(x.dtype());
  return cast(
      apply(how, cast(x, dtype), false) * padding_corrections(how.source, dtype, x.device()),
      x.dtype());
}

Variable unpooling(const char* function, int spatial_dims, const Variable& x, const SizeN& ksize,
                   const UnpoolingOptions& options) {
  const FunctionScope scope(function);
  require_images(function, x, spatial_dims);
  const WindowRequest request =
      pooling_request(ksize, options.stride, options.pad, options.cover_all);
  return apply({function, primitive::Fold::sum,
                checked_source(function, x.shape(), request, options.outsize)},
               x, true);
}

}  // namespace

Variable average_pooling_1d(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options) {
  return average_pooling("average_pooling_1d", 1, x, ksize, options);
}

Variable average_pooling_2d(const Variable& x, Size2 ksize, const AveragePoolingOptions& options) {
  return average_pooling("average_pooling_2d", 2, x, ksize, options);
}

Variable average_pooling_3d(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options) {
  return average_pooling("average_pooling_3d", 3, x, ksize, options);
}

Variable average_pooling_nd(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options) {
  return average_pooling("average_pooling_nd", kAnySpatialDims, x, ksize, options);
}

Variable unpooling_1d(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options) {
  return unpooling("unpooling_1d", 1, x, ksize, options);
}

Variable unpooling_2d(const Variable& x, Size2 ksize, const UnpoolingOptions& options) {
  return unpooling("unpooling_2d", 2, x, ksize, options);
}

Variable unpooling_3d(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options) {
  return unpooling("unpooling_3d", 3, x, ksize, options);
}

Variable unpooling_nd(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options) {
  return unpooling("unpooling_nd", kAnySpatialDims, x, ksize, options);
}

}  // namespace catena
