#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using LinkHooks = ScratchTest;

Linear known_linear() {
  return Linear(3, 2, {.initialW = constant({2, 3}, {1, 2, -1, 0.5, -3, 2})});
}

/// The output, and the first row of the weight's gradient.
Variable probe_of(const Hooked<Linear>& link) {
  for (const auto& [name, u] : link.namedpersistents()) u->assign(constant({0.6, 0.8}, float64));
  const Variable y = link(constant({1, 3}, {1, -2, 0.5}, float64));
  sum(y * y).backward();
  return concat({y[0], link->W.grad()[0]}, 0);
}

TEST_F(LinkHooks, GiveChainersValues) {
  const auto wide = using_config(&Config::dtype, float64);
  const Hooked plain(known_linear(), SpectralNormalization());
  EXPECT_TRUE(holds(
      probe_of(plain),
      {-0.990295819809, 2.122062471019, 0.052184503775, 0.385692108946, 0.332380449698}, 1e-10));
  EXPECT_TRUE(holds(*plain.namedpersistents()[0].value, {-0.366124205273, 0.930565688402}, 1e-10));
  const Hooked scaled(
      known_linear(),
      SpectralNormalization({.n_power_iteration = 2, .use_gamma = true, .factor = 3}));
  EXPECT_TRUE(
      holds(probe_of(scaled),
            {-10.512359645915, 22.526484955533, -59.538172974649, -2.005216339579, 49.51712001147},
            1e-10));
  EXPECT_TRUE(holds(
      probe_of(Hooked(known_linear(), WeightStandardization())),
      {-2.538973637194, 3.540225881416, -5.670875991564, 3.780611621572, 1.890264369992}, 1e-10));
}

TEST_F(LinkHooks, ServeALazyLinkAndSaveUnderChainersKeys) {
  const auto make = [] {
    return Hooked(Convolution2D(3, 2), WeightStandardization(),
                  SpectralNormalization({.use_gamma = true}), LinkTimerHook());
  };
  const auto testing = using_config(&Config::train, false);
  auto first = make();
  const Array x = normal({1, 2, 3, 3});
  const Variable y = first(x);
  EXPECT_TRUE(same_bits(first(x), y));
  EXPECT_REFUSED(first(ones({1, 5, 3, 3})), ShapeError);
  EXPECT_FALSE(first->W.creator().defined());
  EXPECT_EQ(first.hook<LinkTimerHook>()->calls(), 3);

  save(path(), first);
  std::string keys;
  for (const auto& [key, value] : load_npz(path())) keys += key + " ";
  EXPECT_EQ(keys, "W W_u b gamma ");
  auto second = make();
  load(path(), second);
  EXPECT_TRUE(same_bits(second(x), y));

  second.delete_hook(*second.hook<SpectralNormalization>());
  EXPECT_EQ(second.namedparams().size() + second.namedpersistents().size(), 2U);
  EXPECT_REFUSED(second.add_hook(SpectralNormalization({.weight_name = "V"})), ValueError,
                 "add_hook");
}

TEST_F(LinkHooks, SpectralNormalizationTrainsAlikeInAPlanAndUnderForget) {
  const auto trained = [](bool is_static, bool forgets) {
    seed(1);
    const Sequential model{Hooked(known_linear(), SpectralNormalization()), tanh};
    SGD sgd(model, {.lr = 0.5});
    const auto step = [&](const Variable& x) {
      return sgd.minimize(sum(forgets ? forget(std::ref(model), x) : model(x)));
    };
    const auto replayed = static_graph(step);
    for (int t = 0; t < 4; ++t) is_static ? replayed(ones({1, 3})) : step(ones({1, 3}));
    return model.params()[0].detach();
  };
  EXPECT_TRUE(matches(trained(true, false), trained(false, false), 1e-5));
  EXPECT_TRUE(matches(trained(false, true), trained(false, false), 1e-5));
}

TEST_F(LinkHooks, SpectralNormalizationKnowsADeconvolutionsOutputs) {
  const Hooked link(Deconvolution2D(2, 5, 3), SpectralNormalization());
  EXPECT_EQ(link.namedpersistents()[0].value->shape(), Shape({5}));
}

TEST_F(LinkHooks, SpectralNormalizationTakesWeightsOfAnyScale) {
  for (const auto& [dtype, scale] : {std::pair(float16, 6e4), {float32, 1e30}, {float64, 1e200}}) {
    const Hooked link(ParameterLink(zeros({2, 2}, dtype)), SpectralNormalization());
    EXPECT_TRUE(holds(link(), {0, 0, 0, 0}));
    link->W.array().fill(scale);
    EXPECT_TRUE(holds(link(), {0.5, 0.5, 0.5, 0.5}, 1e-3));
  }
}

}  // namespace
}  // namespace catena::test
