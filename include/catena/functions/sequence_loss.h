#pragma once

#include <cstdint>
#include <tuple>

#include "catena/functions/loss.h"

// Losses that sum over all paths through a sequence. A score of -inf forbids a path.
namespace catena {

struct CRF1dFunctionOptions {
  /// The mean is over the sequences.
  Reduce reduce = Reduce::mean;
};

/// The negative log-likelihood of the integer labels ys under a linear-chain conditional random
/// field. `cost[i, j]` is the score of label j after label i. Step s has scores `xs[s]` (batch,
/// labels) and labels `ys[s]` (batch,). Sequences are sorted longest first, so the batch may
/// shrink, but not grow. A label that is out of range throws IndexError.
Variable crf1d(const Variable& cost, const Variables& xs, const Variables& ys,
               const CRF1dFunctionOptions& options = {});

/// The best labels for some sequences.
struct BestPath {
  /// The differentiable score of each sequence's path.
  Variable score;
  /// int32 labels, in the arrangement of the scores that they were found for.
  Variables path;

  /// For `static_graph`.
  template <class Self = BestPath>
  auto fields() {
    Self& self = *this;
    return std::tie(self.score, self.path);
  }
};

/// Viterbi's algorithm for the field of `crf1d`. A tie goes to the lower label.
BestPath argmax_crf1d(const Variable& cost, const Variables& xs);

struct CTCOptions {
  /// Integers (batch,): how many frames, and how many labels, of each sequence count. By default
  /// all do. The rest are never read. A length that is out of range throws IndexError.
  Array input_length = {};
  Array label_length = {};
  /// The mean is over the sequences, whatever their lengths.
  Reduce reduce = Reduce::mean;
};

/// The negative log-likelihood of the integer labels t (batch, length) over all their alignments
/// with the scores x (frames, batch, symbols), to which it applies the softmax. Labels should not
/// be the blank, and one that is no symbol throws IndexError. A sequence with too few frames for
/// its labels has an infinite loss and a gradient of zeros.
Variable connectionist_temporal_classification(const Variable& x, const Variable& t,
                                               std::int64_t blank_symbol,
                                               const CTCOptions& options = {});

/// The same for a list of frames (batch, symbols), as Chainer takes them.
Variable connectionist_temporal_classification(const Variables& x, const Variable& t,
                                               std::int64_t blank_symbol,
                                               const CTCOptions& options = {});

}  // namespace catena
