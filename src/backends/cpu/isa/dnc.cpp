#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <utility>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/math.h"
#include "backends/cpu/parallel.h"
#include "backends/cuda/device/dnc_gradient.cuh"
#include "backends/cuda/device/dnc_step.cuh"
#include "backends/dnc_launch.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// The lanes of a register as the team of dnc_operands.cuh.
template <class T>
class RegisterTeam {
 public:
  using Value = Vector<T>;

  static Value exp(Value x) { return math::exp(x); }
  static Value log(Value x) { return math::log(x); }
  static Value sqrt(Value x) { return math::sqrt(x); }
  static Value sigmoid(Value x) { return math::sigmoid(x); }
  static Value softplus(Value x) { return math::softplus(x); }
  static T inverse_root(T x) { return 1 / std::sqrt(x); }

  template <class Body>
  void once(const Body& body) const {
    body();
  }

  template <class Body>
  void each(std::int64_t count, const Body& body) const {
    std::int64_t first = 0;
    for (; first + kLanes<T> <= count; first += kLanes<T>) body(Whole{first});
    if (first < count) body(Part(first, count));
  }

  template <class Body>
  void each(std::int64_t rows, std::int64_t count, const Body& body) const {
    for (std::int64_t row = 0; row < rows; ++row) each(count, [&](auto at) { body(row, at); });
  }

  template <class Body>
  auto total(std::int64_t count, const Body& body) const {
    decltype(body(Whole{})) sum{};
    each(count, [&](auto at) { sum = sum + at.inside(body(at)); });
    return folded(sum);
  }

  template <class Body>
  T largest(std::int64_t count, const Body& body) const {
    const auto larger = [](auto a, auto b) { return a < b ? b : a; };
    Value peak = splat(-std::numeric_limits<T>::infinity());
    each(count, [&](auto at) { peak = larger(peak, at.inside(body(at), peak)); });
    return folded(peak, larger);
  }

  template <class Body, class Take>
  void by_rows(std::int64_t rows, std::int64_t count, const Body& body, const Take& take) const {
    std::int64_t first = 0;
    for (; first + kSums <= rows; first += kSums) {
      std::array<decltype(body(0, Whole{})), kSums> sums{};
      each(count, [&](auto at) {
#pragma GCC unroll 4
        for (int k = 0; k < kSums; ++k) sums[k] = sums[k] + at.inside(body(first + k, at));
      });
#pragma GCC unroll 4
      for (int k = 0; k < kSums; ++k) take(first + k, folded(sums[k]));
    }
    for (; first < rows; ++first) {
      decltype(body(0, Whole{})) sum{};
      for (std::int64_t start = 0; start < count; start += kLanes<T>) {
        const Part at(start, count);
        sum = sum + at.inside(body(first, at));
      }
      take(first, folded(sum));
    }
  }

  template <class Body, class Take>
  void by_columns(std::int64_t rows, std::int64_t count, const Body& body, const Take& take) const {
    using Total = decltype(body(0, Whole{}));
    std::int64_t first = 0;
    for (; first + kSums * kLanes<T> <= count; first += kSums * kLanes<T>) {
      std::array<Total, kSums> sums{};
      for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
        for (int k = 0; k < kSums; ++k) sums[k] = sums[k] + body(row, Whole{first + k * kLanes<T>});
      }
#pragma GCC unroll 4
      for (int k = 0; k < kSums; ++k) take(Whole{first + k * kLanes<T>}, sums[k]);
    }
    for (; first < count; first += kLanes<T>) {
      const Part at(first, count);
      Total sum{};
      for (std::int64_t row = 0; row < rows; ++row) sum = sum + body(row, at);
      take(at, sum);
    }
  }

 private:
  /// So many sums at once hide the latency of an addition.
  static constexpr int kSums = 4;

  struct Whole {
    /// Unlike memcpy, a store of this type cannot change a pointer or a size.
    using Unaligned [[gnu::vector_size(kVectorBytes), gnu::aligned(sizeof(T))]] = T;

    Value operator()(const T* array) const { return load(array + first); }
    Value put(T* array, Value value) const {
      *reinterpret_cast<Unaligned*>(array + first) = value;
      return value;
    }
    void expect(const T* array) const { prefetch(array, first); }
    Value number() const {
      Value lanes{};
      for (int lane = 0; lane < kLanes<T>; ++lane) lanes[lane] = static_cast<T>(lane);
      return lanes + static_cast<T>(first);
    }
    static Value inside(Value value, Value /*outside*/ = Value{}) { return value; }
    static dnc::Two<Value> inside(const dnc::Two<Value>& values) { return values; }

    std::int64_t first;
  };

  /// A register that may reach past the end.
  struct Part {
    Part(std::int64_t start, std::int64_t count)
        : first(start), end(count), lanes(std::min<std::int64_t>(count - start, kLanes<T>)) {}

    Value operator()(const T* array) const { return lanes.load(array + first); }
    Value put(T* array, Value value) const {
      lanes.store(array + first, value);
      return value;
    }
    void expect(const T* array) const { prefetch(array, first); }
    Value number() const { return Whole{first}.number(); }
    Value inside(Value value, Value outside = Value{}) const {
      return number() < static_cast<T>(end) ? value : outside;
    }
    dnc::Two<Value> inside(const dnc::Two<Value>& values) const {
      return {inside(values.first), inside(values.second)};
    }

    std::int64_t first, end;
    Lanes<T> lanes;
  };

  /// By shuffles: `fold_lanes` takes the register's address, which keeps a sum in memory.
  template <int Step = kLanes<T> / 2, class Combine>
  static T folded(Value values, Combine combine) {
    const Value turned = [&]<int... Lane>(std::integer_sequence<int, Lane...> /*lanes*/) {
      return __builtin_shufflevector(values, values, (Lane ^ Step)...);
    }
    (std::make_integer_sequence<int, kLanes<T>>());
    if constexpr (Step == 1)
      return combine(values, turned)[0];
    else
      return folded<Step / 2>(combine(values, turned), combine);
  }
  static T folded(Value values) { return folded(values, std::plus<>()); }
  static dnc::Two<T> folded(const dnc::Two<Value>& values) {
    return {folded(values.first), folded(values.second)};
  }
};

template <class T>
[[gnu::flatten]] void access_one_memory(bool is_gradient, const dnc::Layout& layout,
                                        const dnc::Cursor<T>& operands) {
  is_gradient ? dnc::step_backward(RegisterTeam<T>(), layout, operands)
              : dnc::step_forward(RegisterTeam<T>(), layout, operands);
}

template <class T>
void access_memories(const primitive::MemoryAccess& how, const Launch& work) {
  const dnc::Layout layout = dnc::layout_of(how, work);
  const dnc::Operands<T> operands = dnc::operands_of<T>(work);
  const std::int64_t cost =
      (layout.heads + 2) * layout.rows * (layout.width + layout.rows * layout.has_links) + 2000;
  parallel_for(work.output().shape[0], cost, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t sequence = begin; sequence < end; ++sequence) {
      access_one_memory<T>(how.is_gradient, layout, {operands, sequence});
    }
  });
}

}  // namespace

void run(const primitive::MemoryAccess& how, const Launch& work) {
  (work.output().dtype == float32 ? access_memories<float> : access_memories<double>)(how, work);
}

}  // namespace catena::cpu::CATENA_ISA
