#pragma once

#include <cstdint>

#include "catena/array/array.h"
#include "catena/core/config.h"

// Random arrays from one Philox4x32-10 stream for the whole process, which starts at seed 0.
// The values do not depend on the number of threads, nor (but for the rounding of `normal`) on the
// device. Dropout and initializers draw from it too.
namespace catena {

/// Starts the stream again from this seed.
void seed(std::uint64_t value);

/// Floats in [low, high).
Array uniform(const Shape& shape, double low = 0, double high = 1, Dtype dtype = config().dtype,
              Device device = config().device);
/// Normally distributed floats.
Array normal(const Shape& shape, double mean = 0, double stddev = 1, Dtype dtype = config().dtype,
             Device device = config().device);
/// Integers in [low, high).
Array randint(const Shape& shape, std::int64_t low, std::int64_t high, Dtype dtype = int32,
              Device device = config().device);
/// The numbers from 0 to count - 1 in random order, typed as by `argsort`.
Array permutation(std::int64_t count, Device device = config().device);

/// While it lives, the calling thread draws from a stream of its own, and `seed` restarts that one.
/// The process's stream stays where it is. Scopes nest. A step of `static_graph` that draws inside
/// one throws RecordingError.
class [[nodiscard]] RandomScope {
 public:
  /// The stream gives what the process's gives after `seed(value)`.
  explicit RandomScope(std::uint64_t value);
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;
  ~RandomScope();

 private:
  Array state_;
  const Array* outer_;
};

}  // namespace catena
