#include "kernels/random_stream.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace catena {
namespace {

/// The nearest value of the dtype that is not under `bound`, or with `below` that is under it.
double inside(double bound, Dtype dtype, bool below) {
  const auto search = [&]<class Stored, class Bits>(Stored nearest, Bits) -> double {
    const auto value = static_cast<double>(nearest);
    if (below ? value < bound : value >= bound) return value;
    constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
    const Bits bits = value != 0 ? std::bit_cast<Bits>(nearest) : below ? kSign : 0;
    return std::bit_cast<Stored>(
        static_cast<Bits>(((bits & kSign) != 0) == below ? bits + 1 : bits - 1));
  };
  switch (dtype) {
    case float16: return search(Float16(static_cast<float>(bound)), std::uint16_t{});
    case bfloat16: return search(BFloat16(static_cast<float>(bound)), std::uint16_t{});
    case float32: return search(static_cast<float>(bound), std::uint32_t{});
    default: return search(bound, std::uint64_t{});
  }
}

}  // namespace

std::int64_t random_blocks_for(const View& out) {
  const std::int64_t per_block = is_floating(out.dtype) && out.dtype != float64 ? 4 : 2;
  return (out.size + per_block - 1) / per_block;
}

RandomBlocks take_random_blocks(std::byte* state, std::int64_t count) {
  auto* words = reinterpret_cast<std::uint64_t*>(state);
  return {std::atomic_ref(words[0]).load(), std::atomic_ref(words[1]).fetch_add(count), count};
}

UniformRange::UniformRange(double low, double high, Dtype dtype)
    : least(inside(low, dtype, false)), most(std::max(least, inside(high, dtype, true))) {}

}  // namespace catena
