#include <algorithm>

#include "array/routines.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/rearranging.h"
#include "catena/functions/reduction.h"
#include "functions/manipulation/along_axis.h"

namespace catena {
namespace {

Variable padded_with_constant(const Variable& x, const std::vector<PadWidth>& widths,
                              Scalar value) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.ndim(); ++axis)
    shape[axis] += widths[axis].before + widths[axis].after;
  Array y = allocate(shape, strides_like(shape, x.array().strides()), x.dtype(), x.device());
  y.fill(value);
  std::vector<Index> inside;
  inside.reserve(widths.size());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    inside.emplace_back(slice(widths[axis].before, shape[axis] - widths[axis].after));
  }
  get_item(y, inside).assign(x.array());
  return record("pad", {&x}, std::move(y), {},
                [inside](Backward& pass) { pass.add(0, get_item(pass.grad(), inside)); });
}

/// What `pad` adds at one end of an axis that is not empty.
class PadBorder {
 public:
  PadBorder(const Variable& x, int axis, std::int64_t width, bool is_before)
      : x_(x), axis_(axis), length_(x.shape()[axis]), width_(width), is_before_(is_before) {}

  Variable make(PadMode mode, const PadOptions& options) const {
    switch (mode) {
      case PadMode::edge: return spread(end_of(1));
      case PadMode::wrap: return periodic(length_, 0, false);
      case PadMode::reflect:
        return periodic(std::max<std::int64_t>(2 * length_ - 2, 1), 0, options.odd);
      case PadMode::symmetric: return periodic(2 * length_, 1, options.odd);
      case PadMode::linear_ramp: return ramp(options.end_values);
      default:
        return spread(statistic(mode, std::min(options.stat_length.value_or(length_), length_)));
    }
  }

 private:
  Variable run_of(const Variable& x, std::int64_t first, std::int64_t count) const {
    std::vector<Index> indices(axis_, slice());
    indices.emplace_back(slice(first, first + count));
    return get_item(x, indices);
  }

  Variable end_of(std::int64_t count) const {
    return run_of(x_, is_before_ ? 0 : length_ - count, count);
  }

  Variable spread(const Variable& one) const {
    Shape shape = one.shape();
    shape[axis_] = width_;
    return broadcast_to(one, shape);
  }

  /// A number for each position of the border, to broadcast with x.
  Array along_border(const Array& line) const {
    Shape shape{width_};
    while (axis_ + shape.ndim() < x_.ndim()) shape.push_back(1);
    return line.reshape(shape).astype(x_.dtype());
  }

  /// Each period is x, and then x backwards for what is left of it, starting `overlap` further out.
  Variable periodic(std::int64_t period, int overlap, bool is_odd) const {
    std::vector<std::int64_t> positions;
    std::vector<std::int64_t> turns;
    for (std::int64_t i = 0; i < width_; ++i) {
      const std::int64_t place = is_before_ ? i - width_ : length_ + i;
      const std::int64_t phase = (place % period + period) % period;
      positions.push_back(phase < length_ ? phase : period - overlap - phase);
      turns.push_back((place - phase) / period * 2 + (phase < length_ ? 0 : 1));
    }
    const Variable even = taken_along("pad", x_, positions, axis_);
    return is_odd ? mirrored_values(even, turns) : even;
  }

  /// `turns` counts the reflections, which are about the last and the first value in turn.
  Variable mirrored_values(const Variable& even, const std::vector<std::int64_t>& turns) const {
    static const auto mirror = fuse("pad", [](Expr x, Expr first, Expr last, Expr turn,
                                              Expr flips) {
      const auto times = [](Expr count, Expr edge) { return where(count == 0, 0, count * edge); };
      return where(flips, -x, x) + times(turn + flips, last) - times(turn - flips, first);
    });
    require_floating("pad", x_.dtype());
    std::vector<std::int64_t> flips = turns;
    for (std::int64_t& each : flips) each &= 1;
    const auto beside_x = using_config(&Config::device, x_.device());
    return mirror(even, run_of(x_, 0, 1), run_of(x_, length_ - 1, 1), along_border(array(turns)),
                  along_border(array(flips)));
  }

  Variable ramp(double end) const {
    static const auto mix = fuse("pad", [](Expr edge, Expr share, Expr far) {
      return where(share == 0, far, far + (edge - far) * share);
    });
    require_floating("pad", x_.dtype());
    const Array shares = arange(width_, float64, x_.device()) / width_;
    return mix(end_of(1), along_border(is_before_ ? shares : flip(shares, 0)), end);
  }

  Variable statistic(PadMode mode, std::int64_t count) const {
    if (count < 1) fail<ValueError>("pad", "stat_length must be positive, not {}", count);
    const Variable end = end_of(count);
    if (mode == PadMode::maximum || mode == PadMode::minimum) {
      // Unlike `max`, this gives a tie's gradient to one element.
      const Variable first = mode == PadMode::maximum ? argmax(end, axis_) : argmin(end, axis_);
      return take_along_axis(end, expand_dims(first.array(), axis_), axis_);
    }
    require_floating("pad", x_.dtype());
    const auto mean_of = [&](const Variable& x) {
      return cast(mean(x, axis_, {.keepdims = true}), x.dtype());
    };
    if (mode == PadMode::mean) return mean_of(end);
    const Variable sorted = sort(end, axis_);
    const Variable last = run_of(sorted, count - 1, 1);
    return where(isnan(last.array()), last,
                 mean_of(run_of(sorted, (count - 1) / 2, 2 - count % 2)));
  }

  const Variable& x_;
  int axis_;
  std::int64_t length_, width_;
  bool is_before_;
};

}  // namespace

Variable pad(const Variable& x, const std::vector<PadWidth>& pad_width, PadMode mode,
             const PadOptions& options) {
  constexpr std::int64_t kWidest = std::int64_t{1} << 59;
  const Composite name("pad");
  const auto widths = pad_width.size() == 1 ? std::vector(x.ndim(), pad_width[0]) : pad_width;
  if (std::ssize(widths) != x.ndim()) {
    fail<ShapeError>("pad", "{} pairs of widths do not fit the shape {}", widths.size(), x.shape());
  }
  for (const auto [before, after] : widths) {
    if (std::min(before, after) < 0 || std::max(before, after) > kWidest) {
      fail<ValueError>("pad", "cannot pad by {} and {}", before, after);
    }
  }
  if (mode == PadMode::constant) return padded_with_constant(x, widths, options.constant_values);
  Variable y = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const auto [before, after] = widths[axis];
    if (before == 0 && after == 0) continue;
    if (x.shape()[axis] == 0) {
      fail<ShapeError>("pad", "only a constant can extend the empty axis {} of {}", axis,
                       x.shape());
    }
    Variables parts;
    if (before != 0) parts.push_back(PadBorder(y, axis, before, true).make(mode, options));
    parts.push_back(y);
    if (after != 0) parts.push_back(PadBorder(y, axis, after, false).make(mode, options));
    y = concat(parts, axis);
  }
  return y;
}

Variable pad(const Variable& x, std::int64_t pad_width, PadMode mode, const PadOptions& options) {
  return pad(x, {PadWidth{pad_width, pad_width}}, mode, options);
}

}  // namespace catena
