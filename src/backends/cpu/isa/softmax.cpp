#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/lines.h"
#include "backends/cpu/isa/math.h"
#include "backends/cpu/isa/tail.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {
namespace {

enum class SoftmaxResult : std::uint8_t { plain, logarithm, totals };

/// Returns the peak and the total. With `SoftmaxResult::totals` there is no y.
template <class T, SoftmaxResult Result>
std::array<T, 2> softmax_row(const T* x, T* y, std::int64_t length) {
  constexpr bool kLog = Result == SoftmaxResult::logarithm;
  constexpr bool kPlain = Result == SoftmaxResult::plain;
  using V = Vector<T>;
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  // Partial sums this long keep their precision in T.
  constexpr std::int64_t kSummedAtOnce = 32 * kLanes<T>;
  const std::int64_t whole = (length - 1) / kLanes<T> * kLanes<T>;
  const Lanes<T> rest(length - whole);
  const V last = load_tail<T>(x + whole, length - whole, -kInfinity);

  // A NaN may be lost here, and a peak with it, but it reaches the sum.
  const auto larger = [](auto a, auto b) { return a > b ? a : b; };
  V peaks = last;
  std::int64_t seen = 0;
  for (; seen + 4 * kLanes<T> <= whole; seen += 4 * kLanes<T>) {
    const auto at = [&](int index) { return load(x + seen + index * kLanes<T>); };
    peaks = larger(larger(larger(at(0), at(1)), larger(at(2), at(3))), peaks);
  }
  for (; seen < whole; seen += kLanes<T>) peaks = larger(load(x + seen), peaks);
  const T peak = fold_lanes<T>(peaks, larger);
  const V shift = splat(peak == -kInfinity ? 0 : peak);
  const auto shifted = [&](V values) { return values == shift ? V{} : values - shift; };

  const V last_exp = math::exp(shifted(last));
  double total = sum_lanes<T>(last_exp);
  for (std::int64_t start = 0; start < whole; start += kSummedAtOnce) {
    V partial{};
    const std::int64_t end = std::min(whole, start + kSummedAtOnce);
#pragma GCC unroll 2
    for (std::int64_t i = start; i < end; i += kLanes<T>) {
      // Memory is idle in this pass, so it fetches what the next two need.
      prefetch(x, length + i);
      if constexpr (kLog) prefetch(y, i);
      const V term = math::exp(shifted(load(x + i)));
      if constexpr (kPlain) store(y + i, term);
      partial += term;
    }
    total += sum_lanes<T>(partial);
  }

  // A row that is all masked has a total of 0, and stays masked.
  if constexpr (kLog) {
    const T offset = total == 0 ? 0 : std::log(static_cast<T>(total));
    for (std::int64_t i = 0; i < whole; i += kLanes<T>) store(y + i, shifted(load(x + i)) - offset);
    rest.store(y + whole, shifted(last) - offset);
  } else if constexpr (kPlain) {
    const T scale = total == 0 ? 0 : static_cast<T>(1 / total);
    for (std::int64_t i = 0; i < whole; i += kLanes<T>) store(y + i, load(y + i) * scale);
    rest.store(y + whole, last_exp * scale);
  }
  return {peak, static_cast<T>(total)};
}

template <class T>
void softmax_rows(const primitive::Softmax& softmax, const Launch& work) {
  const Shape& shape = work.input(0).shape;
  const Lines lines(shape, shape.ndim() - 1);
  const auto* x = reinterpret_cast<const T*>(work.input(0).data);
  auto* y = reinterpret_cast<T*>(work.output().data);
  const auto run_row =
      softmax.log ? softmax_row<T, SoftmaxResult::logarithm> : softmax_row<T, SoftmaxResult::plain>;
  parallel_for(lines.outer, 4 * lines.length + 64, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t at = row * lines.length;
      if (softmax.only_totals) {
        const auto [peak, total] =
            softmax_row<T, SoftmaxResult::totals>(x + at, nullptr, lines.length);
        y[row] = peak;
        reinterpret_cast<T*>(work.output(1).data)[row] = total;
      } else {
        run_row(x + at, y + at, lines.length);
      }
    }
  });
}

}  // namespace

bool supports(const primitive::Softmax& /*softmax*/, const Launch& work) {
  return work.input(0).dtype >= float32;
}

void run(const primitive::Softmax& softmax, const Launch& work) {
  (work.output().dtype == float32 ? softmax_rows<float> : softmax_rows<double>)(softmax, work);
}

}  // namespace catena::cpu::CATENA_ISA
