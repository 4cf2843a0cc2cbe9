#pragma once

#include <concepts>
#include <cstdint>
#include <random>
#include <vector>

namespace catena::dnc_tool {

/// Random choices on the host, which unlike the standard distributions are the same everywhere.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(engine_() % (most - least + 1));
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::int64_t i = std::ssize(items) - 1; i > 0; --i) {
      std::ranges::swap(items[i], items[between(0, i)]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace catena::dnc_tool
