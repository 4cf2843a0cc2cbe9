// On whose behalf each launch is made.

#include <gmock/gmock.h>

#include <set>
#include <string>

#include "catena/autograd/function_node.h"
#include "catena/functions/convolution.h"
#include "catena/functions/fuse.h"
#include "catena/functions/pooling.h"
#include "functions/catalogue.h"
#include "kernels/profile.h"
#include "support/work.h"

namespace catena::test {
namespace {

using Names = std::set<std::string>;

class Origins final : public Observer {
 public:
  Names forward;
  Names backward;

 private:
  void observe(const Launch& /*work*/) override {
    const auto [function, is_backward] = current_origin();
    (is_backward ? backward : forward).insert(function != nullptr ? function : "");
  }
};

/// Whether the call, its gradient and the gradient of that launch under this name alone.
void expect_named(const std::string& name, const std::function<Variable(const Variable&)>& call,
                  const Shape& shape = {2, 4}) {
  SCOPED_TRACE(name);
  const Variable x = variable(uniform(shape, 0.5, 1));
  Origins seen;
  const Variable y = call(x);
  EXPECT_THAT(seen.forward, testing::IsSubsetOf({name}));
  grad(y, x);
  if (y.requires_grad()) grad(grad(y, x, {.create_graph = true}), x);
  seen.backward.erase("grad");
  EXPECT_THAT(seen.backward, testing::IsSubsetOf({name}));
  EXPECT_FALSE(seen.forward.empty() && seen.backward.empty());
  EXPECT_EQ(current_origin().function, nullptr);
}

class EveryOrigin : public testing::TestWithParam<Entry> {};

TEST_P(EveryOrigin, IsAPublicFunctionAtEachOrder) {
  for (const bool fast_paths : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, fast_paths);
    const Variables xs = leaves_of(GetParam().inputs(float32));
    Origins seen;
    const Variables ys = GetParam().function(xs);
    weighted_gradients(ys, xs, false);
    weighted_gradients(weighted_gradients(ys, xs, true), xs, false);
    for (const Names& names : {seen.forward, seen.backward}) {
      EXPECT_THAT(names, testing::Each(testing::Not(testing::IsEmpty())));
      EXPECT_THAT(names, testing::Each(testing::Not(testing::EndsWith("_grad"))));
    }
    // No gradient is charged to a routine that a backward rule happens to use.
    for (const char* routine : {"copy", "astype", "assign", "fill", "zeros", "full"}) {
      EXPECT_FALSE(seen.backward.contains(routine)) << routine;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Catalogue, EveryOrigin, testing::ValuesIn(catalogue()),
                         testing::PrintToStringParamName());

TEST(Origin, IsTheOutermostFunction) {
  using In = const Variable&;
  const Array labels = array({1, 3});
  const Array w = ones({3, 4});
  const Array cell = ones({2, 1});
  const Array filters = ones({2, 2, 3, 3});
  const Array gamma = ones({4});
  const Array wide = ones({4}, float64);
  const Shape images{1, 2, 4, 4};
  expect_named("tanh", [](In x) { return tanh(x); });
  expect_named("multiply", [&](In x) { return x * wide; });
  expect_named("leaky_relu", [](In x) { return leaky_relu(x, 0); });
  expect_named("linear", [&](In x) { return linear(x, w); }, {2, 2, 2});
  expect_named("softmax", [](In x) { return softmax(x, 0); });
  expect_named("softmax_cross_entropy", [&](In x) { return softmax_cross_entropy(x, labels); });
  expect_named("mean_squared_error", [](In x) { return mean_squared_error(x, x); });
  expect_named("accuracy", [&](In x) { return accuracy(x, labels); });
  expect_named("lstm", [&](In x) { return lstm(cell, x).h; });
  expect_named("dropout", [](In x) { return dropout(x); });
  expect_named("prod", [](In x) { return prod(x); });
  expect_named("cumprod", [](In x) { return cumprod(x, 1); });
  expect_named("cast", [](In x) { return cast(x, float64); });
  expect_named("get_item", [](In x) { return x[1]; });
  expect_named("split_axis", [](In x) { return split_axis(x, 2, 1)[0]; });
  expect_named("batch_normalization", [&](In x) { return batch_normalization(x, gamma, gamma); });
  expect_named(
      "convolution_2d", [&](In x) { return convolution_2d(x, filters); }, images);
  expect_named(
      "max_pooling_2d", [](In x) { return max_pooling_2d(x, 2); }, images);
  expect_named(
      "average_pooling_2d", [](In x) { return average_pooling_2d(x, 2); }, images);
  expect_named("swish", fuse("swish", [](auto x) { return x * sigmoid(x); }));
}

TEST(Origin, CoversTheCastsOfMixedPrecision) {
  const Variable w = variable(ones({3, 4}));
  const auto mode = mixed_precision();
  expect_named("linear", [&](const Variable& x) { return linear(x, w); });
}

TEST(Origin, NamesArrayRoutines) {
  const Array x = uniform({2, 3});
  const Array ids = array({1, 0});
  const std::vector<std::pair<std::string, std::function<void()>>> routines{
      {"copy", [&] { x.copy(); }},
      {"astype", [&] { x.astype(int32); }},
      {"reshape", [&] { x.T().reshape({6}); }},
      {"uniform", [] { uniform({2}); }},
      {"permutation", [] { permutation(3); }},
      {"argsort", [&] { argsort(x, 0); }},
      {"sort", [&] { sort(x, 0); }},
      {"zeros", [] { zeros({2}); }},
      {"arange", [] { arange(3); }},
      {"add", [&] { x += x.T().T(); }},
      {"any", [&] { any(x); }},
      {"get_item", [&] { x[ids]; }},
      {"set_item", [&] { x.set_item({ids}, 1); }},
      {"to_vector", [&] { x.to_vector<double>(); }},
      {"matmul", [&] { matmul(x, x.T()); }}};
  for (const auto& [name, call] : routines) {
    Origins seen;
    call();
    EXPECT_EQ(seen.forward, Names{name});
  }
}

TEST(Origin, OfADeferredProductIsTheFunctionThatLeftIt) {
  const Variable w = tanh(variable(ones({64, 64})));
  const Variable y = linear(ones({1, 64}), w);
  Origins seen;
  grad(y, w);
  EXPECT_EQ(seen.backward, (Names{"grad", "linear"}));
}

struct Twice : FunctionNode {
  Arrays forward(const Arrays& in) override { return {in[0] + in[0]}; }
  Variables backward(const Variables& gy) override { return {2 * gy[0]}; }
};

TEST(Origin, OfAFunctionNodeIsItsLabel) {
  expect_named("Twice", [](const Variable& x) { return apply_function(Twice(), {x})[0]; });

  const Variable x = leaf({1});
  const Variable unwatched = apply_function(Twice(), {x})[0];
  Origins seen;
  unwatched.backward();
  EXPECT_EQ(seen.backward, (Names{"Twice", "backward"}));
}

TEST(Origin, IsRestoredAfterAnError) {
  EXPECT_REFUSED(linear(leaf({1, 2}, {1, 2}), leaf({1, 3}, {1, 2, 3})), ShapeError, "linear");
  EXPECT_EQ(current_origin().function, nullptr);
}

}  // namespace
}  // namespace catena::test
