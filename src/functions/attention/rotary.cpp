#include <cmath>

#include "array/routines.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/attention.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"

namespace catena {

Variable rotary_embedding(const Variable& x, const RotaryOptions& options) {
  constexpr const char* kName = "rotary_embedding";
  static const auto turned = fuse(kName, [](Expr a, Expr b, Expr cosine, Expr sine) {
    return std::array{a * cosine - b * sine, a * sine + b * cosine};
  });
  const Composite name(kName);
  require_floating(kName, x.dtype());
  if (x.ndim() < 2 || x.shape().at(-1) % 2 != 0) {
    fail<ShapeError>(kName,
                     "x must be (..., length, features) with an even number of features, not {}",
                     x.shape());
  }
  if (!(options.base > 0 && std::isfinite(options.base))) {
    fail<ValueError>(kName, "base must be finite and above 0, not {}", options.base);
  }
  Shape shape = x.shape();
  const std::int64_t pairs = shape.at(-1) / 2;
  shape.erase(x.ndim() - 1);
  const Array positions =
      options.positions.defined() ? options.positions : arange(shape.at(-1), int64, x.device());
  require_same_device(kName, x.device(), positions.device());
  if (!broadcasts_to(positions.shape(), shape)) {
    fail<ShapeError>(kName, "positions of shape {} do not fit x of shape {}", positions.shape(),
                     x.shape());
  }

  // In float32 the angles of late positions would lose their last digits.
  const Array pair_numbers = arange(pairs, float64, x.device());
  const Array column = expand_dims(positions, -1);
  const Dtype dtype = compute_dtype(x.dtype());
  const Array cosine =
      allocate(broadcast_shapes(kName, column.shape(), {pairs}), dtype, x.device());
  const Array sine = empty_like(cosine);
  const Program& turns = program_of([](Expr position, Expr offset, Expr pair, Expr decay) {
    const Expr angle = (position + offset) * exp(pair * decay);
    return std::array{cos(angle), sin(angle)};
  });
  launch(
      primitive::Map{&turns},
      {column, options.offset, pair_numbers, -std::log(options.base) / static_cast<double>(pairs)},
      {cosine, sine});

  const Variable wide = cast(x, dtype);
  if (!options.interleaved) {
    const Variables halves = split_axis(wide, {pairs}, -1);
    const auto [a, b] = turned(halves[0], halves[1], cosine, sine);
    return cast(concat({a, b}, -1), x.dtype());
  }
  shape.push_back(pairs);
  shape.push_back(2);
  const Variables parts = separate(reshape(wide, shape), -1);
  const auto [a, b] = turned(parts[0], parts[1], cosine, sine);
  return cast(reshape(stack({a, b}, -1), x.shape()), x.dtype());
}

}  // namespace catena
