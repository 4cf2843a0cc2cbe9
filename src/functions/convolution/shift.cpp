#include <algorithm>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/functions/convolution.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

/// The part of an axis that a move by this distance fills.
Slice filled_by_move(std::int64_t length, std::int64_t distance) {
  return slice(std::clamp<std::int64_t>(distance, 0, length),
               std::clamp<std::int64_t>(length + distance, 0, length));
}

Array shifted_groups(const Array& x, Size2 ksize, Size2 dilate) {
  const Shape& shape = x.shape();
  const std::int64_t last = ksize.height * ksize.width - 1;
  const std::int64_t size = shape[1] / (last + 1);
  Array y = zeros_like(x);
  for (std::int64_t group = 0; group <= last; ++group) {
    const std::int64_t element = group == last ? last / 2 : group == last / 2 ? last : group;
    const std::int64_t down = (element / ksize.width - ksize.height / 2) * dilate.height;
    const std::int64_t right = (element % ksize.width - ksize.width / 2) * dilate.width;
    const Slice channels = slice(group * size, group == last ? shape[1] : (group + 1) * size);
    y[{slice(), channels, filled_by_move(shape[2], down), filled_by_move(shape[3], right)}].assign(
        x[{slice(), channels, filled_by_move(shape[2], -down), filled_by_move(shape[3], -right)}]);
  }
  return y;
}

}  // namespace

Variable shift(const Variable& x, const ShiftOptions& options) {
  constexpr const char* kName = "shift";
  const FunctionScope scope(kName);
  require_images(kName, x, 2);
  const Shape ksize = per_axis(kName, "ksize", options.ksize, 2, 1);
  const Shape dilate = per_axis(kName, "dilate", options.dilate, 2, -INT32_MAX);
  if (ksize.elements() % 2 == 0) fail<ValueError>(kName, "ksize must be odd, but it is {}", ksize);
  if (dilate[0] == 0 || dilate[1] == 0) {
    fail<ValueError>(kName, "dilate must not be 0, but it is {}", dilate);
  }
  if (x.shape()[1] < ksize.elements()) {
    fail<ShapeError>(kName, "x of shape {} has too few channels for the {} directions of ksize {}",
                     x.shape(), ksize.elements(), ksize);
  }
  const ShiftOptions back{options.ksize, {-dilate[0], -dilate[1]}};
  return record(kName, {&x}, shifted_groups(x.array(), options.ksize, options.dilate), {},
                [back](Backward& pass) { pass.add(0, shift(pass.grad(), back)); });
}

}  // namespace catena
