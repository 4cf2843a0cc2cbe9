#pragma once

#include "catena/autograd/variable.h"

namespace catena {

/// Complex numbers, as floats of one shape and dtype. An absent imaginary part stands for zeros.
struct ComplexVariable {
  Variable real;
  Variable imag = {};
};

/// The discrete Fourier transform along an axis of any length, in n log n time:
/// `const auto [real, imag] = fft({x, y})`.
ComplexVariable fft(const ComplexVariable& x, Axis axis = -1);
/// The inverse of `fft`. It divides by the length.
ComplexVariable ifft(const ComplexVariable& x, Axis axis = -1);

}  // namespace catena
