#include "catena/functions/evaluation.h"

#include <algorithm>

#include "autograd/record.h"
#include "catena/array/index.h"
#include "functions/loss/label_range.h"
#include "functions/loss/operands.h"
#include "functions/normalization/norm.h"

namespace catena {
namespace {

ClassificationSummary summarize_classes(const char* function, const Variable& y, const Variable& t,
                                        const ClassificationSummaryOptions& options) {
  const Composite name(function);
  check_class_labels(function, y, t);
  const std::int64_t classes = y.shape()[1];
  const std::int64_t reported = options.label_num.value_or(classes);
  if (classes == 0) fail<ShapeError>(function, "scores of shape {} have no class", y.shape());
  if (reported < 1) fail<ValueError>(function, "label_num must be positive, not {}", reported);
  if (!(options.beta >= 0)) {
    fail<ValueError>(function, "beta must be 0 or more, not {}", options.beta);
  }
  const Array flat = t.array().reshape({t.size()});
  const Array counts = flat != options.ignore_label;
  const Array labels = labels_below(function, where(counts, flat, 0), reported);
  const Array predictions = argmax(y.array(), 1).reshape({t.size()}).astype(int64);
  const auto tally = [&](const Array& ids, const Array& used) {
    const Variable bins =
        scatter_along_axis(used.astype(float64), ids, 0, std::max(classes, reported));
    return bins.array()[slice(0, reported)];
  };
  const Array hits = tally(labels, counts & (labels == predictions));
  const Array support = tally(labels, counts);
  const Array precise = hits / tally(predictions, counts);
  const Array recalled = hits / support;
  const double weight = options.beta * options.beta;
  return {precise, recalled, (1 + weight) * precise * recalled / (weight * precise + recalled),
          support.astype(int64)};
}

ClassScore class_score(const char* function, Variable ClassificationSummary::*score,
                       const Variable& y, const Variable& t, const ClassScoreOptions& options) {
  const ClassificationSummary summary = summarize_classes(
      function, y, t, {.label_num = options.label_num, .ignore_label = options.ignore_label});
  return {summary.*score, summary.support};
}

}  // namespace

ClassificationSummary classification_summary(const Variable& y, const Variable& t,
                                             const ClassificationSummaryOptions& options) {
  return summarize_classes("classification_summary", y, t, options);
}

ClassScore precision(const Variable& y, const Variable& t, const ClassScoreOptions& options) {
  return class_score("precision", &ClassificationSummary::precision, y, t, options);
}

ClassScore recall(const Variable& y, const Variable& t, const ClassScoreOptions& options) {
  return class_score("recall", &ClassificationSummary::recall, y, t, options);
}

ClassScore f1_score(const Variable& y, const Variable& t, const ClassScoreOptions& options) {
  return class_score("f1_score", &ClassificationSummary::fbeta, y, t, options);
}

Variable r2_score(const Variable& pred, const Variable& truth, const R2ScoreOptions& options) {
  constexpr const char* kName = "r2_score";
  const Composite name(kName);
  require_matching_floats(kName, pred, truth);
  if (pred.ndim() == 0) fail<ShapeError>(kName, "the shape () has no batch axis");
  const Dtype dtype = compute_dtype(pred.dtype());
  const Array wanted = truth.array().astype(dtype);
  // Measured from the first row, a constant truth is exactly 0.
  const Array spread = wanted - wanted[slice(0, 1)];
  spread -= mean(spread, 0);
  const auto length = [](const Array& v) { return euclidean_norm(v, 1).array()[0]; };
  const Program& score = program_of(
      [](Expr error, Expr total) { return where(total == 0, 0, 1 - square(error / total)); });
  const Array scores =
      map(kName, score, {length(pred.array().astype(dtype) - wanted), length(spread)}, dtype);
  return as_result_of(pred, options.multioutput == Multioutput::raw_values ? scores : mean(scores));
}

}  // namespace catena
