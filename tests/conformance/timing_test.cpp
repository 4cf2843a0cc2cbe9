#include "conformance/runner/timing.h"

#include <gtest/gtest.h>

namespace conformance {
namespace {

TEST(TimeFunction, GivesBothTimesAndTheChecksOfWhatItRan) {
  const Json answer = time_function(Json::parse(R"({
      "name": "square", "args": [{"input": 0}], "budget": 0,
      "inputs": [{"dtype": "float32", "shape": [3], "data": [1, 2, 3]}],
      "noise": {"dtype": "float32", "shape": [2], "data": [1, -1]}})"));
  EXPECT_GT(answer.at("forward").get<double>(), 0);
  EXPECT_GT(answer.at("both"), answer.at("forward"));
  // The output is (1, 4, 9), and the gradient (2, -4, 6).
  EXPECT_EQ(answer.at("check"), Json::parse("[[98, 6], [56, 12]]"));
}

}  // namespace
}  // namespace conformance
