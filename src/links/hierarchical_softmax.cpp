#include <algorithm>
#include <functional>
#include <queue>

#include "autograd/record.h"
#include "catena/functions/reduction.h"
#include "catena/links/loss.h"
#include "functions/loss/constant_table.h"
#include "functions/loss/labels.h"
#include "functions/loss/operands.h"
#include "functions/loss/word_scores.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr const char* kHierarchyName = "BinaryHierarchicalSoftmax";
constexpr std::int64_t kInnerNode = -1;

/// The turns from the root to a leaf: at inner node n, `n + 1` goes left and `-(n + 1)` right.
using TreePath = std::vector<std::int32_t>;

void for_each_word(const WordTree& tree,
                   const std::function<void(std::int64_t, const TreePath&)>& visit) {
  TreePath path;
  std::int32_t inner_nodes = 0;
  for (const std::int64_t node : tree.preorder()) {
    if (node == kInnerNode) {
      path.push_back(++inner_nodes);
      continue;
    }
    visit(node, path);
    while (!path.empty() && path.back() < 0) path.pop_back();
    if (!path.empty()) path.back() = -path.back();
  }
}

}  // namespace

WordTree::WordTree(std::int64_t word) : preorder_{word} {
  if (word < 0 || word > INT32_MAX) fail<ValueError>("WordTree", "{} is no id of a word", word);
}

WordTree::WordTree(WordTree left, const WordTree& right) : preorder_(std::move(left.preorder_)) {
  preorder_.insert(preorder_.begin(), kInnerNode);
  preorder_.insert(preorder_.end(), right.preorder_.begin(), right.preorder_.end());
}

/// A row for each word: its TreePath, and then zeros.
struct BinaryHierarchicalSoftmax::Paths : ConstantTable {
  using ConstantTable::ConstantTable;
};

BinaryHierarchicalSoftmax::BinaryHierarchicalSoftmax(
    std::int64_t in_size, const WordTree& tree, const BinaryHierarchicalSoftmaxOptions& options)
    : W(add("W", Parameter(options.initialW, {std::ssize(tree.preorder()) / 2,
                                              checked_size(kHierarchyName, "in_size", in_size)}))) {
  std::int64_t words = 0;
  std::int64_t depth = 0;
  for_each_word(tree, [&](std::int64_t word, const TreePath& path) {
    words = std::max(words, word + 1);
    depth = std::max(depth, std::ssize(path));
  });
  std::vector<std::int32_t> turns(words * depth);
  for_each_word(tree, [&](std::int64_t word, const TreePath& path) {
    const auto row = turns.begin() + word * depth;
    if (depth > 0 && *row != 0) {
      fail<ValueError>(kHierarchyName, "the word {} is in the tree twice", word);
    }
    std::ranges::copy(path, row);
  });
  paths_ = std::make_shared<const Paths>(turns, Shape{words, depth});
}

WordTree BinaryHierarchicalSoftmax::create_huffman_tree(
    const std::vector<std::int64_t>& word_counts) {
  if (word_counts.empty()) fail<ValueError>("create_huffman_tree", "there are no words");
  // A tree is kept, and breaks ties, under its least word.
  using Entry = std::pair<double, std::int64_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> rarest;
  std::vector<WordTree> trees;
  for (std::int64_t word = 0; word < std::ssize(word_counts); ++word) {
    rarest.emplace(checked_size("create_huffman_tree", "a count", word_counts[word]), word);
    trees.emplace_back(word);
  }
  while (rarest.size() > 1) {
    const auto [left_count, left] = rarest.top();
    rarest.pop();
    const auto [right_count, right] = rarest.top();
    rarest.pop();
    trees[std::min(left, right)] = WordTree(std::move(trees[left]), std::exchange(trees[right], 0));
    rarest.emplace(left_count + right_count, std::min(left, right));
  }
  return std::move(trees[0]);
}

Variable BinaryHierarchicalSoftmax::operator()(const Variable& x, const Variable& t) const {
  const Composite name(kHierarchyName);
  if (!paths_) fail<ValueError>(kHierarchyName, "it was moved from");
  check_word_operands(kHierarchyName, x, t, W);
  const Array turns = look_up(kHierarchyName, paths_->on(x.device()), t.array());
  const Array nodes = maximum(abs(turns) - 1, 0);
  return as_result_of(
      x, sum(logistic_word_losses(kHierarchyName, x, W, nodes, turns > 0, turns != 0)));
}

}  // namespace catena
