#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <utility>

#include "catena/array/array.h"
#include "catena/core/config.h"

namespace catena {

/// Makes a parameter's first value. A number, an array or a function converts to one.
class Initializer {
 public:
  /// Every element gets the number.
  template <std::convertible_to<Scalar> T>
  Initializer(T number) : Initializer(filled_with(number)) {}
  /// The array's present values are copied, broadcast and converted.
  Initializer(const Array& values);
  /// A function `(Shape, Dtype) -> Array`, which returns a new array each time.
  template <class F>
  requires(!std::derived_from<F, Initializer> &&
           std::is_invocable_r_v<Array, F&, const Shape&, Dtype>) Initializer(F generate)
      : generate_(std::move(generate)) {}

  /// A new array on `config().device`. Throws ShapeError or DtypeError if the function returns
  /// another kind.
  Array operator()(const Shape& shape, Dtype dtype = config().dtype) const;

 private:
  static Initializer filled_with(Scalar number);

  std::function<Array(const Shape&, Dtype)> generate_;
};

/// Which fan sets the spread of `initializers::HeNormal`.
enum class FanOption : std::uint8_t { fan_in, fan_out };

/// The shapes that `initializers::Orthogonal` takes: any, out <= in, out >= in, or out == in.
enum class OrthogonalMode : std::uint8_t { automatic, projection, embedding, basis };

// Of a shape (out, in, window...), the fan-in is `in * window` and the fan-out `out * window`.
// The initializers that use them throw ShapeError for fewer than two axes.
namespace initializers {

/// Every element gets the value.
struct Constant : Initializer {
  explicit Constant(Scalar value) : Initializer(value) {}
  explicit Constant(const Array& values) : Initializer(values) {}
};

/// Every element is 0.
struct Zero : Initializer {
  Zero() : Initializer(0) {}
};

/// Every element is 1.
struct One : Initializer {
  One() : Initializer(1) {}
};

/// Shows where a value is used before it is set.
struct NaN : Initializer {
  NaN();
};

/// The identity matrix times `scale`. Throws ShapeError for anything but a square matrix.
struct Identity : Initializer {
  explicit Identity(double scale = 1);
};

/// Normal, with deviation `scale`.
struct Normal : Initializer {
  explicit Normal(double scale = 0.05);
};

/// Uniform in [-scale, scale).
struct Uniform : Initializer {
  explicit Uniform(double scale = 0.05);
};

/// Normal, with deviation `scale * sqrt(1 / fan_in)`.
struct LeCunNormal : Initializer {
  explicit LeCunNormal(double scale = 1);
};

/// Normal, with deviation `scale * sqrt(2 / fan)`.
struct HeNormal : Initializer {
  explicit HeNormal(double scale = 1, FanOption fan_option = FanOption::fan_in);
};

/// Normal, with deviation `scale * sqrt(2 / (fan_in + fan_out))`.
struct GlorotNormal : Initializer {
  explicit GlorotNormal(double scale = 1);
};

/// Uniform, with the deviation of LeCunNormal.
struct LeCunUniform : Initializer {
  explicit LeCunUniform(double scale = 1);
};

/// Uniform, with the deviation of HeNormal.
struct HeUniform : Initializer {
  explicit HeUniform(double scale = 1);
};

/// Uniform, with the deviation of GlorotNormal.
struct GlorotUniform : Initializer {
  explicit GlorotUniform(double scale = 1);
};

/// `scale` times a uniformly random matrix (out, all other axes) whose rows are orthonormal, or
/// its columns if they are fewer. Throws ShapeError for a shape that the mode rules out.
struct Orthogonal : Initializer {
  explicit Orthogonal(double scale = 1.1, OrthogonalMode mode = OrthogonalMode::automatic);
};

// These two treat each channel by itself. The shape must be (channels, channels or 1, window...),
// with a window of one length on every axis. Otherwise: ShapeError.

/// Makes a deconvolution interpolate linearly.
struct UpsamplingDeconvFilter : Initializer {
  UpsamplingDeconvFilter();
};

/// The same filter scaled to a sum of 1, which makes a convolution take a weighted mean.
struct DownsamplingConvFilter : Initializer {
  DownsamplingConvFilter();
};

}  // namespace initializers
}  // namespace catena
