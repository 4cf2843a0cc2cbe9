#pragma once

#include "dtypes.cuh"
#include "math.cuh"

enum Distribution { uniform, normal, integers };

/// One block of Philox4x32-10.
struct Philox {
  Philox(Word key, Word block)
      : words{static_cast<unsigned>(block), static_cast<unsigned>(block >> 32), 0, 0} {
#pragma unroll
    for (unsigned round = 0; round < 10; ++round) {
      const Word first = Word{0xD2511F53U} * words[0];
      const Word second = Word{0xCD9E8D57U} * words[2];
      words[0] = second >> 32 ^ words[1] ^ (key + round * 0x9E3779B9U);
      words[2] = first >> 32 ^ words[3] ^ ((key >> 32) + round * 0xBB67AE85U);
      words[1] = second;
      words[3] = first;
    }
  }

  Word long_word(int index) const { return words[2 * index] | Word{words[2 * index + 1]} << 32; }

  /// In [0, 1).
  template <class T>
  T unit(int index) const {
    if constexpr (kSame<T, float>) {
      return static_cast<float>(words[index] >> 8) * 0x1p-24F;
    } else {
      return static_cast<double>(long_word(index) >> 11) * 0x1p-53;
    }
  }

  unsigned words[4];
};

/// Each thread turns one block of the stream into elements, as the CPU does.
template <int D, int Kind>
struct Random {
  using T = Computed<D>;
  static constexpr int kPerBlock = 16 / sizeof(T);

  T draw(const Philox& block, int i) const {
    if constexpr (Kind == integers) {
      return static_cast<Index>(lowest_integer + __umul64hi(block.long_word(i), integer_count));
    } else if constexpr (Kind == uniform) {
      const double fraction = block.unit<T>(i);
      const double value = a * (1 - fraction) + b * fraction;
      return static_cast<T>(value < least ? least : lesser(value, most));
    } else {
      const T radius = static_cast<T>(b) * math::sqrt(-2 * math::log(1 - block.unit<T>(i & ~1)));
      const T angle = static_cast<T>(6.283185307179586) * block.unit<T>(i | 1);
      return static_cast<T>(a) + radius * (i % 2 == 0 ? math::cos(angle) : math::sin(angle));
    }
  }

  void operator()() const {
    const Index first = thread_number() * kPerBlock;
    if (first >= count) return;
    const Philox block(state != nullptr ? state[0] : key,
                       (state != nullptr ? state[1] : first_block) + thread_number());
#pragma unroll
    for (int i = 0; i < kPerBlock; ++i) {
      if (first + i < count) out[first + i] = convert<Stored<D>>(draw(block, i));
    }
  }

  Stored<D>* out;
  Index count;
  /// If not null, it holds the next two.
  const Word* state;
  Word key, first_block;
  /// The bounds, or the mean and the deviation.
  double a, b;
  double least, most;
  Word lowest_integer, integer_count;
};
