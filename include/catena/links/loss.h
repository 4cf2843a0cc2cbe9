#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "catena/functions/sampled_loss.h"
#include "catena/functions/sequence_loss.h"
#include "catena/links/link.h"

// Losses that have parameters.
// NOLINTBEGIN(readability-identifier-naming): W and initialW are Chainer's names
namespace catena {

/// A binary tree whose leaves are word ids: `WordTree{{0, 1}, {2, {3, 4}}}`.
class WordTree {
 public:
  /// A leaf. A negative id throws ValueError.
  WordTree(std::int64_t word);
  WordTree(WordTree left, const WordTree& right);

  /// Each node before its left and then its right subtree, with -1 for one that is no leaf.
  const std::vector<std::int64_t>& preorder() const { return preorder_; }

 private:
  std::vector<std::int64_t> preorder_;
};

struct BinaryHierarchicalSoftmaxOptions {
  Initializer initialW = initializers::Uniform(1);
};

/// A softmax over words as a product of binary choices down a tree, which takes time in proportion
/// to the tree's depth.
class BinaryHierarchicalSoftmax : public Link {
 public:
  /// A word that is in the tree twice throws ValueError.
  BinaryHierarchicalSoftmax(std::int64_t in_size, const WordTree& tree,
                            const BinaryHierarchicalSoftmaxOptions& options = {});

  /// The tree with the shortest paths on average, where word i occurs `word_counts[i]` times.
  /// Throws ValueError for no words, or for a negative count.
  static WordTree create_huffman_tree(const std::vector<std::int64_t>& word_counts);

  /// The sum of the negative log-likelihoods of the words t (batch,) for x (batch, in). An id that
  /// is negative or above the tree's largest throws IndexError. One that the tree skips adds 0.
  Variable operator()(const Variable& x, const Variable& t) const;

  /// (inner nodes, in), in preorder.
  Parameter& W;

 private:
  struct Paths;
  std::shared_ptr<const Paths> paths_;
};

struct NegativeSamplingOptions {
  /// A word is drawn in proportion to this power of its count.
  double power = 0.75;
  Initializer initialW = 0;
};

/// The function `negative_sampling` with its weights, for words that occur `counts` times.
class NegativeSampling : public Link {
 public:
  NegativeSampling(std::int64_t in_size, const std::vector<std::int64_t>& counts,
                   std::int64_t sample_size, const NegativeSamplingOptions& options = {});

  Variable operator()(const Variable& x, const Variable& t,
                      const NegativeSamplingFunctionOptions& options = {}) const;

  /// What draws the negative words.
  const WalkerAlias& sampler() const { return sampler_; }

  /// (words, in).
  Parameter& W;

 private:
  WalkerAlias sampler_;
  std::int64_t sample_size_;
};

struct BlackOutOptions {
  Initializer initialW = initializers::LeCunNormal();
};

/// The function `black_out` with its weights. It draws words in proportion to `counts`.
class BlackOut : public Link {
 public:
  BlackOut(std::int64_t in_size, const std::vector<std::int64_t>& counts, std::int64_t sample_size,
           const BlackOutOptions& options = {});

  Variable operator()(const Variable& x, const Variable& t,
                      const BlackOutFunctionOptions& options = {}) const;

  /// What draws the negative words.
  const WalkerAlias& sampler() const { return sampler_; }

  /// (words, in).
  Parameter& W;

 private:
  WalkerAlias sampler_;
  std::int64_t sample_size_;
};

struct CRF1dOptions {
  Initializer initial_cost = 0;
};

struct CRF1dCallOptions {
  Reduce reduce = Reduce::mean;
  /// Take a (length, labels) variable for each sequence in place of one for each step. Sequences
  /// may then come in any order, which the results keep, but none may be empty.
  bool transpose = false;
};

struct CRF1dArgmaxOptions {
  /// As in CRF1dCallOptions.
  bool transpose = false;
};

/// The functions `crf1d` and `argmax_crf1d` with the scores of their transitions.
class CRF1d : public Link {
 public:
  explicit CRF1d(std::int64_t n_label, const CRF1dOptions& options = {});

  Variable operator()(const Variables& xs, const Variables& ys,
                      const CRF1dCallOptions& options = {}) const;
  /// The sequences of labels with the highest scores.
  BestPath argmax(const Variables& xs, const CRF1dArgmaxOptions& options = {}) const;

  /// (labels, labels).
  Parameter& cost;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
