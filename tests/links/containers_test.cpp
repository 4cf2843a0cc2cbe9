#include <string>

#include "catena/catena.h"
#include "support/functions.h"

namespace catena::test {
namespace {

/// Each link's name, and its number of outputs if it is a Linear.
std::string outline_of(Link& model) {
  std::string text;
  for (const auto& [name, link] : model.namedlinks()) {
    const auto* linear = dynamic_cast<Linear*>(link);
    text.append(name).append(linear != nullptr ? "=" + std::to_string(linear->b.size()) : "") +=
        ' ';
  }
  return text;
}

TEST(ChainList, NumbersItsLinksInOrder) {
  static_assert(std::forward_iterator<ChainList<Linear>::Iterator>);
  ChainList<Linear> first(Linear(2), Linear(3));
  first.add_link(Linear(4));
  ChainList<Linear> list = std::move(first);
  Variable h = ones({5, 1});
  for (const Linear& layer : list) h = layer(h);
  EXPECT_EQ(h.shape(), Shape({5, 4}));
  EXPECT_EQ(outline_of(list), "/ /0=2 /1=3 /2=4 ");
  EXPECT_EQ(&list[-1], &list[2]);
  EXPECT_REFUSED(list[3], IndexError, "ChainList", "3");

  ChainList<> mixed(2, [] { return Sequential{Linear(1)}; });
  mixed.add_link(std::move(list));
  EXPECT_EQ(outline_of(mixed), "/ /0 /0/0=1 /1 /1/0=1 /2 /2/0=2 /2/1=3 /2/2=4 ");
  EXPECT_EQ(mixed.children(), std::vector<Link*>({&mixed[0], &mixed[1], &mixed[2]}));
}

TEST(Sequential, IsEditedAsAList) {
  Sequential model{Linear(1), relu, Linear(2), relu};
  model.insert(0, Linear(3));
  model.insert(-1, Linear(4));
  EXPECT_EQ(outline_of(model), "/ /0=3 /1=4 /2=1 /3=2 ");  // as Chainer numbers them
  EXPECT_EQ(model(ones({2, 2})).shape(), Shape({2, 4}));
  EXPECT_EQ(model.count(relu), 2);
  EXPECT_EQ(model.index(relu), 2);
  EXPECT_EQ(model.index(*model[3].link()), 3);
  EXPECT_REFUSED(model.index(sigmoid), ValueError, "Sequential");
  EXPECT_REFUSED(model.insert(7, relu), IndexError, "insert", "7");

  const Sequential::Layer taken = model.pop(-2);
  EXPECT_EQ(taken.link<Linear>()->b.size(), 4);
  EXPECT_EQ(outline_of(model), "/ /0=3 /1=1 /2=2 ");
  model.remove_by_layer_type(relu);
  model.extend(model);
  EXPECT_EQ(model.count_by_layer_type<Linear>(), 6);
  EXPECT_EQ(model.links().size(), 4U);
  model.remove_by_layer_type<Linear>();
  EXPECT_EQ(outline_of(model), "/ ");
  EXPECT_REFUSED(model.pop(), IndexError, "pop");
}

TEST(Sequential, RepeatsAndFlattens) {
  for (const CopyMode mode : {CopyMode::init, CopyMode::copy, CopyMode::share}) {
    Sequential nested = Sequential::repeat(
        2,
        [] {
          return Sequential{Linear(2, 2), relu};
        },
        mode);
    const Sequential flat = nested.flatten();
    const Array x = ones({1, 2});
    EXPECT_TRUE(same_bits(flat(x), nested(x)));
    nested.clear();
    const Array& first = flat[0].link<Linear>()->W.array();
    const Array& second = flat[2].link<Linear>()->W.array();
    EXPECT_EQ(array_equal(first, second), mode != CopyMode::init);
    EXPECT_EQ(first.shares_storage(second), mode == CopyMode::share);
  }
}

TEST(Sequential, AnEditOutdatesAPlan) {
  Sequential model{relu};
  const auto step = static_graph([&](const Variable& x) { return model(x); });
  const Array x = array<float>({-1});
  for (int call = 0; call < 3; ++call) EXPECT_TRUE(holds(step(x), {0}));
  model.pop();
  model.append(square);
  EXPECT_TRUE(holds(step(x), {1}));
}

TEST(Link, AddsGradientsOnceForTiedParameters) {
  const auto tied = [] {
    Link link;
    link.add("b", link.add("a", Parameter(0, {2})));
    link.add("unused", Parameter(0, {}));
    return link;
  };
  Link total = tied();
  const Link part = tied();
  part.params()[0].set_grad(array<float>({1, 2}));
  for (int round = 0; round < 2; ++round) total.addgrads(part);
  EXPECT_TRUE(holds(total.params()[0].grad(), {2, 4}));
  EXPECT_TRUE(holds(part.params()[0].grad(), {1, 2}));
  EXPECT_FALSE(total.params()[1].grad().defined());
  EXPECT_REFUSED(total.addgrads(Linear(2)), ValueError, "addgrads");
  EXPECT_TRUE(total.update_enabled());
  total.disable_update();
  EXPECT_FALSE(total.update_enabled());
}

TEST(Link, CanCopyWithoutPersistentValues) {
  BatchNormalization target(1);
  target.copy_params(BatchNormalization(1, {.initial_gamma = 2, .initial_avg_mean = 3}),
                     {.copy_persistent = false});
  EXPECT_TRUE(holds(target.gamma, {2}));
  EXPECT_TRUE(holds(target.avg_mean, {0}));
}

TEST(Classifier, KeepsItsLastResultsUnderStaticGraphToo) {
  Classifier model(Linear(2, 2, {.initialW = initializers::Identity()}));
  EXPECT_EQ(model.namedparams()[0].name, "/predictor/W");
  SGD frozen(model, {.lr = 0});
  const auto step = static_graph(
      [&](const Variable& x, const Variable& t) { return frozen.minimize(model(x, t)); });
  for (int call = 0; call < 4; ++call) {
    const Array x = array<float>({{1, 0}, {2, 0}}) * (call + 1);
    const Variable loss = step(x, array<int>({0, call % 2}));
    EXPECT_TRUE(same_bits(model.loss(), loss));
    EXPECT_TRUE(matches(model.y(), Variable(x)));
    EXPECT_TRUE(holds(model.accuracy(), {call % 2 == 0 ? 1 : 0.5}));
  }
}

TEST(Initializer, OrthogonalOnesAreOrthogonalAndUnbiased) {
  using initializers::Orthogonal;
  for (const Shape& shape : {Shape{33, 33}, Shape{3, 2, 4}, Shape{7, 2}, Shape{1}}) {
    const Array w = Orthogonal(2)(shape, float64).reshape({shape[0], -1});
    const bool is_tall = w.shape()[0] > w.shape()[1];
    const Array gram = matmul(w, w, {.transa = is_tall, .transb = !is_tall});
    EXPECT_TRUE(matches(gram, Variable(4 * eye(gram.shape()[0], float64)), 0, 1e-13));
  }
  seed(1);
  double total = 0;
  for (int draw = 0; draw < 100; ++draw) total += Orthogonal(1)({}).item();
  EXPECT_NEAR(total, 0, 35);
  EXPECT_TRUE(is_like(Orthogonal()({0, 3}, float16), {0, 3}, float16));
  EXPECT_REFUSED(Orthogonal(1, OrthogonalMode::projection)({3, 2}), ShapeError, "Orthogonal");
  EXPECT_REFUSED(Orthogonal(1, OrthogonalMode::embedding)({2, 3}), ShapeError, "Orthogonal");
}

TEST(Initializer, FixedOnesHaveChainersValues) {
  using namespace initializers;  // NOLINT(google-build-using-namespace)
  EXPECT_TRUE(holds(Identity(3)({2, 2}), {3, 0, 0, 3}));
  EXPECT_TRUE(all(isnan(NaN()({2}))).item<bool>());
  EXPECT_TRUE(holds(UpsamplingDeconvFilter()({2, 1, 4}), {.25, .75, .75, .25, .25, .75, .75, .25}));
  EXPECT_TRUE(holds(UpsamplingDeconvFilter()({2, 2, 3}), {.5, 1, .5, 0, 0, 0, 0, 0, 0, .5, 1, .5}));
  EXPECT_TRUE(holds(DownsamplingConvFilter()({1, 1, 3, 3}) * 16, {1, 2, 1, 2, 4, 2, 1, 2, 1}));
  EXPECT_NEAR(mean(square(HeNormal(1, FanOption::fan_out)({1000, 10}))).item(), 2e-3, 1e-4);
  EXPECT_REFUSED(Identity()({2, 3}), ShapeError, "Identity");
  EXPECT_REFUSED(DownsamplingConvFilter()({2, 2, 3, 4}), ShapeError, "DownsamplingConvFilter");
}

}  // namespace
}  // namespace catena::test
