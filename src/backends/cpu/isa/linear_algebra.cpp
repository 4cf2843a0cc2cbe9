// Factorisations and triangular systems. Each halves its matrix until it is small, so that nearly
// all the work is in products. A product can only add, so one side of each is kept negated.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/cpu/isa/eigen.h"
#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/product.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr std::int64_t kSmallMatrix = 16;

std::int64_t first_half(std::int64_t n) { return round_up(n / 2, kSmallMatrix); }

/// c += a b.
template <class T>
void add_matrix_product(std::int64_t m, std::int64_t n, std::int64_t k, Matrix<const T> a,
                        Matrix<const T> b, Matrix<T> c) {
  CATENA_ISA::multiply_in_parallel<T>({m, n, k, a, b, c, c});
}

/// Subtracting from 0 makes no negative zeros.
template <class T>
void negate_matrix(Matrix<T> x, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t i = 0; i < rows; ++i) {
    T* row = x.at(i, 0);
    for (std::int64_t j = 0; j < columns; ++j) row[j] = 0 - row[j];
  }
}

template <class T>
void substitute_negated(primitive::SolveTriangular triangle, Matrix<const T> a, Matrix<T> x,
                        std::int64_t n, std::int64_t columns) {
  if (!triangle.lower) {
    a = {a.at(n - 1, n - 1), -a.row_stride, -a.column_stride};
    x = {x.at(n - 1, 0), -x.row_stride};
  }
  std::array<Vector<T>, kSmallMatrix> solved;
  for (std::int64_t left = 0; left < columns; left += kLanes<T>) {
    const Lanes<T> lanes(std::min<std::int64_t>(kLanes<T>, columns - left));
    for (std::int64_t i = 0; i < n; ++i) {
      Vector<T> total = lanes.load(x.at(i, left));
      for (std::int64_t j = 0; j < i; ++j) total += *a.at(i, j) * solved[j];
      solved[i] = 0 - (triangle.unit_diagonal ? total : total / *a.at(i, i));
    }
    for (std::int64_t i = 0; i < n; ++i) lanes.store(x.at(i, left), solved[i]);
  }
}

/// Replaces x (n, columns) by minus the inverse of a times it.
template <class T>
[[gnu::noinline]] void solve_negated(primitive::SolveTriangular triangle, Matrix<const T> a,
                                     Matrix<T> x, std::int64_t n, std::int64_t columns) {
  if (n <= kSmallMatrix) return substitute_negated(triangle, a, x, n, columns);
  const std::int64_t known = first_half(n);
  const std::int64_t first = triangle.lower ? 0 : n - known;
  const std::int64_t second = triangle.lower ? known : 0;
  solve_negated(triangle, a.from(first, first), x.from(first, 0), known, columns);
  add_matrix_product<T>(n - known, columns, known, a.from(second, first), x.from(first, 0),
                        x.from(second, 0));
  solve_negated(triangle, a.from(second, second), x.from(second, 0), n - known, columns);
}

/// Gaussian elimination with partial pivoting, in place.
template <class T>
struct Elimination {
  [[gnu::noinline]] void eliminate(std::int64_t first, std::int64_t count) {
    if (count <= kSmallMatrix) return eliminate_panel(first, count);
    const std::int64_t half = first_half(count);
    const std::int64_t middle = first + half;
    eliminate(first, half);
    const Matrix<T> right = a.from(first, middle);
    solve_negated<T>({true, true}, a.from(first, first), right, half, count - half);
    add_matrix_product<T>(n - middle, count - half, half, a.from(middle, first), right,
                          a.from(middle, middle));
    negate_matrix(right, half, count - half);
    eliminate(middle, count - half);
  }

  /// Works on a transposed copy, in which columns have no gaps.
  void eliminate_panel(std::int64_t first, std::int64_t count) {
    const std::int64_t height = n - first;
    copy_matrix<T>(a.from(first, first).transposed(), count, height, panel, height);
    for (std::int64_t k = 0; k < count; ++k) {
      T* column = panel + k * height;
      const std::int64_t chosen = k + position_of_largest(column + k, height - k);
      if (chosen != k) {
        for (T* each = panel; each != panel + count * height; each += height) {
          std::swap(each[k], each[chosen]);
        }
        std::swap_ranges(a.at(first + k, 0), a.at(first + k, n), a.at(first + chosen, 0));
        std::swap(order[first + k], order[first + chosen]);
        sign = -sign;
      }
      const T pivot = column[k];
      is_singular = is_singular || pivot == 0;
      if (pivot == 0) continue;
      for (std::int64_t i = k + 1; i < height; ++i) column[i] /= pivot;
      for (T* later = column + height; later != panel + count * height; later += height) {
        const T factor = later[k];
        for (std::int64_t i = k + 1; i < height; ++i) later[i] -= factor * column[i];
      }
    }
    copy_matrix<T>({panel, 1, height}, height, count, a.at(first, first), n);
  }

