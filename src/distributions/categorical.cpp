#include "array/routines.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/distributions/discrete.h"
#include "catena/functions/activation.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"
#include "distributions/call.h"
#include "distributions/formulas.h"
#include "distributions/shares.h"
#include "distributions/variates.h"
#include "functions/loss/labels.h"

namespace catena::distributions {
namespace {

const Variable& given_scores(const char* distribution, const CategoricalOptions& options) {
  return one_of(distribution, "p and logit", options.p, options.logit);
}

Shape event_of_scores(const char* distribution, const Variable& scores, bool is_one_hot) {
  batch_of_vectors(distribution, scores);
  return is_one_hot ? Shape{scores.shape().at(-1)} : Shape{};
}

Variable class_probabilities(const Variable& scores, bool has_logits) {
  return has_logits ? softmax(scores, -1) : scores;
}

Variable class_log_probabilities(const Variable& scores, bool has_logits) {
  return has_logits ? log_softmax(scores, -1) : log(scores);
}

/// A class of -1 gives a row of NaN.
Array one_hot_rows(const Call& call, const Array& classes, std::int64_t count) {
  const Program& is_hot =
      program_of([](Expr id, Expr column) { return guarded(id >= 0, id == column); });
  return map(call.function(), is_hot,
             {expand_dims(classes, -1), arange(count, int32, call.device())}, call.result_dtype());
}

}  // namespace

CategoricalBase::CategoricalBase(const char* name, const CategoricalOptions& options,
                                 bool is_one_hot)
    : Distribution(name, batch_of_vectors(name, given_scores(name, options)),
                   event_of_scores(name, given_scores(name, options), is_one_hot)),
      scores_(given_scores(name, options)),
      has_logits_(options.logit.defined()) {}

Variable CategoricalBase::p() const { return class_probabilities(scores_, has_logits_); }
Variable CategoricalBase::log_p() const { return class_log_probabilities(scores_, has_logits_); }
std::map<std::string, Variable> CategoricalBase::params() const { return {{"p", p()}}; }

Variable CategoricalBase::entropy() const {
  static const auto term =
      fuse("Categorical.entropy", [](Expr log_p) { return entropy_term(exp(log_p), log_p); });
  const Call call("Categorical.entropy", scores_);
  return call.out(sum(term(class_log_probabilities(call.in(scores_), has_logits_)), -1));
}

Variable CategoricalBase::divergence_from(const Distribution& q) const {
  static const auto term = fuse("kl_divergence", [](Expr log_p, Expr log_q) {
    return divergence_term(exp(log_p), log_p, log_q);
  });
  const auto& other = static_cast<const CategoricalBase&>(q);
  const Call call("kl_divergence", scores_);
  if (scores_.shape().at(-1) != other.scores_.shape().at(-1)) {
    fail<ShapeError>(call.function(), "the numbers of classes {} and {} differ",
                     scores_.shape().at(-1), other.scores_.shape().at(-1));
  }
  const Variable log_q = class_log_probabilities(call.in(other.scores_), other.has_logits_);
  return call.out(sum(term(class_log_probabilities(call.in(scores_), has_logits_), log_q), -1));
}

// A binary search of the running totals, in which every draw takes the same number of steps.
Array CategoricalBase::draw_classes(const char* function, std::int64_t n) const {
  const Program& weigh = program_of([](Expr p) { return guarded(p >= 0, p); });
  const Program& advance = program_of([](Expr first, Expr total, Expr target, Expr step) {
    return first + where(total <= target, step, 0);
  });
  const Program& finish = program_of([](Expr id, Expr mass) { return where(mass > 0, id, -1); });

  const Shape shape = without_last(shape_of_samples(n), event_shape().ndim());
  const std::int64_t classes = scores_.shape().at(-1);
  const std::int64_t rows = batch_shape().elements();
  const Array scores = scores_.array().astype(compute_dtype(scores_.dtype()));
  const Array weights =
      map(function, weigh, {class_probabilities(scores, has_logits_).array()}, float64);
  const Array totals = cumsum(weights.reshape({rows, classes}), 1).T();
  const Array mass = totals[-1];
  const Array target = open_uniform({n, rows}, float64, scores.device()) * mass;
  Array first = zeros({n, rows}, int32, scores.device());
  for (std::int64_t left = classes; left > 1; left -= left / 2) {
    const Array middle = take_along_axis(totals[slice(left / 2 - 1)], first, 0);
    first = map(function, advance, {first, middle, target, left / 2}, int32);
  }
  return map(function, finish, {first, mass}, int32).reshape(shape);
}

Categorical::Categorical(const Variable& p) : Categorical(CategoricalOptions{.p = p}) {}

Categorical::Categorical(const CategoricalOptions& options)
    : CategoricalBase("Categorical", options, false) {}

std::string Categorical::support() const { return "{0, ..., n - 1}"; }

Variable Categorical::log_prob(const Variable& x) const {
  const Call call("Categorical.log_prob", scores());
  require_points(call.function(), *this, x);
  require_same_device(call.function(), call.device(), x.device());
  const std::int64_t classes = scores().shape().at(-1);
  const std::int64_t rows = batch_shape().elements();
  const Array labels = x.array().astype(x.dtype() == int32 ? int32 : int64);
  const Array ids = look_up(call.function(), arange(classes, int32, call.device()), labels);
  const Array row_ids = arange(rows, {}, call.device()).reshape(batch_shape());

  const Variable table = call.in(scores()).reshape({rows, classes});
  Variable y = has_logits() ? log_softmax(table, 1)[{row_ids, ids}] : log(table[{row_ids, ids}]);
  if (is_floating(x.dtype())) y = where(ids.astype(x.dtype()) == x.array(), y, -kEndless);
  return call.out(y);
}

Variable Categorical::mode() const { return argmax(scores(), -1); }

Variable Categorical::sample_n(std::int64_t n) const {
  const Call call("Categorical.sample", scores());
  return draw_classes(call.function(), n);
}

OneHotCategorical::OneHotCategorical(const Variable& p)
    : OneHotCategorical(CategoricalOptions{.p = p}) {}

OneHotCategorical::OneHotCategorical(const CategoricalOptions& options)
    : CategoricalBase("OneHotCategorical", options, true) {}

std::string OneHotCategorical::support() const { return "one-hot"; }

Variable OneHotCategorical::log_prob(const Variable& x) const {
  static const auto term = fuse("OneHotCategorical.log_prob", times);
  const Call call("OneHotCategorical.log_prob", scores());
  require_points(call.function(), *this, x);
  const Variable log_p = class_log_probabilities(call.in(scores()), has_logits());
  return call.out(sum(term(call.in(x), log_p), -1));
}

Variable OneHotCategorical::mean() const { return p(); }

Variable OneHotCategorical::mode() const {
  const Call call("OneHotCategorical.mode", scores());
  return one_hot_rows(call, argmax(scores().array(), -1), event_shape()[0]);
}

Variable OneHotCategorical::variance() const {
  static const auto spread = fuse("OneHotCategorical.variance", [](Expr p) { return p * (1 - p); });
  const Call call("OneHotCategorical.variance", scores());
  return call.out(spread(class_probabilities(call.in(scores()), has_logits())));
}

Variable OneHotCategorical::covariance() const {
  const Call call("OneHotCategorical.covariance", scores());
  return call.out(covariance_of_shares(class_probabilities(call.in(scores()), has_logits())));
}

Variable OneHotCategorical::sample_n(std::int64_t n) const {
  const Call call("OneHotCategorical.sample", scores());
  return one_hot_rows(call, draw_classes(call.function(), n), event_shape()[0]);
}

}  // namespace catena::distributions
