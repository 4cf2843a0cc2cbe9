#include "conformance/runner/binding.h"

namespace conformance {
namespace {

/// The hyperparameters of a rule, in the order of Chainer's signature.
template <class Options>
using Fields =
    std::vector<std::pair<std::string, std::variant<double Options::*, bool Options::*>>>;

template <class Options>
const auto& find_field(const Fields<Options>& fields, const std::string& name) {
  for (const auto& [each, field] : fields) {
    if (each == name) return field;
  }
  throw Failure("unknown hyperparameter " + name);
}

template <class Options>
void set_field(Options& options, const Fields<Options>& fields, const std::string& name,
               const Value& value) {
  std::visit([&]<class T>(T Options::*field) { options.*field = value.as<T>(); },
             find_field(fields, name));
}

template <class Rule, class Options>
class BoundRule : public BoundOptimizer {
 public:
  BoundRule(const ct::Link& target, const Options& options, Fields<Options> fields)
      : rule_(target, options), fields_(std::move(fields)) {}

  ct::Optimizer& optimizer() override { return rule_; }

  double get(const std::string& name) override {
    return std::visit([&](auto field) -> double { return rule_.hyperparam().*field; },
                      find_field(fields_, name));
  }

  void set(const std::string& name, const Value& value) override {
    set_field(rule_.hyperparam(), fields_, name, value);
  }

  void set_for(const ct::Parameter& param, const std::string& name, const Value& value) override {
    rule_.adjust_hyperparam(
        param, [=, this](Options& options) { set_field(options, fields_, name, value); });
  }

 private:
  Rule rule_;
  Fields<Options> fields_;
};

template <class Rule, class Options>
Binding<OptimizerFactory> rule(const Fields<Options>& fields) {
  std::string signature;
  for (const auto& field : fields) signature.append(field.first).append(" ");
  return {signature, [fields](Arguments& a) -> OptimizerFactory {
            Options options;
            for (const std::string& name : a.names()) {
              if (a.has(name)) set_field(options, fields, name, a[name]);
            }
            return [=](const ct::Link& target) {
              return std::make_unique<BoundRule<Rule, Options>>(target, options, fields);
            };
          }};
}

/// A hook that is made from one number.
template <class Hook>
Binding<ct::OptimizerHook> hook_of(const std::string& name) {
  return {name, [name](Arguments& a) { return Hook(a[name].as<double>()); }};
}

#define FIELD(options, name) \
  { #name, &ct::options::name }

Table<OptimizerFactory> optimizers() {
  // The cases of Adam's variants name their arguments, so the order does not matter.
  const Fields<ct::AdamOptions> adam{
      FIELD(AdamOptions, alpha),    FIELD(AdamOptions, beta1),
      FIELD(AdamOptions, beta2),    FIELD(AdamOptions, eps),
      FIELD(AdamOptions, eta),      FIELD(AdamOptions, weight_decay_rate),
      FIELD(AdamOptions, amsgrad),  FIELD(AdamOptions, adabound),
      FIELD(AdamOptions, final_lr), FIELD(AdamOptions, gamma)};
  return {
      {"AMSBound", rule<ct::AMSBound>(adam)},
      {"AMSGrad", rule<ct::AMSGrad>(adam)},
      {"AdaBound", rule<ct::AdaBound>(adam)},
      {"Adam", rule<ct::Adam>(adam)},
      {"AdamW", rule<ct::AdamW>(adam)},
      {"AdaDelta", rule<ct::AdaDelta, ct::AdaDeltaOptions>(
                       {FIELD(AdaDeltaOptions, rho), FIELD(AdaDeltaOptions, eps)})},
      {"AdaGrad", rule<ct::AdaGrad, ct::AdaGradOptions>(
                      {FIELD(AdaGradOptions, lr), FIELD(AdaGradOptions, eps)})},
      {"CorrectedMomentumSGD",
       rule<ct::CorrectedMomentumSGD, ct::CorrectedMomentumSGDOptions>(
           {FIELD(CorrectedMomentumSGDOptions, lr), FIELD(CorrectedMomentumSGDOptions, momentum)})},
      {"MSVAG", rule<ct::MSVAG, ct::MSVAGOptions>(
                    {FIELD(MSVAGOptions, lr), FIELD(MSVAGOptions, beta), FIELD(MSVAGOptions, eta),
                     FIELD(MSVAGOptions, weight_decay_rate)})},
      {"MomentumSGD", rule<ct::MomentumSGD, ct::MomentumSGDOptions>(
                          {FIELD(MomentumSGDOptions, lr), FIELD(MomentumSGDOptions, momentum)})},
      {"NesterovAG", rule<ct::NesterovAG, ct::NesterovAGOptions>(
                         {FIELD(NesterovAGOptions, lr), FIELD(NesterovAGOptions, momentum)})},
      {"RMSprop", rule<ct::RMSprop, ct::RMSpropOptions>(
                      {FIELD(RMSpropOptions, lr), FIELD(RMSpropOptions, alpha),
                       FIELD(RMSpropOptions, eps), FIELD(RMSpropOptions, eps_inside_sqrt)})},
      {"RMSpropGraves",
       rule<ct::RMSpropGraves, ct::RMSpropGravesOptions>(
           {FIELD(RMSpropGravesOptions, lr), FIELD(RMSpropGravesOptions, alpha),
            FIELD(RMSpropGravesOptions, momentum), FIELD(RMSpropGravesOptions, eps)})},
      {"SGD", rule<ct::SGD, ct::SGDOptions>({FIELD(SGDOptions, lr)})},
      {"SMORMS3", rule<ct::SMORMS3, ct::SMORMS3Options>(
                      {FIELD(SMORMS3Options, lr), FIELD(SMORMS3Options, eps)})},
  };
}

#undef FIELD

ct::OptimizerHook make_hard_clipping(Arguments& a) {
  return ct::GradientHardClipping(a["lower_bound"].as<double>(), a["upper_bound"].as<double>());
}

ct::OptimizerHook make_lars(Arguments& a) {
  ct::GradientLARSOptions options;
  a.read("threshold", options.threshold);
  a.read("weight_decay", options.weight_decay);
  a.read("eps", options.eps);
  return ct::GradientLARS(options);
}

Table<ct::OptimizerHook> hooks() {
  return {
      {"GradientClipping", hook_of<ct::GradientClipping>("threshold")},
      {"GradientHardClipping", {"lower_bound upper_bound", make_hard_clipping}},
      {"GradientLARS", {"threshold weight_decay eps", make_lars}},
      {"GradientNoise", hook_of<ct::GradientNoise>("eta")},
      {"Lasso", hook_of<ct::Lasso>("rate")},
      {"WeightDecay", hook_of<ct::WeightDecay>("rate")},
  };
}

const Registration kOptimizers(optimizers());
const Registration kHooks(hooks());

}  // namespace
}  // namespace conformance
