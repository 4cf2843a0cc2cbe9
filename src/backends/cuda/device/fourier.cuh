#pragma once

#include "dtypes.cuh"
#include "math.cuh"
#include "nest.cuh"

/// exp(i k angle) for each k below n, as pairs.
template <int D>
struct FourierRoots {
  void operator()() const {
    const Index k = thread_number();
    if (k >= n) return;
    roots[2 * k] = static_cast<Stored<D>>(math::cos(angle * static_cast<double>(k)));
    roots[2 * k + 1] = static_cast<Stored<D>>(math::sin(angle * static_cast<double>(k)));
  }

  Stored<D>* roots;
  Index n;
  double angle;
};

/// One stage of Stockham's FFT, with a thread for each result. In each row `stride` transforms of
/// `rest * radix` points are interleaved.
template <int D>
struct FourierStage {
  using T = Stored<D>;

  void operator()() const {
    if (thread_number() >= count) return;
    Index row = thread_number();
    const Index q = by_stride.take_digit(row);
    const Index k = by_radix.take_digit(row);
    const Index p = by_rest.take_digit(row);
    const Index n = stride * radix * rest;
    T real = 0;
    T imag = 0;
    Index turn = p * k * stride;
    for (Index j = 0; j < radix; ++j) {
      const Index at = row * n + (p + j * rest) * stride + q;
      real += x_real[at] * roots[2 * turn] - x_imag[at] * roots[2 * turn + 1];
      imag += x_real[at] * roots[2 * turn + 1] + x_imag[at] * roots[2 * turn];
      turn += k * rest * stride;
      if (turn >= n) turn -= n;
    }
    y_real[thread_number()] = real * static_cast<T>(scale);
    y_imag[thread_number()] = imag * static_cast<T>(scale);
  }

  const T *x_real, *x_imag;
  T *y_real, *y_imag;
  const T* roots;
  Index count, stride, radix, rest;
  Divisor by_stride, by_radix, by_rest;
  double scale;
};