  /// Or of the first NaN.
  static std::int64_t position_of_largest(const T* values, std::int64_t count) {
    std::int64_t position = 0;
    T largest = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      if (std::abs(values[i]) <= largest) [[likely]]
        continue;
      if (std::isnan(values[i])) return i;
      largest = std::abs(values[i]);
      position = i;
    }
    return position;
  }

  Matrix<T> a;
  std::int64_t n;
  std::int32_t* order;
  T* panel;
  T sign = 1;
  bool is_singular = false;
};

/// Turns the first rows of minus a matrix, `width` wide, into those of its upper Cholesky factor.
/// Returns whether the pivots were positive.
template <class T>
[[gnu::noinline]] bool factor_rows(Matrix<T> a, std::int64_t rows, std::int64_t width) {
  if (rows > kSmallMatrix) {
    constexpr std::int64_t kBand = 96;
    const std::int64_t half = first_half(rows);
    if (!factor_rows(a, half, width)) return false;
    // In bands, which leave out most of the lower triangle.
    for (std::int64_t top = half; top < rows; top += kBand) {
      add_matrix_product<T>(std::min(kBand, rows - top), width - top, half,
                            a.from(0, top).transposed(), a.from(0, top), a.from(top, top));
    }
    return factor_rows(a.from(half, half), rows - half, width - half);
  }
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = i; j < rows; ++j) {
      T rest = 0 - *a.at(i, j);
      for (std::int64_t k = 0; k < i; ++k) rest -= *a.at(k, i) * *a.at(k, j);
      if (j == i && rest <= 0) return false;
      *a.at(i, j) = j == i ? std::sqrt(rest) : rest / *a.at(i, i);
    }
  }
  solve_negated<T>({true, false}, a.transposed(), a.from(0, rows), rows, width - rows);
  return true;
}

/// Returns whether the matrix is without the flaw.
template <class T>
bool factorize_matrix(primitive::Factorization kind, const Launch& work, std::int64_t index) {
  const std::int64_t n = work.output().shape[1];
  const Matrix<T> a{reinterpret_cast<T*>(work.output().data) + index * n * n, n};
  if (kind == primitive::Factorization::cholesky) {
    negate_matrix(a, 1, n * n);
    const bool is_positive = factor_rows(a, n, n);
    for (std::int64_t i = 1; i < n; ++i) std::fill_n(a.at(i, 0), i, T{0});
    return is_positive;
  }
  if (kind == primitive::Factorization::eigh) {
    diagonalize(reinterpret_cast<double*>(a.data), n,
                reinterpret_cast<double*>(work.output(1).data) + index * n);
    return true;
  }
  std::int32_t* order = reinterpret_cast<std::int32_t*>(work.output(1).data) + index * n;
  std::iota(order, order + n, 0);
  const memory::Scratch<T> panel(n * kSmallMatrix);
  Elimination<T> elimination{a, n, order, panel.data()};
  elimination.eliminate(0, n);
  reinterpret_cast<T*>(work.output(2).data)[index] = elimination.sign;
  return !elimination.is_singular;
}

template <class T>
void solve_system(primitive::SolveTriangular triangle, const Launch& work, std::int64_t index) {
  const View& a = work.input(0);
  const std::int64_t n = a.shape[1];
  const std::int64_t columns = work.output().shape.at(-1);
  const Matrix<T> x{reinterpret_cast<T*>(work.output().data) + index * n * columns, columns};
  negate_matrix(x, 1, n * columns);
  const T* matrix = reinterpret_cast<const T*>(a.data) + index * a.strides[0];
  solve_negated<T>(triangle, {matrix, a.strides[1], a.strides[2]}, x, n, columns);
}

}  // namespace

void run(const primitive::Factorize& factorize, const Launch& work) {
  const View& out = work.output();
  if (out.size == 0) return;
  convert(work.input(0), out);
  const std::int64_t count = out.shape[0];
  const std::int64_t n = out.shape[1];
  const auto each = out.dtype == float64 ? factorize_matrix<double> : factorize_matrix<float>;
  parallel_for(count, 4 * product_cost(n, n, n), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      if (each(factorize.kind, work, index) || factorize.function == nullptr) continue;
      fail<ValueError>(factorize.function, "matrix {} of {} is {}", index, count, factorize.flaw());
    }
  });
}

void run(const primitive::SolveTriangular& triangle, const Launch& work) {
  const View& x = work.output();
  if (x.size == 0) return;
  convert(work.input(1), x);
  const Shape& shape = work.input(0).shape;
  const auto each = x.dtype == float64 ? solve_system<double> : solve_system<float>;
  parallel_for(shape[0], product_cost(shape[1], x.shape.at(-1), shape[1]),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t index = begin; index < end; ++index) each(triangle, work, index);
               });
}

}  // namespace catena::cpu::CATENA_ISA
