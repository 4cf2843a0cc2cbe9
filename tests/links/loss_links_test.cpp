#include <cmath>

#include "catena/core/runtime.h"
#include "catena/links/dense.h"
#include "catena/links/loss.h"
#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

TEST(HierarchicalSoftmax, BuildsChainersHuffmanTreeAndIsADistribution) {
  const WordTree tree = BinaryHierarchicalSoftmax::create_huffman_tree({8, 2, 5, 2, 4, 0, 4});
  EXPECT_EQ(tree.preorder(), (WordTree{{6, 2}, {0, {{{5, 1}, 3}, 4}}}).preorder());
  const BinaryHierarchicalSoftmax link(3, tree);
  const Array x = spread({1, 3}, -2, 2, float32);
  double total = 0;
  for (int word = 0; word < 7; ++word) total += std::exp(-link(x, array({word})).item());
  EXPECT_NEAR(total, 1, 1e-5);
  EXPECT_TRUE(holds(BinaryHierarchicalSoftmax(3, 0)(x, array({0})), {0}));
  for (const int word : {-1, 7}) {
    EXPECT_REFUSED((link(x, array({word})), synchronize()), IndexError,
                   "BinaryHierarchicalSoftmax");
  }
  EXPECT_REFUSED(BinaryHierarchicalSoftmax(3, {1, {0, 1}}), ValueError, "BinaryHierarchicalSoftmax",
                 "twice");
  EXPECT_REFUSED(BinaryHierarchicalSoftmax::create_huffman_tree({}), ValueError);
}

TEST(WordLossLinks, DrawByTheirCounts) {
  seed(1);
  EXPECT_TRUE(holds(mean(NegativeSampling(1, {1, 16}, 1).sampler()({20000})), {8.0 / 9}, 0.01));
  EXPECT_TRUE(holds(mean(BlackOut(1, {1, 3}, 1).sampler()({20000})), {0.75}, 0.02));
  EXPECT_REFUSED(BlackOut(1, {1, -3}, 1), ValueError, "BlackOut", "-3");
}

TEST(WordLossLinks, FollowTheirLinkToADeviceAndIntoAPlan) {
  const Device device = config().device;
  const Array x = spread({2, 3}, -2, 2, float32);
  const Array t = array({2, 0});
  const auto on_host = using_device("cpu");
  Link all;
  const auto& tree = all.add("tree", BinaryHierarchicalSoftmax(3, {0, {1, 2}}));
  const auto& negative =
      all.add("negative", NegativeSampling(3, {1, 2, 3}, 4, {1, spread({3, 3})}));
  const auto& black = all.add("black", BlackOut(3, {3, 2, 1}, 4));
  all.to(device);
  const auto gradient = [&](const Array& input) {
    const Variable leaf = variable(input);
    return grad(tree(leaf, t) + negative(leaf, t) + black(leaf, t), leaf).array();
  };
  const auto step = static_graph(gradient);
  seed(2);
  const Arrays got{step(x), step(x)};
  seed(2);
  for (const Array& each : got) EXPECT_TRUE(matches(each, gradient(x), 1e-5, 1e-5));
}

TEST(CrfLink, TakesWholeSequencesInAnyOrder) {
  const CRF1d link(3, {spread({3, 3})});
  const Array scores = spread({6, 3}, -2, 2, float32);
  const Variables xs = split_axis(scores, {1, 4}, 0);
  const Variables ys = split_axis(array({2, 0, 1, 1, 0, 2}), {1, 4}, 0);
  const Variable losses = link(xs, ys, {Reduce::no, true});
  const BestPath best = link.argmax(xs, {.transpose = true});
  for (std::size_t index = 0; index < xs.size(); ++index) {
    const Variables steps = separate(expand_dims(xs[index], 1));
    EXPECT_TRUE(matches(losses[index], link(steps, separate(expand_dims(ys[index], 1))), 1e-5));
    const BestPath alone = link.argmax(steps);
    EXPECT_TRUE(matches(best.score[index], alone.score[0], 1e-6));
    EXPECT_TRUE(same_bits(best.path[index], concat(alone.path, 0)));
  }
  EXPECT_REFUSED(link(xs, {ys[1], ys[0], ys[2]}, {.transpose = true}), ShapeError, "CRF1d");
}

TEST(DenseLinks, TakeTheirOptions) {
  const Array x = constant({1, 2}, {-2, 4});
  const Highway highway(2, {.bias = false,
                            .activate = [](const Variable& v) { return -v; },
                            .init_Wh = 1,
                            .init_Wt = 0});
  EXPECT_TRUE(holds(highway(x), {-2, 1}));
  const SimplifiedDropconnect lazy(3, {.bias = false, .initialW = 1});
  EXPECT_REFUSED(lazy(x[0]), ShapeError, "SimplifiedDropconnect");
  EXPECT_TRUE(holds(lazy(x, {.train = false}), {2, 2, 2}));
}

}  // namespace
}  // namespace catena::test
