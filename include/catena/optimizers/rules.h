#pragma once

#include "catena/optimizers/optimizer.h"

// Chainer's update rules, for a parameter p with gradient g.
namespace catena {

struct SGDOptions {
  double lr = 0.01;
};

/// `p -= lr g`.
class SGD : public GradientMethod<SGDOptions> {
 public:
  explicit SGD(const Link& target, const SGDOptions& options = {});

 private:
  void check_hyperparam(const SGDOptions& options) const override;
  void update_rule(const SGDOptions& options, const ParameterUpdate& step) const override;
};

struct MomentumSGDOptions {
  double lr = 0.01;
  double momentum = 0.9;
};

/// `v = momentum v - lr g; p += v`.
class MomentumSGD : public GradientMethod<MomentumSGDOptions> {
 public:
  explicit MomentumSGD(const Link& target, const MomentumSGDOptions& options = {});

 private:
  void check_hyperparam(const MomentumSGDOptions& options) const override;
  void update_rule(const MomentumSGDOptions& options, const ParameterUpdate& step) const override;
};

struct CorrectedMomentumSGDOptions {
  double lr = 0.01;
  double momentum = 0.9;
};

/// `v = momentum v - g; p += lr v`, so that a new rate acts on the old velocity too.
class CorrectedMomentumSGD : public GradientMethod<CorrectedMomentumSGDOptions> {
 public:
  explicit CorrectedMomentumSGD(const Link& target,
                                const CorrectedMomentumSGDOptions& options = {});

 private:
  void check_hyperparam(const CorrectedMomentumSGDOptions& options) const override;
  void update_rule(const CorrectedMomentumSGDOptions& options,
                   const ParameterUpdate& step) const override;
};

struct NesterovAGOptions {
  double lr = 0.01;
  double momentum = 0.9;
};

/// Nesterov's accelerated gradient: `v = momentum v - lr g`, and then
/// `p += momentum^2 v - (1 + momentum) lr g`.
class NesterovAG : public GradientMethod<NesterovAGOptions> {
 public:
  explicit NesterovAG(const Link& target, const NesterovAGOptions& options = {});

 private:
  void check_hyperparam(const NesterovAGOptions& options) const override;
  void update_rule(const NesterovAGOptions& options, const ParameterUpdate& step) const override;
};

struct AdaGradOptions {
  double lr = 0.001;
  double eps = 1e-8;
};

/// `h += g^2; p -= lr g / (sqrt(h) + eps)`.
class AdaGrad : public GradientMethod<AdaGradOptions> {
 public:
  explicit AdaGrad(const Link& target, const AdaGradOptions& options = {});

 private:
  void check_hyperparam(const AdaGradOptions& options) const override;
  void update_rule(const AdaGradOptions& options, const ParameterUpdate& step) const override;
};

struct AdaDeltaOptions {
  double rho = 0.95;
  double eps = 1e-6;
};

/// `p -= dx`, where `dx = g sqrt((msdx + eps) / (msg + eps))`, and msg and msdx are running
/// averages of g^2 and of the earlier dx^2.
class AdaDelta : public GradientMethod<AdaDeltaOptions> {
 public:
  explicit AdaDelta(const Link& target, const AdaDeltaOptions& options = {});

 private:
  void check_hyperparam(const AdaDeltaOptions& options) const override;
  void update_rule(const AdaDeltaOptions& options, const ParameterUpdate& step) const override;
};

struct RMSpropOptions {
  double lr = 0.01;
  double alpha = 0.99;
  double eps = 1e-8;
  /// Divide by `sqrt(ms + eps)` instead.
  bool eps_inside_sqrt = false;
};

/// `ms = alpha ms + (1 - alpha) g^2; p -= lr g / (sqrt(ms) + eps)`.
class RMSprop : public GradientMethod<RMSpropOptions> {
 public:
  explicit RMSprop(const Link& target, const RMSpropOptions& options = {});

