// The linear-chain conditional random field.

#include <algorithm>

#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/sequence_loss.h"
#include "functions/loss/batch_mean.h"
#include "functions/loss/label_range.h"
#include "functions/loss/operands.h"

namespace catena {
namespace {

/// Checked operands in the dtype of the computation. A "row" is one step of one sequence, and rows
/// are in the order of the steps.
class ChainField {
 public:
  ChainField(const char* function, const Variable& cost, const Variables& xs)
      : function_(function), cost_(in_compute_dtype(cost)) {
    if (cost.ndim() != 2 || cost.shape()[0] != cost.shape()[1] || cost.size() == 0) {
      fail<ShapeError>(function, "the cost of shape {} does not fit (labels, labels)",
                       cost.shape());
    }
    if (xs.empty()) fail<ValueError>(function, "needs at least one step");
    for (const Variable& x : xs) {
      require_float_pair(function, cost, x);
      if (x.ndim() != 2 || x.shape()[1] != cost.shape()[0]) {
        fail<ShapeError>(function, "scores of shape {} do not fit (batch, {})", x.shape(),
                         cost.shape()[0]);
      }
      if (!xs_.empty() && x.shape()[0] > xs_.back().shape()[0]) {
        fail<ShapeError>(function, "the batch grows from {} to {}; put longer sequences first",
                         xs_.back().shape()[0], x.shape()[0]);
      }
      xs_.push_back(in_compute_dtype(x));
    }
  }

  /// The score of each sequence's labels, in float64.
  Variable score(const Arrays& ys) const {
    Arrays before;
    for (std::size_t step = 0; step < ys.size(); ++step) {
      before.push_back(ys[step][slice(0, batch(step + 1))]);
    }
    const Array labels = labels_below(function_, concatenate(ys), cost_.shape()[0]);
    const Variable own = take_along_axis(concat(xs_, 0), expand_dims(labels, 1), 1);
    const Variable moves = cost_[{concatenate(before), labels[slice(batch(0))]}];
    return total_by_sequence(squeeze(own, 1), 0) + total_by_sequence(moves, 1);
  }

  /// The logsumexp of the scores of all paths, in float64. Each row gives up its maximum as a
  /// constant, so that the recursion keeps its precision however long a sequence is.
  Variable log_partition() const {
    static const auto advance =
        fuse("crf1d", [](Expr x, Expr peak, Expr arriving) { return (x - peak) + arriving; });
    const Program& if_finite = program_of([](Expr v) { return where(v - v == 0, v, 0); });
    Arrays peaks;
    Variables ended;
    Variable alpha;
    for (std::size_t step = 0; step < xs_.size(); ++step) {
      const Variable& x = xs_[step];
      const Variable arriving =
          step == 0 ? zeros_like(x.array()) : logsumexp(expand_dims(alpha, 2) + cost_, 1);
      peaks.push_back(map(function_, if_finite, {max(x.array() + arriving.array(), 1)}, x.dtype()));
      alpha = advance(x, expand_dims(peaks.back(), 1), arriving);
      if (batch(step + 1) == batch(step) && step + 1 < xs_.size()) continue;
      ended.push_back(alpha[slice(batch(step + 1))]);
      alpha = alpha[slice(0, batch(step + 1))];
    }
    std::ranges::reverse(ended);
    return cast(logsumexp(concat(ended, 0), 1), float64) + total_by_sequence(concatenate(peaks), 0);
  }

  /// The best labels of each step.
  Arrays viterbi() const {
    const Array arriving = cost_.array().T().contiguous();
    Arrays best{xs_[0].array()};  // of the paths that end in each label
    for (std::size_t step = 1; step < xs_.size(); ++step) {
      const Array before = best.back()[slice(0, batch(step))];
      best.push_back(max(expand_dims(before, 2) + cost_.array(), 1) + xs_[step].array());
    }
    Arrays path(xs_.size());
    for (std::size_t step = xs_.size(); step-- > 0;) {
      const Array onward = best[step].copy();
      if (batch(step + 1) > 0) onward[slice(0, batch(step + 1))] += arriving[path[step + 1]];
      path[step] = argmax(onward, 1);
    }
    return path;
  }

 private:
  /// 0 past the last step.
  std::int64_t batch(std::size_t step) const {
    return step < xs_.size() ? xs_[step].shape()[0] : 0;
  }

  /// Adds up a value for each row from the step `first` on.
  Variable total_by_sequence(const Variable& values, std::size_t first) const {
    const Array sequences = arange(batch(0), int64, values.device());
    Arrays owners;
    for (std::size_t step = first; step <= xs_.size(); ++step) {
      owners.push_back(sequences[slice(0, batch(step))]);
    }
    return scatter_along_axis(cast(values, float64), concatenate(owners), 0, batch(0));
  }

  const char* function_;
  Variable cost_;
  Variables xs_;
};

}  // namespace

Variable crf1d(const Variable& cost, const Variables& xs, const Variables& ys,
               const CRF1dFunctionOptions& options) {
  constexpr const char* kName = "crf1d";
  const Composite name(kName);
  const ChainField field(kName, cost, xs);
  if (ys.size() != xs.size()) {
    fail<ShapeError>(kName, "there are {} steps of scores but {} of labels", xs.size(), ys.size());
  }
  Arrays labels;
  for (std::size_t step = 0; step < xs.size(); ++step) {
    require_row_labels(kName, "labels", ys[step].array(), xs[step]);
    require_same_dtype(kName, ys[0].dtype(), ys[step].dtype());
    labels.push_back(ys[step].array());
  }
  const Variable score = field.score(labels);
  return as_result_of(cost, mean_loss(field.log_partition() - score, options.reduce));
}

BestPath argmax_crf1d(const Variable& cost, const Variables& xs) {
  const Composite name("argmax_crf1d");
  const ChainField field("argmax_crf1d", cost, xs);
  const Arrays path = field.viterbi();
  return {as_result_of(cost, field.score(path)), {path.begin(), path.end()}};
}

}  // namespace catena
