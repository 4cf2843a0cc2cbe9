#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

// This folder is compiled once for each instruction set, into the namespace CATENA_ISA. Nothing
// in it may run before the processor is checked, so it has no dynamically initialised globals.
namespace catena::cpu::CATENA_ISA {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
inline constexpr int kVectorRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
inline constexpr int kVectorRegisters = 16;
#else
inline constexpr int kVectorBytes = 16;
inline constexpr int kVectorRegisters = 16;
#endif

template <class T, int Count>
struct VectorOf {
  using Type [[gnu::vector_size(Count * sizeof(T))]] = T;
};

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

/// One register of T, with the compiler's arithmetic operators.
template <class T>
using Vector = typename VectorOf<T, kLanes<T>>::Type;

template <class T>
[[gnu::always_inline]] inline Vector<T> splat(T value) {
  return value - Vector<T>{};  // unlike a sum, this keeps -0 and compiles to a bare broadcast
}

template <class T>
[[gnu::always_inline]] inline Vector<T> load(const T* from) {
  Vector<T> result;
  std::memcpy(&result, from, sizeof result);
  return result;
}

template <class T>
[[gnu::always_inline]] inline void store(T* to, Vector<T> values) {
  std::memcpy(to, &values, sizeof values);
}

// Caches, as __builtin_prefetch numbers them.
inline constexpr int kFirstLevel = 3;
inline constexpr int kSecondLevel = 2;

/// The address need not be valid.
template <int Cache = kSecondLevel, class T>
[[gnu::always_inline]] inline void prefetch(const T* base, std::int64_t offset) {
  const auto address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Cache);
}

/// Asks for `Registers` registers of the next page, where the processor's own prefetching stops.
template <int Registers, class T>
[[gnu::always_inline]] inline void prefetch_next_page(const T* from) {
  for (int byte = 0; byte < Registers * kVectorBytes; byte += 64) {
    prefetch(from, (4096 + byte) / std::int64_t{sizeof(T)});
  }
}

/// The first `count` lanes of a register, from 0 to all, for elements of 4 or 8 bytes.
/// Loading and storing through it touches no memory past them.
template <class T>
class Lanes {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);

 public:
#if defined(__AVX512F__)
  explicit Lanes(std::int64_t count)
      : mask_(static_cast<__mmask16>((1U << (count * (sizeof(T) / 4))) - 1)) {}
  /// The other lanes are zero.
  Vector<T> load(const T* from) const { return Vector<T>(_mm512_maskz_loadu_ps(mask_, from)); }
  void store(T* to, Vector<T> values) const { _mm512_mask_storeu_ps(to, mask_, __m512(values)); }

 private:
  __mmask16 mask_;
#elif defined(__AVX2__)
  explicit Lanes(std::int64_t count)
      : mask_(_mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count * (sizeof(T) / 4))),
                                 _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))) {}
  Vector<T> load(const T* from) const {
    return Vector<T>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), mask_));
  }
  void store(T* to, Vector<T> values) const {
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), mask_, __m256(values));
  }

 private:
  __m256i mask_;
#else
  explicit Lanes(std::int64_t count) : count_(count) {}
  Vector<T> load(const T* from) const {
    Vector<T> result{};
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      if (lane < count_) result[lane] = from[lane];
    }
    return result;
  }
  void store(T* to, Vector<T> values) const {
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      if (lane < count_) to[lane] = values[lane];
    }
  }

 private:
  std::int64_t count_;
#endif
};

/// A part of a register. With `memcpy`, the loop that fills the whole would keep it in memory.
template <int First, class V, int... Lane>
[[gnu::always_inline]] inline auto lanes_from(V values,
                                              std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(values, values, (First + Lane)...);
}

/// Combines the lanes of a register by halving it. `combine` takes registers and single values.
template <class T, int Count = kLanes<T>, class Combine>
[[gnu::always_inline]] inline T fold_lanes(typename VectorOf<T, Count>::Type values,
                                           Combine combine) {
  if constexpr (Count == 2) {
    return combine(T{values[0]}, T{values[1]});
  } else {
    constexpr std::make_integer_sequence<int, Count / 2> kHalf;
    return fold_lanes<T, Count / 2>(
        combine(lanes_from<0>(values, kHalf), lanes_from<Count / 2>(values, kHalf)), combine);
  }
}

template <class T>
[[gnu::always_inline]] inline T sum_lanes(Vector<T> values) {
  return fold_lanes<T>(values, [](auto a, auto b) { return a + b; });
}

/// A short copy without a call.
template <class T>
[[gnu::always_inline]] inline void copy_elements(T* to, const T* from, std::int64_t count) {
  std::int64_t done = 0;
  for (; done + kLanes<T> < count; done += kLanes<T>) store(to + done, load(from + done));
  const Lanes<T> rest(count - done);
  rest.store(to + done, rest.load(from + done));
}

}  // namespace catena::cpu::CATENA_ISA
