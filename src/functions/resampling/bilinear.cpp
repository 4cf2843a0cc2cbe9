#include "functions/resampling/bilinear.h"

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

/// Under this many channels, copies are quicker along the points.
constexpr std::int64_t kChannelsWorthARun = 8;

/// False for NaN.
Expr lies_outside(Expr pixel, Expr length) { return (pixel < 0) + (pixel >= length); }

}  // namespace

PixelPair pixels_around(const Variable& positions, std::int64_t length) {
  static const auto shares = fuse("pixel_shares", [](Expr at, Expr end) {
    const Expr low = floor(at);
    return std::array{where(lies_outside(low, end), 0, 1 - (at - low)),
                      where(lies_outside(low + 1, end), 0, at - low)};
  });
  const Program& pixels = program_of([](Expr at, Expr end) {
    const auto or_first = [&](Expr pixel) { return where((pixel >= 0) * (pixel < end), pixel, 0); };
    return std::array{or_first(floor(at)), or_first(floor(at) + 1)};
  });
  const Array low = allocate_like(view_of(positions.array()), int64);
  const Array high = empty_like(low);
  launch(primitive::Map{&pixels}, {positions.array(), length}, {low, high});
  return {{low, high}, shares(positions, length)};
}

Variable interpolate_2d(const Variable& rows, const Variable& columns, std::int64_t height,
                        std::int64_t width, const std::function<Variable(const Array&)>& read) {
  static const auto blend =
      fuse("bilinear", [](Expr top, Expr bottom, Expr left, Expr right, Expr top_left,
                          Expr top_right, Expr bottom_left, Expr bottom_right) {
        const auto times = multiply_or_zero;
        const Expr value = times(top, times(left, top_left) + times(right, top_right)) +
                           times(bottom, times(left, bottom_left) + times(right, bottom_right));
        // A position of NaN shows even among pixels of 0.
        return where(top + left >= 0, value, top + left);
      });
  const PixelPair down = pixels_around(rows, height);
  const PixelPair across = pixels_around(columns, width);
  Variables corners;
  for (const Array& row : down.pixels) {
    const Array start = row * width;
    for (const Array& column : across.pixels) corners.push_back(read(start + column));
  }
  return blend(down.shares[0], down.shares[1], across.shares[0], across.shares[1], corners[0],
               corners[1], corners[2], corners[3]);
}

Variable sample_pixels(const Variable& x, const Variable& rows, const Variable& columns) {
  const Shape& shape = x.shape();
  const Variable planes = reshape(x, {shape[0], shape[1], shape[2] * shape[3]});
  const bool by_planes = shape[1] < kChannelsWorthARun;
  const Variable table = by_planes ? planes : in_row_major(swapaxes(planes, 1, 2));
  const int channel_axis = by_planes ? 1 : 2;
  const Variable samples = interpolate_2d(
      expand_dims(rows, channel_axis), expand_dims(columns, channel_axis), shape[2], shape[3],
      [&](const Array& positions) { return take_along_axis(table, positions, 3 - channel_axis); });
  return by_planes ? swapaxes(samples, 1, 2) : samples;
}

Variable in_row_major(const Variable& x) {
  if (x.array().is_contiguous()) return x;
  return record("copy", {&x}, x.array().contiguous(), {},
                [](Backward& pass) { pass.add(0, pass.grad()); });
}

}  // namespace catena
