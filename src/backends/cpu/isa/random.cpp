#include <algorithm>
#include <array>
#include <numbers>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/math.h"
#include "backends/cpu/isa/tiles.h"
#include "backends/cpu/parallel.h"
#include "kernels/random_stream.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr std::int64_t kDraws = 256;

using Words = std::array<std::uint32_t, 2 * kDraws>;

void philox(std::uint64_t key, std::uint64_t first_block, std::int64_t blocks, Words& words) {
#pragma omp simd
  for (std::int64_t block = 0; block < blocks; ++block) {
    auto a = static_cast<std::uint32_t>(first_block + block);
    auto b = static_cast<std::uint32_t>((first_block + block) >> 32);
    std::uint32_t c = 0;
    std::uint32_t d = 0;
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint64_t first = std::uint64_t{0xD2511F53U} * a;
      const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * c;
      a = static_cast<std::uint32_t>(second >> 32) ^ b ^
          (static_cast<std::uint32_t>(key) + round * 0x9E3779B9U);
      c = static_cast<std::uint32_t>(first >> 32) ^ d ^
          (static_cast<std::uint32_t>(key >> 32) + round * 0xBB67AE85U);
      b = static_cast<std::uint32_t>(second);
      d = static_cast<std::uint32_t>(first);
    }
    words[4 * block] = a;
    words[4 * block + 1] = b;
    words[4 * block + 2] = c;
    words[4 * block + 3] = d;
  }
}

std::uint64_t long_word(const Words& words, std::int64_t index) {
  return words[2 * index] | std::uint64_t{words[2 * index + 1]} << 32;
}

/// In [0, 1).
template <class T>
T unit(const Words& words, std::int64_t index) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(static_cast<std::int32_t>(words[index] >> 8)) * 0x1p-24F;
  } else {
    return static_cast<double>(static_cast<std::int64_t>(long_word(words, index) >> 11)) * 0x1p-53;
  }
}

template <class T>
void uniform(const Words& words, const Launch& work, std::int64_t count, T* values) {
  const double low = work.inputs[1].scalar.to_double();
  const double high = work.inputs[2].scalar.to_double();
  const auto [least, most] = UniformRange(low, high, work.output().dtype);
  for (std::int64_t i = 0; i < count; ++i) {
    const double fraction = unit<T>(words, i);
    values[i] = static_cast<T>(std::clamp(low * (1 - fraction) + high * fraction, least, most));
  }
}

/// Box and Muller's transform: elements 2k and 2k + 1 share a radius and an angle.
template <class T>
void normal(const Words& words, const Launch& work, std::int64_t count, T* values) {
  const auto mean = static_cast<T>(work.inputs[1].scalar.to_double());
  const auto deviation = static_cast<T>(work.inputs[2].scalar.to_double());
  for (std::int64_t start = 0; start < count; start += 2 * kLanes<T>) {
    Vector<T> first{};
    Vector<T> second{};
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      first[lane] = unit<T>(words, start + 2 * lane);
      second[lane] = unit<T>(words, start + 2 * lane + 1);
    }
    const Vector<T> radius = deviation * math::sqrt(-2 * math::log(1 - first));
    const Vector<T> angle = 2 * std::numbers::pi_v<T> * second;
    const Vector<T> x = mean + radius * math::cos(angle);
    const Vector<T> y = mean + radius * math::sin(angle);
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      values[start + 2 * lane] = x[lane];
      values[start + 2 * lane + 1] = y[lane];
    }
  }
}

void integers(const Words& words, const Launch& work, std::int64_t count, std::int64_t* values) {
  const auto low = static_cast<std::uint64_t>(work.inputs[1].scalar.to_int64());
  const std::uint64_t range = static_cast<std::uint64_t>(work.inputs[2].scalar.to_int64()) - low;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto scaled = static_cast<__uint128_t>(long_word(words, i)) * range;
    values[i] = static_cast<std::int64_t>(low + static_cast<std::uint64_t>(scaled >> 64));
  }
}

template <class T>
void generate(const Launch& work, void (*shape)(const Words&, const Launch&, std::int64_t, T*)) {
  constexpr std::int64_t kPerBlock = 16 / sizeof(T);
  const View& out = work.output();
  const RandomBlocks blocks = take_random_blocks(work);
  parallel_for((out.size + kDraws - 1) / kDraws, 4 * kDraws,
               [&](std::int64_t at, std::int64_t end) {
                 Words words{};
                 std::array<T, kDraws> values;
                 for (std::int64_t start = at * kDraws; start < end * kDraws; start += kDraws) {
                   const std::int64_t count = std::min(kDraws, out.size - start);
                   philox(blocks.key, blocks.first + start / kPerBlock,
                          (count + kPerBlock - 1) / kPerBlock, words);
                   shape(words, work, count, values.data());
                   Tiles<T>::store(values.data(), out.data + start * item_size(out.dtype),
                                   out.dtype, {1, count, 0, 1}, false);
                 }
               });
}

}  // namespace

void run(const primitive::Random& random, const Launch& work) {
  using primitive::Distribution;
  if (random.distribution == Distribution::integers) return generate(work, integers);
  const bool is_normal = random.distribution == Distribution::normal;
  if (work.output().dtype == float64) {
    return generate(work, is_normal ? normal<double> : uniform<double>);
  }
  generate(work, is_normal ? normal<float> : uniform<float>);
}

}  // namespace catena::cpu::CATENA_ISA
