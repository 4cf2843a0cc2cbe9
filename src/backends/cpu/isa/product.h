#pragma once

#include <cstdint>

#include "backends/cpu/isa/simd.h"
#include "backends/cpu/parallel.h"
#include "core/rounding.h"
#include "kernels/launch.h"

// Products of float or double matrices in memory, for Gemm and the convolutions.
namespace catena::cpu::CATENA_ISA {

template <class T>
struct Matrix {
  T* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  T* at(std::int64_t row, std::int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  Matrix from(std::int64_t row, std::int64_t column) const {
    return {data == nullptr ? nullptr : at(row, column), row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
  operator Matrix<const T>() const { return {data, row_stride, column_stride}; }
};

/// c (m, n) = a (m, k) b (k, n) + addend, with no size 0. The addend may be absent, a row that
/// repeats, or c itself. The rows of both have no gaps.
template <class T>
struct Product {
  std::int64_t m, n, k;
  Matrix<const T> a, b;
  Matrix<T> c;
  Matrix<const T> addend = {};

  Product rows(std::int64_t first, std::int64_t count) const {
    return {count, n, k, a.from(first, 0), b, c.from(first, 0), addend.from(first, 0)};
  }
  Product columns(std::int64_t first, std::int64_t count) const {
    return {m, count, k, a, b.from(0, first), c.from(0, first), addend.from(0, first)};
  }
  /// Some terms of each sum. All but the first add to c.
  Product terms(std::int64_t first, std::int64_t count) const {
    return {m, n, count, a.from(0, first), b.from(first, 0), c, first == 0 ? addend : c};
  }
};

/// A strip is as many columns as the kernel keeps in registers.
inline constexpr int kStripVectors = kVectorRegisters == 32 ? 4 : 2;
template <class T>
inline constexpr std::int64_t kStripWidth = std::int64_t{kStripVectors} * kLanes<T>;

/// For n up to kStripWidth, and rows of b without gaps.
template <class T>
void multiply_strip(const Product<T>& product);

/// For m = 1, and both a's row and b's columns without gaps.
template <class T>
void multiply_by_dots(const Product<T>& product);

/// Copies a matrix into rows that are `stride` apart.
template <class T>
void copy_matrix(Matrix<const T> from, std::int64_t rows, std::int64_t columns, T* to,
                 std::int64_t stride);

/// Any product, on the calling thread.
template <class T>
void multiply(const Product<T>& product);

template <class T>
void multiply_on_threads(const Product<T>& product);

/// The same, handing on the rows as soon as they are finished.
template <class T>
void multiply_and_end(const Product<T>& product, const primitive::ProductEnding& ending);

/// The time that a product takes, in the simple operations of parallel.h.
inline std::int64_t product_cost(std::int64_t m, std::int64_t n, std::int64_t k) {
  return m * n * k / 16 + (m * k + k * n + m * n) / 2;
}

/// Any product, on as many threads as it is worth.
template <class T>
void multiply_in_parallel(const Product<T>& product) {
  const bool is_small = product_cost(product.m, product.n, product.k) < 2 * kWorkPerThread;
  is_small ? multiply(product) : multiply_on_threads(product);
}

}  // namespace catena::cpu::CATENA_ISA
