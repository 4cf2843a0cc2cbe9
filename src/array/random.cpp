#include "catena/array/random.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/global_stream.h"
#include "array/recomputation.h"
#include "array/routines.h"
#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "kernels/random_stream.h"

namespace catena {
namespace {

/// The key and the counter.
const Array& stream() {
  static const auto* const state = [] {
    const UnrecordedScope unrecorded;
    const Array zero = allocate({2}, int64, Device());
    std::fill_n(zero.mutable_data<std::int64_t>(), 2, 0);
    return new Array(zero);
  }();
  return *state;
}

/// The state of the thread's innermost RandomScope.
constinit thread_local const Array* scoped_stream = nullptr;

const Array& current_stream() { return scoped_stream != nullptr ? *scoped_stream : stream(); }

/// A plan draws from the process's stream, so it must never run inside a RandomScope.
void keep_step_out_of_scopes(StepRecording& step) {
  if (scoped_stream != nullptr) {
    step.refuse("RandomScope", "a replay would not draw from its stream",
                "call the step outside the scope");
  }
  step.watch(&stream(), "a RandomScope was opened",
             [] { return static_cast<std::size_t>(scoped_stream != nullptr); });
}

/// The stream for one draw inside `forget`, whose second run starts from a copy of it.
Array repeatable_stream(const Array& result) {
  if (this_thread.step != nullptr || config().in_recomputing) return repeatable(current_stream());
  // Another thread may draw between the copy and the launch, so the blocks are taken first.
  const RandomBlocks blocks =
      take_random_blocks(view_of(current_stream()).data, random_blocks_for(view_of(result)));
  const Array own = allocate({2}, int64, Device());
  own.mutable_data<std::int64_t>()[0] = static_cast<std::int64_t>(blocks.key);
  own.mutable_data<std::int64_t>()[1] = static_cast<std::int64_t>(blocks.first);
  return repeatable(own);
}

Array draw(primitive::Distribution distribution, const Shape& shape, Scalar a, Scalar b,
           Dtype dtype, Device device) {
  Array result = allocate(shape, dtype, device);
  if (this_thread.step != nullptr) keep_step_out_of_scopes(*this_thread.step);
  const Array state =
      this_thread.recomputation != nullptr ? repeatable_stream(result) : current_stream();
  launch(primitive::Random{distribution}, {state, a, b}, {result, state});
  return result;
}

}  // namespace

const Array& global_random_stream() { return stream(); }

void seed(std::uint64_t value) {
  if (this_thread.step != nullptr) {
    this_thread.step->refuse("seed", "a replay would not set it again",
                             "call it between the steps");
  }
  auto* state = current_stream().mutable_data<std::int64_t>();
  std::atomic_ref<std::int64_t>(state[0]).store(static_cast<std::int64_t>(value));
  std::atomic_ref<std::int64_t>(state[1]).store(0);
}

RandomScope::RandomScope(std::uint64_t value) : outer_(scoped_stream) {
  const UnrecordedScope unrecorded;
  state_ = allocate({2}, int64, Device());
  auto* state = state_.mutable_data<std::int64_t>();
  state[0] = static_cast<std::int64_t>(value);
  state[1] = 0;
  scoped_stream = &state_;
}

RandomScope::~RandomScope() { scoped_stream = outer_; }

Array uniform(const Shape& shape, double low, double high, Dtype dtype, Device device) {
  const FunctionScope scope("uniform");
  require_floating("uniform", dtype);
  if (!(low <= high) || !std::isfinite(low) || !std::isfinite(high)) {
    fail<ValueError>("uniform", "[{}, {}) is not a finite range", low, high);
  }
  return draw(primitive::Distribution::uniform, shape, low, high, dtype, device);
}

Array normal(const Shape& shape, double mean, double stddev, Dtype dtype, Device device) {
  const FunctionScope scope("normal");
  require_floating("normal", dtype);
  if (!(stddev >= 0)) fail<ValueError>("normal", "the deviation {} is not 0 or more", stddev);
  return draw(primitive::Distribution::normal, shape, mean, stddev, dtype, device);
}

Array randint(const Shape& shape, std::int64_t low, std::int64_t high, Dtype dtype, Device device) {
  const FunctionScope scope("randint");
  require_integer("randint", "the results", dtype);
  if (low >= high) fail<ValueError>("randint", "the range [{}, {}) is empty", low, high);
  visit_dtype(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (!std::in_range<T>(low) || !std::in_range<T>(high - 1)) {
        fail<ValueError>("randint", "{} cannot hold the range [{}, {})", dtype, low, high);
      }
    }
  });
  return draw(primitive::Distribution::integers, shape, low, high, dtype, device);
}

Array permutation(std::int64_t count, Device device) {
  const FunctionScope scope("permutation");
  if (count < 0) fail<ValueError>("permutation", "the count {} is negative", count);
  return argsort(randint({count}, 0, std::numeric_limits<std::int64_t>::max(), int64, device));
}

}  // namespace catena
