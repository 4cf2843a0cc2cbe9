#pragma once

#include "dnc_gradient.cuh"
#include "dnc_step.cuh"
#include "dtypes.cuh"
#include "math.cuh"
#include "team.cuh"

/// A block of threads as the team of dnc_operands.cuh. A warp takes a row, and a thread a column.
template <class T>
struct BlockTeam {
  using Value = T;
  static constexpr int kWarpBits = 5;

  struct At {
    T operator()(const T* array) const { return array[index]; }
    T put(T* array, T value) const { return array[index] = value; }
    void expect(const T* /*array*/) const {}
    T number() const { return static_cast<T>(index); }

    Index index;
  };

  static T exp(T x) { return math::exp(x); }
  static T log(T x) { return math::log(x); }
  static T sqrt(T x) { return math::sqrt(x); }
  static T sigmoid(T x) { return math::sigmoid(x); }
  static T softplus(T x) { return math::softplus(x); }
  static T inverse_root(T x) { return 1 / math::sqrt(x); }

  template <class Body>
  void once(const Body& body) const {
    if (threadIdx.x == 0) body();
    __syncthreads();
  }

  template <class Body>
  void each(Index count, const Body& body) const {
    for (Index at = threadIdx.x; at < count; at += kThreads) body(At{at});
    __syncthreads();
  }

  template <class Body>
  void each(Index rows, Index count, const Body& body) const {
    for (Index row = threadIdx.x >> kWarpBits; row < rows; row += kThreads >> kWarpBits) {
      for (Index at = warp.lane(); at < count; at += warp.size()) body(row, At{at});
    }
    __syncthreads();
  }

  // A fold over the block passes a barrier.
  template <class Body>
  T total(Index count, const Body& body) const {
    T sum = 0;
    for (Index at = threadIdx.x; at < count; at += kThreads) sum += body(At{at});
    return block.fold(sum, [](T a, T b) { return a + b; });
  }

  template <class Body>
  T largest(Index count, const Body& body) const {
    const auto larger = [](T a, T b) { return a < b ? b : a; };
    T peak = body(At{0});
    for (Index at = threadIdx.x; at < count; at += kThreads) peak = larger(peak, body(At{at}));
    return block.fold(peak, larger);
  }

  template <class Body, class Take>
  void by_rows(Index rows, Index count, const Body& body, const Take& take) const {
    using Total = decltype(body(0, At{}));
    for (Index first = 0; first < rows; first += kThreads >> kWarpBits) {
      const Index row = first + (threadIdx.x >> kWarpBits);
      Total sum{};
      for (Index at = warp.lane(); row < rows && at < count; at += warp.size()) {
        sum = sum + body(row, At{at});
      }
      sum = warp.fold(sum, [](Total a, Total b) { return a + b; });
      if (row < rows && warp.lane() == 0) take(row, sum);
    }
    __syncthreads();
  }

  template <class Body, class Take>
  void by_columns(Index rows, Index count, const Body& body, const Take& take) const {
    each(count, [&](At at) {
      decltype(body(0, at)) sum{};
      for (Index row = 0; row < rows; ++row) sum = sum + body(row, at);
      take(at, sum);
    });
  }

  Team warp{0, kWarpBits};
  Team block{0, kThreadBits};
};

/// A block takes a sequence.
template <int D, int IsGradient>
struct MemoryAccess {
  using T = Stored<D>;

  void operator()() const {
    const catena::dnc::Cursor<T> cursor{operands, blockIdx.x};
    if constexpr (IsGradient != 0) {
      catena::dnc::step_backward(BlockTeam<T>(), layout, cursor);
    } else {
      catena::dnc::step_forward(BlockTeam<T>(), layout, cursor);
    }
  }

  catena::dnc::Layout layout;
  catena::dnc::Operands<T> operands;
};
