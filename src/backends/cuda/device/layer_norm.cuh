#pragma once

#include "dtypes.cuh"
#include "math.cuh"
#include "team.cuh"

// A team takes a row, and reads it twice. Rows are summed in double, where no square of a float
// overflows.

template <int D>
struct LayerNorm {
  using T = Stored<D>;

  void operator()() const {
    const Index row = team.number();
    const Index start = row * length;
    const Index end = row < rows ? length : 0;
    // Measured from the first element, no large and nearly equal numbers are subtracted.
    const double origin = centers != 0 && end != 0 ? x[start] : 0;
    double total = 0;
    double squares = 0;
    for (Index at = team.lane(); at < end; at += team.size()) {
      const double distance = x[start + at] - origin;
      total += distance;
      squares += distance * distance;
    }
    const auto plus = [](double a, double b) { return a + b; };
    const auto count = static_cast<double>(length);
    const double offset = centers != 0 ? team.fold(total, plus) / count : 0;
    const double variance = team.fold(squares, plus) / count - offset * offset;
    const auto mean = static_cast<T>(origin + offset);
    const auto scale = static_cast<T>(1 / math::sqrt((variance < 0 ? 0 : variance) + eps));
    for (Index at = team.lane(); at < end; at += team.size()) {
      y[start + at] = (x[start + at] - mean) * scale * gamma[at] + beta[at];
    }
    if (end != 0 && team.lane() == 0) {
      means[row] = mean;
      scales[row] = scale;
    }
  }

  const T *x, *gamma, *beta;
  T *y, *means, *scales;
  double eps;
  Index centers, rows, length;
  Team team;
};

/// The gradient of x alone.
template <int D>
struct LayerNormGradient {
  using T = Stored<D>;

  void operator()() const {
    const Index row = team.number();
    const Index start = row * length;
    const Index end = row < rows ? length : 0;
    const T mean = end != 0 ? means[row] : 0;
    const T scale = end != 0 ? scales[row] : 0;
    double total = 0;
    double along = 0;
    for (Index at = team.lane(); at < end; at += team.size()) {
      const T weighted = gy[start + at] * gamma[at];
      total += weighted;
      along += weighted * ((x[start + at] - mean) * scale);
    }
    const auto plus = [](double a, double b) { return a + b; };
    const auto count = static_cast<double>(length);
    const auto offset = static_cast<T>(centers != 0 ? team.fold(total, plus) / count : 0);
    const auto slope = static_cast<T>(team.fold(along, plus) / count);
    for (Index at = team.lane(); at < end; at += team.size()) {
      const T normal = (x[start + at] - mean) * scale;
      gx[start + at] = (gy[start + at] * gamma[at] - offset - normal * slope) * scale;
    }
  }

  const T *x, *gy, *gamma, *means, *scales;
  T* gx;
  Index centers, rows, length;
  Team team;
};
