#include "catena/distributions/univariate.h"

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "distributions/law.h"
#include "distributions/variates.h"

namespace catena::distributions {
namespace {

/// Two variables, of which the second may be absent.
Variables as_parameters(const char* distribution, std::initializer_list<Argument> arguments) {
  const Argument* model = nullptr;
  for (const Argument& each : arguments) {
    if (each.array() == nullptr) continue;
    if (!each.array()->defined()) fail<ValueError>(distribution, "a parameter is not defined");
    if (model == nullptr || (model->variable() == nullptr && each.variable() != nullptr)) {
      model = &each;
    }
  }
  const Dtype dtype = model != nullptr ? model->array()->dtype() : config().dtype;
  const Device device = model != nullptr ? model->array()->device() : config().device;
  require_floating(distribution, dtype);

  const FunctionScope scope(distribution);
  Variables parameters;
  for (const Argument& each : arguments) {
    if (each.variable() != nullptr) {
      require_mixable(distribution, dtype, each.variable()->dtype());
      parameters.push_back(*each.variable());
    } else {
      parameters.emplace_back(each.array() != nullptr ? each.array()->astype(dtype)
                                                      : full({}, each.scalar(), dtype, device));
    }
    require_same_device(distribution, device, parameters.back().device());
  }
  parameters.resize(2);
  return parameters;
}

Shape batch_of_parameters(const char* distribution, const Variables& parameters) {
  if (!parameters[1].defined()) return parameters[0].shape();
  return broadcast_shapes(distribution, parameters[0].shape(), parameters[1].shape());
}

/// A law's parameters in the dtype of a call.
struct LawInputs {
  LawInputs(const Call& call, const Variable& first, const Variable& second)
      : a(call.in(first)), given_b(second.defined() ? call.in(second) : second) {}

  Argument b() const { return given_b.defined() ? Argument(given_b) : Argument(0); }

  Variable a;
  Variable given_b;
};

Variable statistic_of(const Law& law, Method method, const Variable& a, const Variable& b) {
  const Formula& formula = law.formula(method);
  const Call call(formula.name, a, law.traits().uses_lgamma);
  const LawInputs inputs(call, a, b);
  return call.out(apply(formula, inputs.a, inputs.b()));
}

Variable value_at(const Law& law, Method method, const Variable& a, const Variable& b,
                  const Variable& x) {
  const Formula& formula = law.formula(method);
  if (!x.defined()) fail<ValueError>(formula.name, "x is not defined");
  const Call call(formula.name, a, law.traits().uses_lgamma);
  const LawInputs inputs(call, a, b);
  const Variable point = call.in(x);
  if (method > Method::prob) return call.out(apply(formula, point, inputs.a, inputs.b()));
  if (!law.traits().uses_lgamma) return call.out(apply(formula, point, inputs.a, inputs.b(), 0));
  const Variable normalizer = apply(law.formula(Method::log_normalizer), inputs.a, inputs.b());
  return call.out(apply(formula, point, inputs.a, inputs.b(), normalizer));
}

}  // namespace

Univariate::Univariate(const Law& law, std::initializer_list<Argument> parameters)
    : Univariate(as_parameters(law.traits().name, parameters), law) {}

Univariate::Univariate(Variables parameters, const Law& law)
    : Distribution(law.traits().name, batch_of_parameters(law.traits().name, parameters)),
      law_(&law),
      first_(std::move(parameters[0])),
      second_(std::move(parameters[1])) {}

std::string Univariate::support() const { return law_->traits().support; }

std::map<std::string, Variable> Univariate::params() const {
  const auto [first_name, second_name] = law_->traits().parameters;
  std::map<std::string, Variable> all{{first_name, first_}};
  if (second_name != nullptr) all.emplace(second_name, second_);
  return all;
}

Variable Univariate::point(double x) const {
  const Call call(law_->traits().name, first_, law_->traits().uses_lgamma);
  return full({}, x, call.work_dtype(), call.device());
}

Variable Univariate::log_prob(const Variable& x) const {
  return value_at(*law_, Method::log_prob, first_, second_, x);
}

Variable Univariate::prob(const Variable& x) const {
  return value_at(*law_, Method::prob, first_, second_, x);
}

Variable Univariate::cdf(const Variable& x) const {
  return value_at(*law_, Method::cdf, first_, second_, x);
}

Variable Univariate::log_cdf(const Variable& x) const {
  return value_at(*law_, Method::log_cdf, first_, second_, x);
}

Variable Univariate::survival_function(const Variable& x) const {
  return value_at(*law_, Method::survival_function, first_, second_, x);
}

Variable Univariate::log_survival_function(const Variable& x) const {
  return value_at(*law_, Method::log_survival_function, first_, second_, x);
}

Variable Univariate::icdf(const Variable& x) const {
  return value_at(*law_, Method::icdf, first_, second_, x);
}

Variable Univariate::entropy() const {
  return statistic_of(*law_, Method::entropy, first_, second_);
}

Variable Univariate::mean() const { return statistic_of(*law_, Method::mean, first_, second_); }
Variable Univariate::mode() const { return statistic_of(*law_, Method::mode, first_, second_); }

Variable Univariate::variance() const {
  return statistic_of(*law_, Method::variance, first_, second_);
}

Variable Univariate::stddev() const { return statistic_of(*law_, Method::stddev, first_, second_); }

Variable Univariate::sample_n(std::int64_t n) const {
  const Formula& formula = law_->formula(Method::sample);
  const Call call(formula.name, first_);
  const LawInputs inputs(call, first_, second_);
  const Variable noise = law_->noise(shape_of_samples(n), inputs.a, inputs.given_b);
  if (law_->traits().is_discrete) {
    return map(formula.name, formula.program, {noise.array(), inputs.a.array(), 0, 0, 0},
               call.result_dtype());
  }
  const Dtype dtype = call.result_dtype();
  return call.out(
      apply(formula, noise, inputs.a, inputs.b(), least_sample(dtype), spacing_at_one(dtype)));
}

Variable Univariate::divergence_from(const Distribution& q) const {
  const auto& other = static_cast<const Univariate&>(q);
  const Call call("kl_divergence", first_, law_->traits().uses_lgamma);
  const LawInputs own(call, first_, second_);
  const LawInputs others(call, other.first_, other.second_);
  return call.out(
      apply(law_->divergence_formula(*other.law_), own.a, own.b(), others.a, others.b()));
}

}  // namespace catena::distributions
