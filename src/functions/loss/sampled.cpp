#include <limits>

#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/sampled_loss.h"
#include "functions/loss/batch_mean.h"
#include "functions/loss/label_range.h"
#include "functions/loss/operands.h"
#include "functions/loss/word_scores.h"
#include "functions/manipulation/selecting.h"

namespace catena {
namespace {

/// The product of each row of x with its rows `ids` (batch, count) of W.
Variable word_scores(const char* function, const Variable& x, const Variable& w, const Array& ids) {
  static const auto times = fuse("word_scores", [](Expr a, Expr b) { return a * b; });
  const Index index(ids);
  Selection selection = select_items(function, w.shape(), {&index, 1});
  selection.indexing.wraps = false;
  const Variable rows = selected(function, w, std::move(selection));
  return sum(times(in_compute_dtype(rows), expand_dims(in_compute_dtype(x), 1)), 2);
}

Array with_targets_first(const Array& targets, const Array& samples) {
  return concatenate({expand_dims(targets.astype(int64), 1), samples.astype(int64)}, 1);
}

Array is_first_column(const Array& ids) { return arange(ids.shape()[1], int64, ids.device()) == 0; }

}  // namespace

void check_word_operands(const char* function, const Variable& x, const Variable& t,
                         const Variable& w) {
  require_float_pair(function, x, w);
  if (x.ndim() != 2 || w.ndim() != 2 || x.shape()[1] != w.shape()[1]) {
    fail<ShapeError>(function,
                     "x of shape {} and W of shape {} do not fit (batch, features) and (words, "
                     "features)",
                     x.shape(), w.shape());
  }
  require_row_labels(function, "labels", t.array(), x);
}

Variable logistic_word_losses(const char* function, const Variable& x, const Variable& w,
                              const Array& ids, const Array& is_positive, const Array& counts) {
  static const auto term = fuse("logistic_loss", [](Expr score, Expr is_true, Expr is_used) {
    const Expr used = where(is_used, score, 0);
    return where(is_used, softplus(where(is_true, -used, used)), 0);
  });
  // A NaN in an ignored row must not reach W's gradient.
  const Variable rows = where(any(counts, 1, {.keepdims = true}), x, 0);
  return sum(term(word_scores(function, rows, w, ids), is_positive, counts), 1);
}

Variable negative_sampling(const Variable& x, const Variable& t, const Variable& w,
                           const Sampler& sampler, std::int64_t sample_size,
                           const NegativeSamplingFunctionOptions& options) {
  constexpr const char* kName = "negative_sampling";
  const Composite name(kName);
  check_word_operands(kName, x, t, w);
  if (!sampler) fail<ValueError>(kName, "the sampler is empty");
  if (sample_size < 0 || sample_size > INT32_MAX) {
    fail<ValueError>(kName, "cannot draw {} samples", sample_size);
  }
  const auto there = using_device(x.device());
  const Shape shape{x.shape()[0], 1 + sample_size};
  const Array drawn = sampler(shape);
  require_integer(kName, "samples", drawn.dtype());
  require_same_device(kName, x.device(), drawn.device());
  if (drawn.shape() != shape) {
    fail<ShapeError>(kName, "the sampler gave the shape {} in place of {}", drawn.shape(), shape);
  }
  const Array counts = t.array() != -1;
  const Array ids = with_targets_first(where(counts, t.array(), 0), drawn[{slice(), slice(1)}]);
  const Variable losses =
      logistic_word_losses(kName, x, w, ids, is_first_column(ids), expand_dims(counts, 1));
  return as_result_of(x, options.reduce == NegativeSamplingReduce::no ? losses : sum(losses));
}

Variable black_out(const Variable& x, const Variable& t, const Variable& w, const Variable& samples,
                   const BlackOutFunctionOptions& options) {
  constexpr const char* kName = "black_out";
  static const auto term =
      fuse(kName, [](Expr log_p, Expr log_lesser, Expr log_rest, Expr is_top, Expr is_target) {
        return -where(is_target, log_p, where(is_top, log_rest, log1p(-exp(log_lesser))));
      });
  const Composite name(kName);
  check_word_operands(kName, x, t, w);
  require_integer(kName, "samples", samples.dtype());
  require_same_device(kName, x.device(), samples.device());
  if (samples.ndim() != 2 || samples.shape()[0] != x.shape()[0]) {
    fail<ShapeError>(kName, "samples of shape {} do not fit ({}, count)", samples.shape(),
                     x.shape()[0]);
  }
  const Array ids = with_targets_first(t.array(), samples.array());
  const Variable log_p = log_softmax(word_scores(kName, x, w, ids));
  // Only the likeliest word's `1 - p` can round to 0. It is taken as the sum of the others.
  const Array is_top = expand_dims(argmax(log_p.array(), 1).astype(int64), 1) ==
                       arange(ids.shape()[1], int64, x.device());
  const Variable lesser = where(is_top, -std::numeric_limits<double>::infinity(), log_p);
  const Variable terms =
      term(log_p, lesser, logsumexp(lesser, 1, {.keepdims = true}), is_top, is_first_column(ids));
  return as_result_of(x, mean_loss(sum(terms, 1), options.reduce));
}

}  // namespace catena
