// A binary Tree-LSTM with batch 1: a different graph at every step.

#include <catena/catena.h>

#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr std::uint64_t kTreeStream = 2000;
constexpr int kTrees = 256;

/// Leaves are the nodes 0 to n - 1. Merge j joins two earlier nodes into node n + j.
struct Tree {
  ct::Variable label;
  ct::Variable tokens;
  std::vector<std::pair<int, int>> merges;
};

Tree random_tree(int index) {
  Stream stream(kTreeStream + index);
  const int leaves = static_cast<int>(15 + stream.below(11));
  Tree tree{
      .label = stream.integers({1}, 5), .tokens = stream.integers({leaves}, 100), .merges = {}};
  std::vector<int> roots(leaves);
  std::iota(roots.begin(), roots.end(), 0);
  for (int node = leaves; roots.size() > 1; ++node) {
    const auto left = roots.begin() + stream.below(std::ssize(roots) - 1);
    tree.merges.emplace_back(left[0], left[1]);
    *left = node;
    roots.erase(left + 1);
  }
  return tree;
}

struct TreeLSTM : ct::Link {
  Weights weights;
  ct::EmbedID& embed = add("embed", ct::EmbedID(100, 64, {.initialW = weights.uniform(1)}));
  ct::Linear& leaf = add("leaf", weights.linear(64, 128));
  ct::Linear& node = add("node", weights.linear(128, 320));
  ct::Linear& out = add("out", weights.linear(64, 5));

  ct::Variable operator()(const Tree& tree) const {
    static const auto join = ct::fuse("join", [](auto input, auto forget_left, auto forget_right,
                                                 auto output, auto update, auto left, auto right) {
      const auto c = sigmoid(input) * tanh(update) + sigmoid(forget_left) * left +
                     sigmoid(forget_right) * right;
      return std::array{c, sigmoid(output) * tanh(c)};
    });

    const std::int64_t leaves = tree.tokens.size();
    const ct::Variables halves = split_axis(leaf(embed(tree.tokens)), 2, 1);
    ct::Variables cs = split_axis(halves[0], leaves, 0);
    ct::Variables hs = split_axis(sigmoid(halves[1]) * tanh(halves[0]), leaves, 0);
    for (const auto& [left, right] : tree.merges) {
      const ct::Variables z = split_axis(node(ct::concat({hs[left], hs[right]})), 5, 1);
      auto [c, h] = join(z[0], z[1], z[2], z[3], z[4], cs[left], cs[right]);
      cs.push_back(std::move(c));
      hs.push_back(std::move(h));
    }
    return out(hs.back());
  }
};

class TreeTraining {
 public:
  TreeTraining() {
    for (int index = 0; index < kTrees; ++index) trees_.push_back(random_tree(index));
  }

  ct::Variable step() {
    const Tree& tree = trees_[sgd_.t() % kTrees];
    return sgd_.minimize(softmax_cross_entropy(net_(tree), tree.label));
  }

 private:
  TreeLSTM net_;
  ct::SGD sgd_{net_, {.lr = 0.01}};
  std::vector<Tree> trees_;
};

}  // namespace

Cases tree(const Settings& /*settings*/) {
  const auto training = std::make_shared<TreeTraining>();
  return {{.step = [training] { return training->step().array(); }, .min_steps = 32}};
}

}  // namespace bench
