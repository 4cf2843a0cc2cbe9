#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "catena/core/config.h"
#include "catena/functions/loss.h"

// Losses over a large vocabulary that score only a few words. The score of word k for a row of
// x (batch, features) is its product with row k of W (words, features). An id that is no word
// throws IndexError.
namespace catena {

/// Draws from a fixed discrete distribution in constant time, by Walker's alias method. Copies
/// share the tables, and threads may share one.
class WalkerAlias {
 public:
  /// The weights need not add up to 1. Throws ValueError unless all are finite, none is negative
  /// and one is positive.
  explicit WalkerAlias(const std::vector<double>& weights);

  /// int32 positions in the weights, from the stream that `seed` sets.
  Array sample(const Shape& shape, Device device = config().device) const;
  /// The same, which makes it a Sampler.
  Array operator()(const Shape& shape) const { return sample(shape); }

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

/// Returns integer ids of the given shape on `config().device`.
using Sampler = std::function<Array(const Shape&)>;

/// Whether `negative_sampling` sums over the batch, or returns the loss of each example.
enum class NegativeSamplingReduce : std::uint8_t { sum, no };

struct NegativeSamplingFunctionOptions {
  NegativeSamplingReduce reduce = NegativeSamplingReduce::sum;
};

/// The loss of word2vec: `softplus(-score)` of the word t (batch,), plus `softplus(score)` of
/// `sample_size` drawn words. A label of -1 gives 0. As in Chainer, the sampler is asked for
/// (batch, 1 + sample_size) ids, and the first column is not used.
Variable negative_sampling(const Variable& x, const Variable& t, const Variable& w,
                           const Sampler& sampler, std::int64_t sample_size,
                           const NegativeSamplingFunctionOptions& options = {});

struct BlackOutFunctionOptions {
  Reduce reduce = Reduce::mean;
};

/// The loss of Ji et al. (2016). With p the softmax of the scores of the word t (batch,) and the
/// words `samples` (batch, count), it is `-log p` of the first, plus `-log(1 - p)` of each other.
Variable black_out(const Variable& x, const Variable& t, const Variable& w, const Variable& samples,
                   const BlackOutFunctionOptions& options = {});

}  // namespace catena
