// Each workload must compute what its peers compute. The values are those of
// benchmarks/peers/README.md, and for the kernels those that torch_peer.py prints.

#include <catena/core/config.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <string_view>

#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr double kTolerance = 1e-3;
// For the workloads whose losses move little.
constexpr double kFineTolerance = 1e-5;

void expect_checks(std::string_view name, std::initializer_list<double> checks, double tolerance) {
  for (const bool is_static : {false, true}) {
    if (is_static && !find_workload(name).has_plan) continue;
    const Cases cases = find_workload(name).make({.is_static = is_static});
    ASSERT_EQ(cases.size(), 1U);
    for (const double expected : checks) {
      EXPECT_NEAR(check_value(cases[0].step()), expected, tolerance * expected)
          << "static: " << is_static;
    }
    if (!is_static) continue;
    const ct::StaticGraphStatistics plan = cases[0].graph->statistics();
    EXPECT_EQ(plan.recordings, 1);
    EXPECT_LE(plan.arena_bytes, plan.eager_bytes);
  }
}

TEST(Workloads, Ops) { expect_checks("ops", {0.0083537, 0.0083537, 0.0083537}, kTolerance); }

TEST(Workloads, DncSmall) {
  expect_checks("dnc_small", {0.693478, 0.692870, 0.692444}, kFineTolerance);
}

TEST(Workloads, Tree) { expect_checks("tree", {1.57152, 1.58386, 1.61328}, kFineTolerance); }

TEST(Workloads, Pinn) { expect_checks("pinn", {0.457026, 0.451284, 0.445516}, kTolerance); }

TEST(HugeWorkloads, Mlp) { expect_checks("mlp", {2.30813, 2.26817, 2.22978}, kTolerance); }

TEST(HugeWorkloads, Dnc) { expect_checks("dnc", {0.693190, 0.693099, 0.693034}, kFineTolerance); }

TEST(HugeWorkloads, DncLink) {
  expect_checks("dnc_link", {0.693190, 0.693099, 0.693034}, kFineTolerance);
}

TEST(HugeWorkloads, Lstm) { expect_checks("lstm", {9.21002, 9.20731, 9.20459}, kFineTolerance); }

TEST(HugeWorkloads, Resnet18) {
  const auto on_cpu = ct::using_device("cpu");  // a GPU gets a larger batch
  expect_checks("resnet18", {2.48536, 1.33568, 0.5905}, kTolerance);
}

TEST(HugeWorkloads, Gpt) {
  const auto on_cpu = ct::using_device("cpu");  // a GPU gets a larger model
  expect_checks("gpt", {5.56302, 5.45082, 5.36772}, kTolerance);
}

TEST(HugeWorkloads, Kernels) {
  const std::map<std::string, double> checks{
      {"/add", 1.00048},         {"/broadcast_mul", 0.24461}, {"/pow", 1.00014},
      {"/exp", 1.1755},          {"/tanh", 0.433706},         {"/sigmoid", 0.500066},
      {"/log_softmax", 7.78595}, {"/sum_first", 20.9056},     {"/sum_last", 20.8823},
      {"/prod_first", 0.947972}, {"/prod_last", 1.02645},     {"/max_first", 0.999027},
      {"/max_last", 0.999038},   {"/argmax_first", 1006.94},  {"/argmax_last", 1021.8},
      {"/matmul_1024", 8.50363}, {"/matmul_64", 2.12154}};
  const Cases cases = kernels({});
  ASSERT_EQ(cases.size(), checks.size());
  for (const Case& kernel : cases) {
    const double expected = checks.at(kernel.suffix);
    EXPECT_NEAR(check_value(kernel.step()), expected, kFineTolerance * expected) << kernel.suffix;
  }
}

TEST(Workloads, ScaleMultipliesTheWork) { EXPECT_EQ(ops({.scale = 3})[0].operations, 3000); }

TEST(Workloads, RefusesAnUnknownName) { EXPECT_THROW(find_workload("opz"), std::invalid_argument); }

}  // namespace
}  // namespace bench
