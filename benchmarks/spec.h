#pragma once

#include <catena/links/connection.h>
#include <catena/links/convolution.h>

#include <cstdint>

// The data and first weights that all peers share: peers/README.md, "Random values".
namespace bench {

namespace ct = catena;

inline constexpr std::uint64_t kDataStream = 1000;

class Stream {
 public:
  explicit Stream(std::uint64_t number) : counter_(number << 32) {}

  /// The next integer in [0, bound).
  std::int64_t below(std::int64_t bound) { return bits() * bound >> 24; }
  /// The next int32 values in [0, bound).
  ct::Array integers(const ct::Shape& shape, std::int64_t bound);
  /// The next float32 values in [-bound, bound).
  ct::Array uniform(const ct::Shape& shape, double bound = 1);

 private:
  std::int64_t bits();

  std::uint64_t counter_;
};

/// Gives the random parameters of a workload their streams, in the order in which they are asked
/// for.
class Weights {
 public:
  ct::Initializer uniform(double bound);
  /// Uniform within `1 / sqrt(fan_in)`.
  ct::Initializer scaled();
  ct::Linear linear(std::int64_t in_size, std::int64_t out_size);

 private:
  std::uint64_t streams_ = 0;
};

}  // namespace bench