 private:
  void check_hyperparam(const RMSpropOptions& options) const override;
  void update_rule(const RMSpropOptions& options, const ParameterUpdate& step) const override;
};

struct RMSpropGravesOptions {
  double lr = 1e-4;
  double alpha = 0.95;
  double momentum = 0.9;
  double eps = 1e-4;
};

/// `delta = momentum delta - lr g / sqrt(variance + eps); p += delta`. The variance comes from
/// running averages of g^2 and g, which are named "n" and "g".
class RMSpropGraves : public GradientMethod<RMSpropGravesOptions> {
 public:
  explicit RMSpropGraves(const Link& target, const RMSpropGravesOptions& options = {});

 private:
  void check_hyperparam(const RMSpropGravesOptions& options) const override;
  void update_rule(const RMSpropGravesOptions& options, const ParameterUpdate& step) const override;
};

struct SMORMS3Options {
  double lr = 0.001;
  double eps = 1e-16;
};

/// Like RMSprop, but each element forgets the faster the steadier its gradient is, and its rate is
/// at most that steadiness: the squared mean over the mean square. The state is "mem", "g", "g2".
class SMORMS3 : public GradientMethod<SMORMS3Options> {
 public:
  explicit SMORMS3(const Link& target, const SMORMS3Options& options = {});

 private:
  void check_hyperparam(const SMORMS3Options& options) const override;
  void update_rule(const SMORMS3Options& options, const ParameterUpdate& step) const override;
};

struct MSVAGOptions {
  double lr = 0.1;
  double beta = 0.9;
  /// A factor on the whole step, decay included.
  double eta = 1;
  /// Each step also takes `eta * weight_decay_rate * p` away.
  double weight_decay_rate = 0;
};

/// Momentum, with each element's step shrunk by the relative variance of its gradient (Balles and
/// Hennig). The state is "m" and "v", running averages of g and g^2.
class MSVAG : public GradientMethod<MSVAGOptions> {
 public:
  explicit MSVAG(const Link& target, const MSVAGOptions& options = {});

 private:
  void check_hyperparam(const MSVAGOptions& options) const override;
  void update_rule(const MSVAGOptions& options, const ParameterUpdate& step) const override;
};

struct AdamOptions {
  /// The learning rate.
  double alpha = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// A factor on the whole step, decay included.
  double eta = 1;
  /// Each step also takes `eta * weight_decay_rate * p` away (AdamW).
  double weight_decay_rate = 0;
  /// Divide by the largest v so far.
  bool amsgrad = false;
  /// Clip each element's rate to bounds that close in on `final_lr` at the pace `gamma`. The bounds
  /// follow later changes of `alpha` in proportion.
  bool adabound = false;
  double final_lr = 0.1;
  double gamma = 0.001;
};

/// `p -= alpha sqrt(1 - beta2^t) / (1 - beta1^t) m / (sqrt(v) + eps)`, where m and v are running
/// averages of g and g^2.
class Adam : public GradientMethod<AdamOptions> {
 public:
  explicit Adam(const Link& target, const AdamOptions& options = {});

 private:
  void check_hyperparam(const AdamOptions& options) const override;
  void update_rule(const AdamOptions& options, const ParameterUpdate& step) const override;

  double initial_alpha_;
};

/// Adam under the name that it has with `weight_decay_rate`, which as in Chainer is 0 by default
/// and is not multiplied by `alpha`.
struct AdamW : Adam {
  explicit AdamW(const Link& target, const AdamOptions& options = {});
};

/// Adam with `amsgrad` on.
struct AMSGrad : Adam {
  explicit AMSGrad(const Link& target, const AdamOptions& options = {});
};

/// Adam with `adabound` on.
struct AdaBound : Adam {
  explicit AdaBound(const Link& target, const AdamOptions& options = {});
};

/// Adam with `amsgrad` and `adabound` on.
struct AMSBound : Adam {
  explicit AMSBound(const Link& target, const AdamOptions& options = {});
};

}  // namespace catena
