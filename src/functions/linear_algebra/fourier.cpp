#include "catena/functions/fourier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <vector>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "kernels/radix.h"

namespace catena {
namespace {

struct ComplexArray {
  static ComplexArray allocated(const Shape& shape, const Array& like) {
    return {allocate(shape, like.dtype(), like.device()),
            allocate(shape, like.dtype(), like.device())};
  }
  ComplexArray swapped() const { return {imag, real}; }
  ComplexArray operator[](const Slice& range) const {
    return {real[{ellipsis, range}], imag[{ellipsis, range}]};
  }
  void assign_product(const ComplexArray& a, const ComplexArray& b) const {
    const Program& times = program_of([](Expr p, Expr q, Expr r, Expr s) {
      return std::array{p * r - q * s, p * s + q * r};
    });
    launch(primitive::Map{&times}, {a.real, a.imag, b.real, b.imag}, {real, imag});
  }

  Array real, imag;
};

ComplexArray spectrum_of(const ComplexArray& x, double scale);

/// exp(-pi i k k / n) for each k below n.
ComplexArray chirp_of(std::int64_t n, const Array& like) {
  std::vector<std::int64_t> squares(n);
  for (std::int64_t k = 1; k < n; ++k) squares[k] = (squares[k - 1] + 2 * k - 1) % (2 * n);
  const auto beside = using_config(&Config::device, like.device());
  const Array angles =
      array(squares).astype(float64) * (-std::numbers::pi / static_cast<double>(n));
  return {cos(angles).astype(like.dtype()), sin(angles).astype(like.dtype())};
}

/// Bluestein's method: a transform of any length is a convolution with a chirp.
ComplexArray spectrum_by_chirp(const ComplexArray& x, double scale) {
  const std::int64_t n = x.real.shape().at(-1);
  // Five to eight times a power of two.
  auto length = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * n - 1) / 8);
  length *= (2 * n - 2) / length + 1;
  const auto padding = [&](Shape shape) {
    shape[shape.ndim() - 1] = length;
    return ComplexArray{zeros(shape, x.real.dtype(), x.real.device()),
                        zeros(shape, x.real.dtype(), x.real.device())};
  };
  const ComplexArray chirp = chirp_of(n, x.real);
  const ComplexArray filter = padding({n});
  for (const ComplexArray& half : {filter[slice(0, n)], filter[slice(-1, -n, -1)]}) {
    const ComplexArray wanted = chirp[slice(n - half.real.size())];
    half.real.assign(wanted.real);
    half.imag.assign(-wanted.imag);
  }
  const ComplexArray signal = padding(x.real.shape());
  signal[slice(0, n)].assign_product(x, chirp);
  signal.assign_product(spectrum_of(signal, 1),
                        spectrum_of(filter, scale / static_cast<double>(length)));
  ComplexArray y = ComplexArray::allocated(x.real.shape(), x.real);
  y.assign_product(spectrum_of(signal.swapped(), 1).swapped()[slice(0, n)], chirp);
  return y;
}

ComplexArray spectrum_of(const ComplexArray& x, double scale) {
  if (fourier_stages(x.real.shape().at(-1)) < 0) return spectrum_by_chirp(x, scale);
  ComplexArray y = ComplexArray::allocated(x.real.shape(), x.real);
  launch(primitive::Fourier{scale}, {x.real.contiguous(), x.imag.contiguous()}, {y.real, y.imag});
  return y;
}

/// Along the last axis. One part may be absent. The adjoint is the same with the parts swapped.
std::array<Variable, 2> recorded_spectrum(const char* function, const Variable& real,
                                          const Variable& imag, double scale) {
  const auto [y_real, y_imag] =
      spectrum_of({real.defined() ? real.array() : zeros_like(imag.array()),
                   imag.defined() ? imag.array() : zeros_like(real.array())},
                  scale);
  std::array<Variable, 2> y{y_real, y_imag};
  record_all(function, std::array{&real, &imag}, y, {}, [=](Backward& pass) {
    const std::array back = recorded_spectrum(function, pass.grad(1), pass.grad(0), scale);
    if (pass.needs(0)) pass.add(0, back[1]);
    if (pass.needs(1)) pass.add(1, back[0]);
  });
  return y;
}

ComplexVariable checked_spectrum(const char* function, const ComplexVariable& x, Axis axis,
                                 bool is_inverse) {
  const Composite name(function);
  require_floating(function, x.real.dtype());
  if (x.imag.defined()) {
    require_mixable(function, x.real.dtype(), x.imag.dtype());
    require_same_device(function, x.real.device(), x.imag.device());
    require_same_shape(function, x.real.shape(), x.imag.shape());
  }
  const int along = checked_axis(function, axis, x.real.ndim());
  const auto turned = [&](const Variable& part, Dtype dtype) {
    if (!part.defined()) return part;
    return cast(along == part.ndim() - 1 ? part : swapaxes(part, along, -1), dtype);
  };
  const Dtype wide = compute_dtype(x.real.dtype());
  const auto length = static_cast<double>(std::max<std::int64_t>(x.real.shape()[along], 1));
  const std::array y =
      recorded_spectrum(function, turned(is_inverse ? x.imag : x.real, wide),
                        turned(is_inverse ? x.real : x.imag, wide), is_inverse ? 1 / length : 1);
  const Dtype dtype = raised(x.real.dtype());
  return {turned(y[is_inverse ? 1 : 0], dtype), turned(y[is_inverse ? 0 : 1], dtype)};
}

}  // namespace

ComplexVariable fft(const ComplexVariable& x, Axis axis) {
  return checked_spectrum("fft", x, axis, false);
}

ComplexVariable ifft(const ComplexVariable& x, Axis axis) {
  return checked_spectrum("ifft", x, axis, true);
}

}  // namespace catena
