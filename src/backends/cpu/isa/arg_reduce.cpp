#include <algorithm>
#include <array>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/lines.h"
#include "backends/cpu/isa/simd.h"
#include "backends/cpu/isa/tiles.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr std::int64_t kChunk = 1024;
/// Rows up to this length, such as the scores of a few classes, are searched side by side.
constexpr std::int64_t kShortRow = 32;

template <class T>
using Chunk = std::array<T, kChunk + kLanes<T>>;

/// Whether `value` replaces `best`, which came before it.
template <bool Largest, class T>
[[gnu::always_inline]] inline bool beats(T value, T best) {
  // NOLINTNEXTLINE(misc-redundant-expression): the first NaN stays
  return static_cast<bool>((best == best) & !(Largest ? value <= best : value >= best));
}

/// `count` elements from `start`, in the buffer if they have to be converted or gathered.
template <class T>
const T* fetch(const View& x, std::int64_t start, std::int64_t count, Chunk<T>& buffer,
               std::int64_t step = 1) {
  const std::byte* from = x.data + start * item_size(x.dtype);
  if (x.dtype == dtype_of<T>() && step == 1) return reinterpret_cast<const T*>(from);
  Tiles<T>::load(buffer.data(), from, x.dtype, {1, count, 0, step});
  return buffer.data();
}

/// Finds the chunk that holds the extreme with a plain reduction, and searches that one alone.
template <bool Largest, class T>
std::int64_t search_row(const View& x, std::int64_t start, std::int64_t length) {
  constexpr auto kFold = Largest ? primitive::Fold::max : primitive::Fold::min;
  Chunk<T> buffer;
  Wide<T> best = 0;
  std::int64_t best_chunk = 0;
  for (std::int64_t chunk = 0; chunk < length; chunk += kChunk) {
    const std::int64_t count = std::min(kChunk, length - chunk);
    auto extreme = fold_identity<Wide<T>>(kFold);
    fold_tile(kFold, fetch(x, start + chunk, count, buffer), &extreme, {1, count, 0, 0});
    if (chunk == 0 || beats<Largest>(extreme, best)) {
      best = extreme;
      best_chunk = chunk;
    }
  }
  const std::int64_t count = std::min(kChunk, length - best_chunk);
  const T* values = fetch(x, start + best_chunk, count, buffer);
  const auto wanted = static_cast<T>(best);
  // NOLINTNEXTLINE(misc-redundant-expression): a NaN is the extreme if there is one
  const auto matches = [&](T value) { return (value == wanted) | (value != value); };
  constexpr std::int64_t kGroup = 64;
  std::int64_t at = 0;
  for (; at + kGroup < count; at += kGroup) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (std::int64_t i = 0; i < kGroup; ++i) found |= matches(values[at + i]);
    if (found != 0) break;
  }
  return best_chunk + (std::find_if(values + at, values + count, matches) - values);
}

/// Searches `count` neighbouring lines at once.
template <bool Largest, class T, class Position>
void search_lines(const View& x, std::int64_t start, const Lines& lines, std::int64_t count,
                  Position* positions) {
  Chunk<T> buffer;
  Chunk<T> best;
  const std::int64_t step = lines.inner == 1 ? lines.length : 1;
  std::copy_n(fetch(x, start, count, buffer, step), count, best.data());
  std::fill_n(positions, count, 0);
  for (std::int64_t row = 1; row < lines.length; ++row) {
    const T* values = fetch(x, start + row * lines.inner, count, buffer, step);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      const bool wins = beats<Largest>(values[i], best[i]);
      best[i] = wins ? values[i] : best[i];
      positions[i] = wins ? static_cast<Position>(row) : positions[i];
    }
  }
}

template <bool Largest, class T>
void search(const View& x, const View& out, const Lines& lines) {
  parallel_for(out.size, lines.length, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t at = begin; at < end;) {
      if (lines.inner == 1 && lines.length > kShortRow) {
        store_position(out, at, search_row<Largest, T>(x, at * lines.length, lines.length));
        ++at;
        continue;
      }
      const std::int64_t column = at % lines.inner;
      const std::int64_t start = (at - column) * lines.length + column;
      const std::int64_t neighbours = lines.inner == 1 ? kChunk / 4 : lines.inner - column;
      const std::int64_t count = std::min({kChunk, end - at, neighbours});
      const auto into = [&]<class Position>(Position* positions) {
        search_lines<Largest, T>(x, start, lines, count, positions + at);
      };
      if (out.dtype == int32) {
        into(reinterpret_cast<std::int32_t*>(out.data));
      } else {
        into(reinterpret_cast<std::int64_t*>(out.data));
      }
      at += count;
    }
  });
}

}  // namespace

void run(const primitive::ArgReduce& reduce, const Launch& work) {
  const View& x = work.input(0);
  const Lines lines(x.shape, reduce.axis);
  visit_compute_type(x.dtype, [&]<class T>(T) {
    (reduce.largest ? search<true, T> : search<false, T>)(x, work.output(), lines);
  });
}

}  // namespace catena::cpu::CATENA_ISA
