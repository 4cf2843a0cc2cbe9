#include "data/shuffle.h"

#include "catena/array/random.h"

namespace catena::data {

std::uint64_t seed_or_draw(std::optional<std::uint64_t> seed) {
  return seed ? *seed : randint({}, 0, INT64_MAX, int64, Device()).item<std::int64_t>();
}

std::vector<std::int64_t> shuffled_order(std::int64_t count, std::uint64_t seed) {
  std::vector<std::int64_t> order(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto place = static_cast<std::size_t>(__uint128_t{derive_seed(seed, i)} * (i + 1) >> 64);
    order[i] = order[place];
    order[place] = i;
  }
  return order;
}

}  // namespace catena::data
