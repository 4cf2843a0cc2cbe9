// The innermost loops of a product, which work in registers.

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/isa/packed_matrix.h"
#include "backends/cpu/isa/product.h"
#include "backends/cpu/isa/transpose.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// How far ahead a copy asks for rows. The processor does not foresee strides that cross pages.
constexpr std::int64_t kRowsAhead = 16;
constexpr std::int64_t kTermsAhead = 8;

/// A row of a strip. If it is Partial, its last register has only some lanes.
template <class T, int Vectors, bool Partial>
struct StripRow {
  Lanes<T> last;

  [[gnu::always_inline]] Vector<T> read(const T* row, int vector) const {
    const T* from = row + vector * kLanes<T>;
    return Partial && vector == Vectors - 1 ? last.load(from) : load(from);
  }
  [[gnu::always_inline]] void write(T* row, int vector, Vector<T> values) const {
    T* to = row + vector * kLanes<T>;
    if (Partial && vector == Vectors - 1) return last.store(to, values);
    store(to, values);
  }
};

/// The sums of a tile take up to three quarters of the registers.
constexpr int tile_rows(int vectors) { return std::min(8, kVectorRegisters * 3 / 4 / vectors); }

/// Computes the rows from `first` up to `end` of a strip, Rows at a time. With `Ahead`, each row
/// fetches its share of the next strip.
template <class T, int Rows, int Vectors, bool Partial, bool Ahead>
void multiply_tiles(const Product<T>& product, std::int64_t first, std::int64_t end,
                    const T* next) {
  constexpr int kTile = Rows * Vectors;
  // A small tile takes several terms at once, or each addition would wait for the one before.
  constexpr int kChains = kTile <= 2 ? 4 : kTile <= 4 ? 2 : 1;
  const StripRow<T, Vectors, Partial> strip{Lanes<T>(product.n - (Vectors - 1) * kLanes<T>)};
  const std::int64_t a_row = product.a.row_stride;
  const std::int64_t a_step = product.a.column_stride;
  const std::int64_t b_step = Ahead ? kStripWidth<T> : product.b.row_stride;
  const std::int64_t next_step = Ahead ? divide_up(Rows * kStripWidth<T>, product.m) : 0;

  for (std::int64_t top = first; top < end; top += Rows) {
    std::array<Registers<T, kTile>, kChains> sums;
#pragma GCC unroll 32
    for (int i = 0; i < kChains * kTile; ++i) sums[i / kTile][i % kTile] = Vector<T>{};
    const T* a = product.a.data + top * a_row;
    const T* b = product.b.data;
    std::int64_t fetched = Ahead ? top * product.k * kStripWidth<T> / product.m : 0;
    const auto add_term = [&](Registers<T, kTile> & tile) __attribute__((always_inline)) {
      Registers<T, Vectors> right;
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) right[v] = strip.read(b, v);
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        const Vector<T> left = splat(a[r * a_row]);
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) tile[r * Vectors + v] += left * right[v];
      }
      if constexpr (kVectorBytes == 64 && Vectors == kStripVectors && Rows >= 5) {
        // A strip of wide registers outgrows the first-level cache.
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v)
          prefetch<kFirstLevel>(b, kTermsAhead * kStripWidth<T> + v * kLanes<T>);
      }
      if constexpr (Ahead) prefetch(next, std::exchange(fetched, fetched + next_step));
      a += a_step;
      b += b_step;
    };

    std::int64_t remaining = product.k;
    if (Vectors == kStripVectors && product.c.row_stride > 512) {  // c is likely far away
#pragma GCC unroll 32
      for (int i = 0; i < kTile; ++i)
        prefetch(product.c.at(top + i / Vectors, 0), i % Vectors * kLanes<T>);
    }
    if constexpr (kChains > 1) {
      for (; remaining >= kChains; remaining -= kChains) {
#pragma GCC unroll 4
        for (int chain = 0; chain < kChains; ++chain) add_term(sums[chain]);
      }
#pragma GCC unroll 8
      for (int i = kTile; i < kChains * kTile; ++i)
        sums[0][i % kTile] += sums[i / kTile][i % kTile];
    }
    for (; remaining > 0; --remaining) add_term(sums[0]);

    if (product.addend.data != nullptr) {
      const std::int64_t step = product.addend.row_stride;
      const T* addend = product.addend.data + top * step;
#pragma GCC unroll 32
      for (int i = 0; i < kTile; ++i) {
        sums[0][i] += strip.read(addend + i / Vectors * step, i % Vectors);
      }
    }
    const std::int64_t step = product.c.row_stride;
    T* c = product.c.data + top * step;
