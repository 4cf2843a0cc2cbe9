#include "catena/training/extensions.h"

#include <algorithm>
#include <cmath>

#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"
#include "core/fail.h"
#include "training/evaluation.h"

namespace catena {

Evaluator::Evaluator(Iterator& batches, BatchFunction function, EvaluatorOptions options)
    : batches_(&batches), function_(std::move(function)), options_(std::move(options)) {
  if (batches.repeats()) {
    fail<ValueError>("Evaluator", "the iterator would never end; make it with {{.repeat = false}}");
  }
}

Summary EvaluatorAccess::summarize(const Evaluator& evaluator) {
  const auto test_mode = using_config(&Config::train, false);
  const auto no_graph = no_backprop_mode();
  Summary summary;
  evaluator.batches_->reset();
  for (Arrays batch; !(batch = evaluator.batches_->next()).empty();) {
    // Windows of a token stream have their time first, and the last may be shorter.
    const std::int64_t size = batch[0].ndim() > 0 ? batch[0].shape()[0] : 1;
    if (size > 0) evaluator.function_(batch, ReportScope(summary, {}, static_cast<double>(size)));
  }
  return summary;
}

void EvaluatorAccess::report(const Evaluator& evaluator, const Observation& means,
                             Progress& progress) {
  for (const auto& [name, value] : means) {
    progress.reported().add(evaluator.options_.prefix + name, value);
  }
}

Observation Evaluator::evaluate() const { return EvaluatorAccess::summarize(*this).means(); }

void Evaluator::operator()(Progress& progress) const {
  EvaluatorAccess::report(*this, evaluate(), progress);
}

void ValueShift::start(const Progress& progress) const {
  const Position& now = progress.now();
  if (options_.per_epoch && !now.epoch && now.iteration > 0) {
    fail<ValueError>("ValueShift", "the run has no iterator to count epochs");
  }
  *value_ = schedule_(options_.per_epoch ? static_cast<std::int64_t>(now.epoch.value_or(0))
                                         : now.iteration);
}

void ValueShift::operator()(Progress& progress) const {
  if (!options_.name.empty()) progress.reported().add(options_.name, *value_);
  start(progress);
}

void FailOnNonNumber::operator()(const Progress& progress) const {
  const std::int64_t iteration = progress.now().iteration;
  const auto check_losses = [&](const Observation& values) {
    for (const auto& [name, value] : values) {
      if (std::isfinite(value) || name.find("loss") == std::string::npos) continue;
      fail<NanError>("FailOnNonNumber", "\"{}\" is {} at iteration {}", name, value, iteration);
    }
  };
  check_losses(progress.reported().means());
  if (!progress.has_new_entry()) return;
  check_losses(progress.log().back().values);
  before_snapshot(progress);
}

void FailOnNonNumber::before_snapshot(const Progress& progress) const {
  if (model_ == nullptr) return;
  const std::int64_t iteration = progress.now().iteration;
  for (const auto& [name, param] : model_->namedparams()) {
    if (!param.is_initialized() || all(isfinite(param.array())).item<bool>()) continue;
    fail<NanError>("FailOnNonNumber", "the parameter \"{}\" is not finite at iteration {}", name,
                   iteration);
  }
}

}  // namespace catena
