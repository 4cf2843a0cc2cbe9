#include <array>
#include <limits>

#include "backends/cpu/isa/tail.h"
#include "backends/cpu/isa/tiles.h"

namespace catena::cpu::CATENA_ISA {
namespace {

using primitive::Fold;

template <Fold Kind>
struct Combine {
  template <class V>
  [[gnu::always_inline]] V operator()(V a, V b) const {
    if constexpr (Kind == Fold::sum) return a + b;
    if constexpr (Kind == Fold::prod) return a * b;
    // NOLINTBEGIN(misc-redundant-expression): NaN wins
    if constexpr (Kind == Fold::max) return a != a ? a : a > b ? a : b;
    if constexpr (Kind == Fold::min) return a != a ? a : a < b ? a : b;
    // NOLINTEND(misc-redundant-expression)
  }
};

/// The first half of the lanes, as doubles.
[[gnu::always_inline]] inline Vector<double> widened(Vector<float> values) {
#if defined(__AVX512F__)
  __m256 half;
  std::memcpy(&half, &values, sizeof half);
  return _mm512_maskz_cvtps_pd(0xFF, half);
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm256_castps256_ps128(values));
#else
  return Vector<double>{values[0], values[1]};
#endif
}

template <class Lane, class T>
[[gnu::always_inline]] inline Vector<Lane> load_as(const T* from) {
  if constexpr (std::is_same_v<T, Lane>) {
    return load(from);
  } else {
#if defined(__AVX512F__)
    return _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return Vector<double>{from[0], from[1]};
#endif
  }
}

template <class Lane, class T>
[[gnu::always_inline]] inline Vector<Lane> load_as(const T* from, const Lanes<T>& lanes) {
  if constexpr (!std::is_same_v<T, Lane>) {
    return widened(lanes.load(from));
  } else {
    return lanes.load(from);
  }
}

/// A choice loses nothing, so it needs no wider lanes.
template <Fold Kind, class T>
using LaneOf = std::conditional_t<Kind >= Fold::max, T, Wide<T>>;

template <Fold Kind, class T>
void fold_along_rows(const T* tile, Wide<T>* totals, const Block block) {
  using Lane = LaneOf<Kind, T>;
  constexpr int kWidth = kLanes<Lane>;
  const Combine<Kind> combine;
  const auto identity = static_cast<Lane>(fold_identity<Wide<T>>(Kind));
  const std::int64_t whole = block.columns / kWidth * kWidth;
  const Lanes<T> rest(block.columns - whole);
  // A tile may lie in the array itself, and one stream of loads does not keep memory busy. On AMD,
  // asking ahead gains an eighth from memory, but loses a third from the last cache.
#if defined(__AVX2__)
  const bool prefetches = !__builtin_cpu_is("amd");
#else
  const bool prefetches = true;
#endif
  for (std::int64_t row = 0; row < block.rows; ++row, tile += block.columns) {
    Vector<Lane> total =
        first_lanes<Lane>(load_as<Lane>(tile + whole, rest), block.columns - whole, identity);
    std::int64_t i = 0;
    for (; i + 4 * kWidth <= whole; i += 4 * kWidth) {
      if (prefetches) prefetch_next_page<4 * kWidth / kLanes<T>>(tile + i);
      const auto at = [&](int k) { return load_as<Lane>(tile + i + k * kWidth); };
      total = combine(total, combine(combine(at(0), at(1)), combine(at(2), at(3))));
    }
    for (; i < whole; i += kWidth) total = combine(total, load_as<Lane>(tile + i));
    Wide<T>& out = totals[row * block.row_step];
    out = combine(out, Wide<T>{fold_lanes<Lane>(total, combine)});
  }
}

/// Folds some rows into one row of totals, several registers at a time. Returns the columns done.
template <Fold Kind, class T>
std::int64_t fold_wide_strips(const T* values, Wide<T>* totals, std::int64_t rows,
                              std::int64_t columns) {
  using Lane = LaneOf<Kind, T>;
  constexpr int kRegisters = 4;
  constexpr int kWidth = kRegisters * kLanes<Lane>;
  const Combine<Kind> combine;
  std::int64_t first = 0;
  for (; first + kWidth <= columns; first += kWidth) {
    Vector<Lane> strip[kRegisters];
    for (int v = 0; v < kRegisters; ++v)
      strip[v] = load_as<Lane>(values + first + v * kLanes<Lane>);
    for (std::int64_t row = 1; row < rows; ++row) {
      for (int v = 0; v < kRegisters; ++v) {
        strip[v] =
            combine(strip[v], load_as<Lane>(values + row * columns + first + v * kLanes<Lane>));
      }
    }
    std::array<Lane, kWidth> folded;
    for (int v = 0; v < kRegisters; ++v) store(folded.data() + v * kLanes<Lane>, strip[v]);
    for (int i = 0; i < kWidth; i += kLanes<Wide<T>>) {
      store(totals + first + i,
            combine(load(totals + first + i), load_as<Wide<T>>(folded.data() + i)));
    }
  }
  return first;
}

template <Fold Kind, class T>
void fold_by_element(const T* tile, Wide<T>* totals, const Block block) {
  using Total = Wide<T>;
  constexpr int kWidth = kLanes<Total>;
  const Combine<Kind> combine;
  // Rows that share their totals are combined first, and stored once.
  const std::int64_t joined = block.row_step == 0 ? block.rows : 1;
  const std::int64_t whole = block.columns / kWidth * kWidth;
  const Lanes<T> rest(block.columns - whole);
  const Lanes<Total> rest_of_totals(block.columns - whole);
  for (std::int64_t row = 0; row < block.rows; row += joined) {
    const T* values = tile + row * block.columns;
    Total* out = totals + row * block.row_step;
    for (auto i = fold_wide_strips<Kind>(values, out, joined, block.columns); i < whole;
         i += kWidth) {
      Vector<Total> total = combine(load(out + i), load_as<Total>(values + i));
      for (std::int64_t k = 1; k < joined; ++k) {
        total = combine(total, load_as<Total>(values + k * block.columns + i));
      }
      store(out + i, total);
    }
    if (whole == block.columns) continue;
    Vector<Total> total = rest_of_totals.load(out + whole);
    for (std::int64_t k = 0; k < joined; ++k) {
      total = combine(total, load_as<Total>(values + k * block.columns + whole, rest));
    }
    rest_of_totals.store(out + whole, total);
  }
}

template <Fold Kind, class T>
void fold_block(const T* tile, Wide<T>* totals, const Block& block) {
  if (block.column_step == 0) return fold_along_rows<Kind>(tile, totals, block);
  if (block.column_step == 1) return fold_by_element<Kind>(tile, totals, block);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    for (std::int64_t i = 0; i < block.columns; ++i) {
      Wide<T>& out = totals[row * block.row_step + i * block.column_step];
      out = Combine<Kind>()(out, Wide<T>{*tile++});
    }
  }
}

}  // namespace

template <class Total>
Total fold_identity(Fold fold) {
  using Limits = std::numeric_limits<Total>;
  switch (fold) {
    case Fold::prod: return 1;
    case Fold::max: return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    case Fold::min: return Limits::has_infinity ? Limits::infinity() : Limits::max();
    default: return 0;
  }
}

template <class T>
void fold_tile(Fold fold, const T* tile, Wide<T>* totals, const Block& block) {
  switch (fold) {
    case Fold::prod: return fold_block<Fold::prod>(tile, totals, block);
    case Fold::max: return fold_block<Fold::max>(tile, totals, block);
    case Fold::min: return fold_block<Fold::min>(tile, totals, block);
    default: return fold_block<Fold::sum>(tile, totals, block);
  }
}

template double fold_identity(Fold);
template std::int64_t fold_identity(Fold);
template void fold_tile(Fold, const float*, double*, const Block&);
template void fold_tile(Fold, const double*, double*, const Block&);
template void fold_tile(Fold, const std::int64_t*, std::int64_t*, const Block&);

}  // namespace catena::cpu::CATENA_ISA
