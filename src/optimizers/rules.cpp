#include "catena/optimizers/rules.h"

#include "optimizers/rule_formulas.h"
#include "optimizers/slot.h"

namespace catena {
namespace {

class SlotStep final : public RuleStep {
 public:
  explicit SlotStep(const ParameterUpdate& step) : step_(step) {}

  const Array& value() const override { return step_.value(); }
  const Array& grad() const override { return step_.grad(); }
  std::int64_t t() const override { return step_.t(); }
  detail::MapBatch& batch() const override { return UpdateAccess::batch(step_); }

 private:
  const Array& find_state(std::string_view name, double initial) const override {
    return step_.state(name, initial);
  }

  const ParameterUpdate& step_;
};

AdamOptions turned_on(AdamOptions options, std::initializer_list<bool AdamOptions::*> flags) {
  for (const auto flag : flags) options.*flag = true;
  return options;
}

}  // namespace

SGD::SGD(const Link& target, const SGDOptions& options) : GradientMethod(target, options) {
  check_rule(options);
}
void SGD::check_hyperparam(const SGDOptions& options) const { check_rule(options); }
void SGD::update_rule(const SGDOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

MomentumSGD::MomentumSGD(const Link& target, const MomentumSGDOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void MomentumSGD::check_hyperparam(const MomentumSGDOptions& options) const { check_rule(options); }
void MomentumSGD::update_rule(const MomentumSGDOptions& options,
                              const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

CorrectedMomentumSGD::CorrectedMomentumSGD(const Link& target,
                                           const CorrectedMomentumSGDOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void CorrectedMomentumSGD::check_hyperparam(const CorrectedMomentumSGDOptions& options) const {
  check_rule(options);
}
void CorrectedMomentumSGD::update_rule(const CorrectedMomentumSGDOptions& options,
                                       const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

NesterovAG::NesterovAG(const Link& target, const NesterovAGOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void NesterovAG::check_hyperparam(const NesterovAGOptions& options) const { check_rule(options); }
void NesterovAG::update_rule(const NesterovAGOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

AdaGrad::AdaGrad(const Link& target, const AdaGradOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void AdaGrad::check_hyperparam(const AdaGradOptions& options) const { check_rule(options); }
void AdaGrad::update_rule(const AdaGradOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

AdaDelta::AdaDelta(const Link& target, const AdaDeltaOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void AdaDelta::check_hyperparam(const AdaDeltaOptions& options) const { check_rule(options); }
void AdaDelta::update_rule(const AdaDeltaOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

RMSprop::RMSprop(const Link& target, const RMSpropOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void RMSprop::check_hyperparam(const RMSpropOptions& options) const { check_rule(options); }
void RMSprop::update_rule(const RMSpropOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

RMSpropGraves::RMSpropGraves(const Link& target, const RMSpropGravesOptions& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void RMSpropGraves::check_hyperparam(const RMSpropGravesOptions& options) const {
  check_rule(options);
}
void RMSpropGraves::update_rule(const RMSpropGravesOptions& options,
                                const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

SMORMS3::SMORMS3(const Link& target, const SMORMS3Options& options)
    : GradientMethod(target, options) {
  check_rule(options);
}
void SMORMS3::check_hyperparam(const SMORMS3Options& options) const { check_rule(options); }
void SMORMS3::update_rule(const SMORMS3Options& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

MSVAG::MSVAG(const Link& target, const MSVAGOptions& options) : GradientMethod(target, options) {
  check_rule(options);
}
void MSVAG::check_hyperparam(const MSVAGOptions& options) const { check_rule(options); }
void MSVAG::update_rule(const MSVAGOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step));
}

Adam::Adam(const Link& target, const AdamOptions& options)
    : GradientMethod(target, options), initial_alpha_(options.alpha) {
  check_rule(options, initial_alpha_);
}
void Adam::check_hyperparam(const AdamOptions& options) const {
  check_rule(options, initial_alpha_);
}
void Adam::update_rule(const AdamOptions& options, const ParameterUpdate& step) const {
  run_rule(options, SlotStep(step), initial_alpha_);
}

AdamW::AdamW(const Link& target, const AdamOptions& options) : Adam(target, options) {}

AMSGrad::AMSGrad(const Link& target, const AdamOptions& options)
    : Adam(target, turned_on(options, {&AdamOptions::amsgrad})) {}

AdaBound::AdaBound(const Link& target, const AdamOptions& options)
    : Adam(target, turned_on(options, {&AdamOptions::adabound})) {}

AMSBound::AMSBound(const Link& target, const AdamOptions& options)
    : Adam(target, turned_on(options, {&AdamOptions::amsgrad, &AdamOptions::adabound})) {}

}  // namespace catena
