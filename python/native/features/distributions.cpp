// A distribution holds nothing but its parameters, so each call makes it anew from them.

#include <map>
#include <memory>

#include "bindings.h"
#include "catena/distributions/continuous.h"
#include "catena/distributions/discrete.h"
#include "catena/distributions/multivariate.h"

namespace catena::python {
namespace {

namespace d = distributions;
using Made = std::shared_ptr<const Distribution>;
using Name = In<std::string>;

template <class D>
Made of_one(V a, V /*b*/) {
  return std::make_shared<D>(a);
}

template <class D>
Made of_two(V a, V b) {
  return std::make_shared<D>(a, b);
}

template <class D>
Made of_logits(V logit, V /*b*/) {
  return std::make_shared<D>(d::CategoricalOptions{.logit = logit});
}

template <Variable d::BernoulliOptions::*Given, bool IsBinary>
Made bernoulli(V a, V /*b*/) {
  d::BernoulliOptions options{.binary_check = IsBinary};
  options.*Given = a;
  return std::make_shared<d::Bernoulli>(options);
}

template <class Value>
Value look_up(const std::map<std::string, Value>& values, Name name) {
  const auto found = values.find(name);
  if (found == values.end()) fail<ValueError>("Distribution", "there is no {}", name);
  return found->second;
}

/// The form is the class's name, and after a dot what is special about its parameters.
Made make_distribution(Name form, V a, V b) {
  static const std::map<std::string, Made (*)(V, V)> kForms{
      {"LogNormal", of_two<d::LogNormal>},
      {"Cauchy", of_two<d::Cauchy>},
      {"Gumbel", of_two<d::Gumbel>},
      {"Laplace", of_two<d::Laplace>},
      {"Pareto", of_two<d::Pareto>},
      {"Gamma", of_two<d::Gamma>},
      {"Beta", of_two<d::Beta>},
      {"Normal", of_two<d::Normal>},
      {"Uniform", of_two<d::Uniform>},
      {"Exponential", of_one<d::Exponential>},
      {"Chisquare", of_one<d::Chisquare>},
      {"Geometric", of_one<d::Geometric>},
      {"Poisson", of_one<d::Poisson>},
      {"Dirichlet", of_one<d::Dirichlet>},
      {"Categorical", of_one<d::Categorical>},
      {"OneHotCategorical", of_one<d::OneHotCategorical>},
      {"Categorical.logit", of_logits<d::Categorical>},
      {"OneHotCategorical.logit", of_logits<d::OneHotCategorical>},
      {"Bernoulli", bernoulli<&d::BernoulliOptions::p, false>},
      {"Bernoulli.binary", bernoulli<&d::BernoulliOptions::p, true>},
      {"Bernoulli.logit", bernoulli<&d::BernoulliOptions::logit, false>},
      {"Bernoulli.logit.binary", bernoulli<&d::BernoulliOptions::logit, true>},
      {"Normal.log_scale",
       [](V loc, V log_scale) -> Made {
         return std::make_shared<d::Normal>(loc, d::NormalOptions{.log_scale = log_scale});
       }},
      {"Uniform.loc",
       [](V loc, V width) -> Made {
         return std::make_shared<d::Uniform>(d::UniformOptions{.loc = loc, .scale = width});
       }},
      {"MultivariateNormal", [](V loc, V tril) -> Made {
         return std::make_shared<d::MultivariateNormal>(
             loc, d::MultivariateNormalOptions{.scale_tril = tril});
       }}};
  return look_up(kForms, form)(a, b);
}

Variable at_point(Name form, V a, V b, Name method, V x) {
  static const std::map<std::string, Variable (Distribution::*)(V) const> kMethods{
      {"log_prob", &Distribution::log_prob},
      {"prob", &Distribution::prob},
      {"cdf", &Distribution::cdf},
      {"log_cdf", &Distribution::log_cdf},
      {"survival_function", &Distribution::survival_function},
      {"log_survival_function", &Distribution::log_survival_function},
      {"icdf", &Distribution::icdf},
  };
  return (*make_distribution(form, a, b).*look_up(kMethods, method))(x);
}

Variable statistic(Name form, V a, V b, Name method) {
  static const std::map<std::string, Variable (Distribution::*)() const> kMethods{
      {"entropy", &Distribution::entropy}, {"mean", &Distribution::mean},
      {"mode", &Distribution::mode},       {"variance", &Distribution::variance},
      {"stddev", &Distribution::stddev},   {"covariance", &Distribution::covariance},
  };
  return (*make_distribution(form, a, b).*look_up(kMethods, method))();
}

}  // namespace

void add_distributions(nb::module_& module) {
  const Table table(module);
  table.add("distribution_at", at_point);
  table.add("distribution_statistic", statistic);
  table.add("distribution_kl", [](Name p, V p_a, V p_b, Name q, V q_a, V q_b) {
    return kl_divergence(*make_distribution(p, p_a, p_b), *make_distribution(q, q_a, q_b));
  });
  Table(module, Kind::random).add("distribution_sample", [](Name form, V a, V b, Integer n) {
    return make_distribution(form, a, b)->sample_n(n);
  });
  Table(module, Kind::internal).add("distribution_shapes", [](Name form, V a, V b) {
    const Made made = make_distribution(form, a, b);
    return std::tuple(made->batch_shape(), made->event_shape());
  });
}

}  // namespace catena::python