#pragma GCC unroll 32
    for (int i = 0; i < kTile; ++i) strip.write(c + i / Vectors * step, i % Vectors, sums[0][i]);
  }
}

template <class T, int Vectors, bool Partial, bool Ahead = false>
void multiply_rows(const Product<T>& product, const T* next) {
  constexpr int kRows = tile_rows(Vectors);
  static constexpr auto kByRows = []<int... Row>(std::integer_sequence<int, Row...>) {
    return std::array{&multiply_tiles<T, Row + 1, Vectors, Partial, Ahead>...};
  }
  (std::make_integer_sequence<int, kRows>{});
  const std::int64_t m = product.m;
  if (m <= kRows) return kByRows[m - 1](product, 0, m, next);
  // The tiles share the rows evenly, since a low tile is slow.
  const std::int64_t tiles = divide_up(m, kRows);
  const std::int64_t low = m / tiles;
  const std::int64_t in_high_tiles = m % tiles * (low + 1);
  if (in_high_tiles != 0) kByRows[low](product, 0, in_high_tiles, next);
  kByRows[low - 1](product, in_high_tiles, m, next);
}

/// The dot products of `row` with `count` columns, which is all lanes unless Partial.
template <class T, bool Partial>
[[gnu::always_inline]] inline Vector<T> dots(const T* row, const T* columns, std::int64_t stride,
                                             std::int64_t count, std::int64_t length) {
  constexpr int kGroup = std::min(4, kLanes<T>);
  const std::int64_t whole = length / kLanes<T> * kLanes<T>;
  const Lanes<T> rest(length - whole);
  Registers<T, kLanes<T>> sums;
#pragma GCC unroll 4
  for (int first = 0; first < kLanes<T>; first += kGroup) {
    std::array<const T*, kGroup> column;
#pragma GCC unroll 4
    for (int j = 0; j < kGroup; ++j) {
      sums[first + j] = Vector<T>{};
      column[j] = columns + (Partial && first + j >= count ? 0 : first + j) * stride;
    }
    if (Partial && first >= count) continue;
    for (std::int64_t i = 0; i < whole; i += kLanes<T>) {
      const Vector<T> left = load(row + i);
#pragma GCC unroll 4
      for (int j = 0; j < kGroup; ++j) sums[first + j] += left * load(column[j] + i);
    }
    if (whole != length) {
      const Vector<T> left = rest.load(row + whole);
#pragma GCC unroll 4
      for (int j = 0; j < kGroup; ++j) sums[first + j] += left * rest.load(column[j] + whole);
    }
  }
  return sum_each<T>(sums);
}

