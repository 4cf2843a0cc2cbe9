#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"

// Distances between two variables of one shape and dtype. Other shapes throw ShapeError.
namespace catena {

/// `|x0 - x1|` for each element. The slope where they are equal is 0.
Variable absolute_error(const Variable& x0, const Variable& x1);

/// The mean of `absolute_error` over all elements, or 0 if there is none.
Variable mean_absolute_error(const Variable& x0, const Variable& x1);

/// `(x0 - x1)^2` for each element.
Variable squared_error(const Variable& x0, const Variable& x1);

/// Another name for `squared_error`.
inline Variable squared_difference(const Variable& x1, const Variable& x2) {
  return squared_error(x1, x2);
}

/// Whether `huber_loss` sums along axis 1, or returns each term.
enum class HuberReduce : std::uint8_t { sum_along_second_axis, no };

struct HuberLossOptions {
  HuberReduce reduce = HuberReduce::sum_along_second_axis;
};

/// With `d = |x - t|`: `d^2 / 2` up to `delta`, and `delta (d - delta / 2)` beyond. By default
/// (batch, features) gives one value for each example. A negative delta throws ValueError.
Variable huber_loss(const Variable& x, const Variable& t, double delta,
                    const HuberLossOptions& options = {});

}  // namespace catena
