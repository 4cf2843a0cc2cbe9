#include "catena/optimizers/rules.h"
#include "optimizers/saved_state.h"

namespace catena {
namespace {

template <class Options>
Options* settings_if(Optimizer& optimizer) {
  auto* method = dynamic_cast<GradientMethod<Options>*>(&optimizer);
  return method != nullptr ? &method->hyperparam() : nullptr;
}

}  // namespace

std::map<std::string, double*> hyperparams_of(Optimizer& optimizer) {
  if (auto* h = settings_if<SGDOptions>(optimizer)) return {{"lr", &h->lr}};
  if (auto* h = settings_if<MomentumSGDOptions>(optimizer))
    return {{"lr", &h->lr}, {"momentum", &h->momentum}};
  if (auto* h = settings_if<CorrectedMomentumSGDOptions>(optimizer))
    return {{"lr", &h->lr}, {"momentum", &h->momentum}};
  if (auto* h = settings_if<NesterovAGOptions>(optimizer))
    return {{"lr", &h->lr}, {"momentum", &h->momentum}};
  if (auto* h = settings_if<AdaGradOptions>(optimizer)) return {{"lr", &h->lr}, {"eps", &h->eps}};
  if (auto* h = settings_if<AdaDeltaOptions>(optimizer))
    return {{"rho", &h->rho}, {"eps", &h->eps}};
  if (auto* h = settings_if<RMSpropOptions>(optimizer))
    return {{"lr", &h->lr}, {"alpha", &h->alpha}, {"eps", &h->eps}};
  if (auto* h = settings_if<RMSpropGravesOptions>(optimizer))
    return {{"lr", &h->lr}, {"alpha", &h->alpha}, {"momentum", &h->momentum}, {"eps", &h->eps}};
  if (auto* h = settings_if<SMORMS3Options>(optimizer)) return {{"lr", &h->lr}, {"eps", &h->eps}};
  if (auto* h = settings_if<MSVAGOptions>(optimizer))
    return {{"lr", &h->lr},
            {"beta", &h->beta},
            {"eta", &h->eta},
            {"weight_decay_rate", &h->weight_decay_rate}};
  if (auto* h = settings_if<AdamOptions>(optimizer))
    return {{"alpha", &h->alpha},       {"beta1", &h->beta1},
            {"beta2", &h->beta2},       {"eps", &h->eps},
            {"eta", &h->eta},           {"weight_decay_rate", &h->weight_decay_rate},
            {"final_lr", &h->final_lr}, {"gamma", &h->gamma}};
  return {};
}

}  // namespace catena
