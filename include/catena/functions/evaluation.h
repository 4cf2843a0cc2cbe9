#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "catena/autograd/variable.h"

// Measures of a model's quality. Their results are constants. See loss.h for `accuracy`.
namespace catena {

struct ClassificationSummaryOptions {
  /// How many classes to report. The default is all that y has scores for.
  std::optional<std::int64_t> label_num = {};
  /// How many times as much recall counts as precision.
  double beta = 1;
  std::int64_t ignore_label = -1;
};

/// Each member has an element for each class. The scores are float64, and NaN where they are 0 / 0.
struct ClassificationSummary {
  /// The fraction of the predictions of the class that are right.
  Variable precision;
  /// The fraction of the labels of the class that were predicted.
  Variable recall;
  /// Their weighted harmonic mean.
  Variable fbeta;
  /// The int64 number of labels of the class.
  Variable support;

  /// For `static_graph`.
  template <class Self = ClassificationSummary>
  auto fields() {
    Self& self = *this;
    return std::tie(self.precision, self.recall, self.fbeta, self.support);
  }
};

/// Compares the argmax of y (batch, classes, ...) with integer labels t (batch, ...). A label that
/// is not below `label_num`, or is negative, throws IndexError unless it is the ignored one.
ClassificationSummary classification_summary(const Variable& y, const Variable& t,
                                             const ClassificationSummaryOptions& options = {});

/// As in ClassificationSummaryOptions.
struct ClassScoreOptions {
  std::optional<std::int64_t> label_num = {};
  std::int64_t ignore_label = -1;
};

/// One of the scores of a ClassificationSummary, and its support.
struct ClassScore {
  Variable score;
  Variable support;

  /// For `static_graph`.
  template <class Self = ClassScore>
  auto fields() {
    Self& self = *this;
    return std::tie(self.score, self.support);
  }
};

/// The `precision` of `classification_summary`.
ClassScore precision(const Variable& y, const Variable& t, const ClassScoreOptions& options = {});
/// The `recall` of `classification_summary`.
ClassScore recall(const Variable& y, const Variable& t, const ClassScoreOptions& options = {});
/// The `fbeta` of `classification_summary` for a beta of 1.
ClassScore f1_score(const Variable& y, const Variable& t, const ClassScoreOptions& options = {});

/// The mean of the scores of all outputs, or each of them.
enum class Multioutput : std::uint8_t { uniform_average, raw_values };

struct R2ScoreOptions {
  Multioutput multioutput = Multioutput::uniform_average;
};

/// The coefficient of determination of two variables of the shape (batch, outputs...). It is 0 for
/// an output whose truth is constant.
Variable r2_score(const Variable& pred, const Variable& truth, const R2ScoreOptions& options = {});

}  // namespace catena