/// Copies a matrix whose columns have no gaps, a square of registers at a time.
template <class T>
void copy_transposing(Matrix<const T> from, std::int64_t rows, std::int64_t columns, T* to,
                      std::int64_t stride) {
  constexpr int kSide = kLanes<T>;
  const std::int64_t step = from.column_stride;
  for (std::int64_t left = 0; left < columns; left += kSide) {
    for (std::int64_t top = 0; top < rows; top += kSide) {
      const T* source = from.data + left * step + top;
      T* target = to + top * stride + left;
      Registers<T, kSide> square;
      if (left + kSide <= columns && top + kSide <= rows) {
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i, source += step) {
          prefetch(source, kRowsAhead * step);
          square[i] = load(source);
        }
        transpose<T>(square);
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i, target += stride) store(target, square[i]);
      } else {
        const Lanes<T> lanes(std::min<std::int64_t>(kSide, rows - top));
        const Lanes<T> written(std::min<std::int64_t>(kSide, columns - left));
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i) {
          square[i] = left + i < columns ? lanes.load(source + i * step) : Vector<T>{};
        }
        transpose<T>(square);
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i) {
          if (top + i < rows) written.store(target + i * stride, square[i]);
        }
      }
    }
  }
}

}  // namespace

template <class T>
void multiply_strip(const Product<T>& product) {
  static constexpr auto kByWidth = []<int... Index>(std::integer_sequence<int, Index...>) {
    return std::array{&multiply_rows<T, Index / 2 + 1, Index % 2 == 1>...};
  }
  (std::make_integer_sequence<int, 2 * kStripVectors>{});
  const auto n = static_cast<std::size_t>(product.n);
  kByWidth[(n - 1) / kLanes<T> * 2 + (n % kLanes<T> != 0 ? 1 : 0)](product, nullptr);
}

template <class T>
void multiply_strip_and_fetch(const Product<T>& product, const T* next) {
  multiply_rows<T, kStripVectors, false, true>(product, next);
}

template <class T>
void multiply_by_dots(const Product<T>& product) {
  const T* row = product.a.data;
  const T* columns = product.b.data;
  const T* addend = product.addend.data;
  T* out = product.c.data;
  const std::int64_t stride = product.b.column_stride;
  const std::int64_t n = product.n;
  const std::int64_t k = product.k;
  std::int64_t j = 0;
  for (; j + kLanes<T> <= n; j += kLanes<T>) {
    const Vector<T> sums = dots<T, false>(row, columns + j * stride, stride, kLanes<T>, k);
    store(out + j, addend == nullptr ? sums : sums + load(addend + j));
  }
  if (j == n) return;
  const Lanes<T> rest(n - j);
  const Vector<T> sums = dots<T, true>(row, columns + j * stride, stride, n - j, k);
  rest.store(out + j, addend == nullptr ? sums : sums + rest.load(addend + j));
}

template <class T>
void copy_matrix(Matrix<const T> from, std::int64_t rows, std::int64_t columns, T* to,
                 std::int64_t stride) {
  if (from.column_stride == 1) {
    const std::int64_t whole = columns / kLanes<T> * kLanes<T>;
    const Lanes<T> rest(columns - whole);
    for (std::int64_t row = 0; row < rows; ++row, to += stride) {
      const T* source = from.data + row * from.row_stride;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < whole; i += kLanes<T>) {
        prefetch(source + i, kRowsAhead * from.row_stride);
        store(to + i, load(source + i));
      }
      if (whole != columns) rest.store(to + whole, rest.load(source + whole));
    }
  } else if (from.row_stride == 1) {
    copy_transposing(from, rows, columns, to, stride);
  } else {
    for (std::int64_t row = 0; row < rows; ++row, to += stride) {
      for (std::int64_t column = 0; column < columns; ++column) to[column] = *from.at(row, column);
    }
  }
}

template void multiply_strip(const Product<float>&);
template void multiply_strip(const Product<double>&);
template void multiply_strip_and_fetch(const Product<float>&, const float*);
template void multiply_strip_and_fetch(const Product<double>&, const double*);
template void multiply_by_dots(const Product<float>&);
template void multiply_by_dots(const Product<double>&);
template void copy_matrix(Matrix<const float>, std::int64_t, std::int64_t, float*, std::int64_t);
template void copy_matrix(Matrix<const double>, std::int64_t, std::int64_t, double*, std::int64_t);

}  // namespace catena::cpu::CATENA_ISA
