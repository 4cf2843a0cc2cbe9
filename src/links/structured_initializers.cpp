// Initializers whose elements depend on their places, or on each other.

#include <algorithm>
#include <cmath>

#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"
#include "catena/array/random.h"
#include "catena/array/reduction.h"
#include "catena/links/initializers.h"
#include "core/checks.h"

namespace catena::initializers {
namespace {

double finite_scale(const char* name, double scale) {
  if (!std::isfinite(scale)) fail<ValueError>(name, "the scale must be finite, but is {}", scale);
  return scale;
}

/// Gram and Schmidt's process, in place, by halves so that most of it is large products. Each
/// projection runs twice, which removes what rounding left of the first.
void orthonormalize_rows(const Array& rows) {
  const std::int64_t count = rows.shape()[0];
  if (count == 1) {
    rows /= sqrt(sum(square(rows)));
    return;
  }
  const Array upper = rows[slice(0, count / 2)];
  const Array lower = rows[slice(count / 2, count)];
  orthonormalize_rows(upper);
  for (int round = 0; round < 2; ++round) {
    lower -= matmul(matmul(lower, upper, {.transb = true}), upper);
  }
  orthonormalize_rows(lower);
}

Array orthogonal_values(const Shape& shape, Dtype dtype, double scale, OrthogonalMode mode) {
  require_floating("Orthogonal", dtype);
  if (shape.elements() == 0) return empty(shape, dtype);
  const std::int64_t out = shape.ndim() == 0 ? 1 : shape[0];
  const std::int64_t in = shape.elements() / out;
  const bool may_widen = mode == OrthogonalMode::automatic || mode == OrthogonalMode::embedding;
  const bool may_narrow = mode == OrthogonalMode::automatic || mode == OrthogonalMode::projection;
  if ((out > in && !may_widen) || (out < in && !may_narrow)) {
    fail<ShapeError>("Orthogonal", "the mode rules out the shape {}, of {} inputs and {} outputs",
                     shape, in, out);
  }
  // It is thousands of small launches, which no GPU would speed up.
  const Array rows = normal({std::min(in, out), std::max(in, out)}, 0, 1, float64, Device());
  orthonormalize_rows(rows);
  rows *= scale;
  return (out > in ? rows.T() : rows).astype(dtype).contiguous().reshape(shape);
}

Initializer linear_filter(const char* name, bool sums_to_one) {
  return [=](const Shape& shape, Dtype dtype) {
    require_floating(name, dtype);
    if (shape.ndim() < 3 || (shape[1] != shape[0] && shape[1] != 1) ||
        std::count(shape.begin() + 2, shape.end(), shape[2]) != shape.ndim() - 2) {
      fail<ShapeError>(name, "the shape {} is not (channels, channels or 1, size, size...)", shape);
    }
    const std::int64_t size = shape[2];
    const double reach = std::ceil(static_cast<double>(size) / 2);
    Array tent = 1 - abs(arange(size, float64) - static_cast<double>(size - 1) / 2) / reach;
    if (sums_to_one) tent /= sum(tent);
    Array filter = shape[1] == 1 ? ones({shape[0], 1}, float64) : eye(shape[0], float64);
    while (filter.ndim() < shape.ndim()) filter = expand_dims(filter, -1) * tent;
    return filter.astype(dtype).contiguous();
  };
}

}  // namespace

Identity::Identity(double scale)
    : Initializer([scale = finite_scale("Identity", scale)](const Shape& shape, Dtype dtype) {
        if (shape.ndim() != 2 || shape[0] != shape[1]) {
          fail<ShapeError>("Identity", "the shape {} is not that of a square matrix", shape);
        }
        return eye(shape[0], dtype) * scale;
      }) {}

Orthogonal::Orthogonal(double scale, OrthogonalMode mode)
    : Initializer(
          [scale = finite_scale("Orthogonal", scale), mode](const Shape& shape, Dtype dtype) {
            return orthogonal_values(shape, dtype, scale, mode);
          }) {}

UpsamplingDeconvFilter::UpsamplingDeconvFilter()
    : Initializer(linear_filter("UpsamplingDeconvFilter", false)) {}

DownsamplingConvFilter::DownsamplingConvFilter()
    : Initializer(linear_filter("DownsamplingConvFilter", true)) {}

}  // namespace catena::initializers
