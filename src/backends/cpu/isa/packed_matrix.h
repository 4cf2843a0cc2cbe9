#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cpu/isa/product.h"

// A right factor that is copied once for all threads. It outgrows the second-level cache, so the
// kernel fetches each strip while it works on the one before.
namespace catena::cpu::CATENA_ISA {

/// A matrix (k, n) as one strip after the other, in `k * round_up(n, kLanes)` elements.
template <class T>
struct PackedMatrix {
  T* data;
  std::int64_t k, n;

  std::int64_t width(std::int64_t left) const { return std::min(kStripWidth<T>, n - left); }
  /// The strip that starts at this column.
  Matrix<T> strip(std::int64_t left) const {
    return {data + left * k, round_up(width(left), kLanes<T>)};
  }

  /// Gives the block that starts at (top, left) the values of `from`.
  void copy_in(Matrix<const T> from, std::int64_t top, std::int64_t left, std::int64_t rows,
               std::int64_t columns) const;

  /// Computes `product`, for which this stands in place of b, in the columns from `begin` up to
  /// `end`. Each is where a strip starts or ends.
  void multiply(const Product<T>& product, std::int64_t begin, std::int64_t end) const;
};

/// For a strip of the full width whose rows are adjacent. Meanwhile it fetches as much at `next`.
template <class T>
void multiply_strip_and_fetch(const Product<T>& product, const T* next);

/// For a large product with many rows for each thread: the threads pack b together, a panel at a
/// time, and then take bands of rows as they get free.
template <class T>
void multiply_by_panels(const Product<T>& product, int threads);

}  // namespace catena::cpu::CATENA_ISA
