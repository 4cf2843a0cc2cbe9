#pragma once

#include <cstdlib>
#include <functional>

#include "catena/catena.h"
#include "support/functions.h"
#include "support/property.h"

namespace catena::test {

inline const Device kGpu = "cuda";

inline bool is_simulated() { return device_name(kGpu).starts_with("simulated"); }

/// New arrays are on the CPU. Without a GPU the test is skipped, unless one was asked for.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda_device_count() == 0 && std::getenv("CATENA_TEST_DEVICE") == nullptr) GTEST_SKIP();
    synchronize(kGpu);
  }

 private:
  ConfigScope<Device> on_cpu_ = using_device(Device());
};

using Given = const Arrays&;

/// Whether the GPU gives the CPU's results for inputs of the same strides, from the same random
/// numbers. The error is relative to each element, or to 1.
inline Verdict agrees(const std::function<Arrays(Given)>& function, const Arrays& inputs,
                      double error = 0) {
  Arrays moved;
  std::string given;
  for (const Array& input : inputs) {
    moved.push_back(relocated(input, kGpu));
    given += "; " + describe(input);
  }
  seed(7);
  const Arrays want = function(inputs);
  const auto there = using_device(kGpu);
  seed(7);
  const Arrays got = function(moved);
  for (std::size_t i = 0; i < want.size(); ++i) {
    Verdict verdict = is_like(got[i], want[i].shape(), want[i].dtype());
    if (verdict && got[i].device() != kGpu)
      verdict = testing::AssertionFailure() << "it left the GPU";
    if (verdict) verdict = matches(got[i], want[i], error, error);
    if (!verdict) return verdict << ", in result " << i << given;
  }
  return testing::AssertionSuccess();
}

/// The function's results, and then the gradients of its inputs.
inline std::function<Arrays(Given)> with_gradients(const CheckedFunction& function) {
  return [function](Given inputs) {
    const Variables xs = leaves_of(inputs);
    Variables ys = function(xs);
    for (const Variable& gradient : weighted_gradients(ys, xs, false)) ys.push_back(gradient);
    Arrays results;
    for (const Variable& each : ys) results.push_back(each.array());
    return results;
  };
}

/// Small whole numbers with many ties, whose sums are exact in any order.
inline Array whole(const Shape& shape, Dtype dtype = float32, unsigned salt = 0) {
  return spread(shape, 0, 5, float64, salt).astype(int8).astype(dtype);
}

}  // namespace catena::test
