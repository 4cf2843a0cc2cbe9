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

Table<OptimizerFactory> optimizers() {
  using ct::AdamOptions, ct::MomentumSGDOptions, ct::RMSpropOptions, ct::SGDOptions;
  return {
      {"Adam", rule<ct::Adam, AdamOptions>({
                   {"alpha", &AdamOptions::alpha},
                   {"beta1", &AdamOptions::beta1},
                   {"beta2", &AdamOptions::beta2},
                   {"eps", &AdamOptions::eps},
                   {"eta", &AdamOptions::eta},
                   {"weight_decay_rate", &AdamOptions::weight_decay_rate},
                   {"amsgrad", &AdamOptions::amsgrad},
                   {"adabound", &AdamOptions::adabound},
                   {"final_lr", &AdamOptions::final_lr},
                   {"gamma", &AdamOptions::gamma},
               })},
      {"MomentumSGD", rule<ct::MomentumSGD, MomentumSGDOptions>({
                          {"lr", &MomentumSGDOptions::lr},
                          {"momentum", &MomentumSGDOptions::momentum},
                      })},
      {"RMSprop", rule<ct::RMSprop, RMSpropOptions>({
                      {"lr", &RMSpropOptions::lr},
                      {"alpha", &RMSpropOptions::alpha},
                      {"eps", &RMSpropOptions::eps},
                      {"eps_inside_sqrt", &RMSpropOptions::eps_inside_sqrt},
                  })},
      {"SGD", rule<ct::SGD, SGDOptions>({{"lr", &SGDOptions::lr}})},
  };
}

Table<ct::OptimizerHook> hooks() {
  return {
      {"GradientClipping", hook_of<ct::GradientClipping>("threshold")},
      {"WeightDecay", hook_of<ct::WeightDecay>("rate")},
  };
}

const Registration kOptimizers(optimizers());
const Registration kHooks(hooks());

}  // namespace
}  // namespace conformance
