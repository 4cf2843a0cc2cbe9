#include "optimizers/rule_formulas.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "autograd/used_rows.h"
#include "optimizers/map_batch.h"
#include "optimizers/require.h"

// Each rule is one pass over the parameter. Signs and constant factors are folded into the numbers
// beforehand, so that a formula is mostly multiply-adds.
namespace catena {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Formula>
void run(const RuleStep& step, const Formula& formula, std::initializer_list<Argument> inputs,
         Outputs outputs) {
  step.batch().add(program_of(formula), inputs, outputs);
}

/// The same for a rule that changes nothing where the gradient is zero, and so can leave out the
/// rows of a table that the step did not use. The outputs are the first inputs.
template <class Formula>
void run_on_used_rows(const RuleStep& step, const Formula& formula,
                      std::initializer_list<Argument> inputs, Outputs outputs) {
  UsedRows* used = UsedRows::current;
  if (used == nullptr || !used->try_update(step.grad(), program_of(formula), inputs, outputs)) {
    run(step, formula, inputs, outputs);
  }
}

/// `decay * average + weight * g^2`. The weight comes first, since g^2 alone may overflow.
Expr averaged_square(Expr average, Expr g, Expr decay, Expr weight) {
  return (weight * g) * g + decay * average;
}

/// Adam's step with decay and bounds: `keep p + gain clip(rate / (sqrt(v) + eps)) m`.
struct BoundedStep {
  Expr operator()(Expr p, Expr m, Expr v) const {
    return gain * (minimum(maximum(rate / (sqrt(v) + eps), lower), upper) * m) + keep * p;
  }

  Expr eps, rate, lower, upper, gain, keep;
};

}  // namespace

void check_rule(const SGDOptions& options) { RequireSetting{"SGD"}.finite("lr", options.lr); }

void run_rule(const SGDOptions& options, const RuleStep& step) {
  run_on_used_rows(step, [](Expr p, Expr g, Expr rate) { return rate * g + p; },
                   {step.value(), step.grad(), -options.lr}, {step.value()});
}

void check_rule(const MomentumSGDOptions& options) {
  const RequireSetting require{"MomentumSGD"};
  require.finite("lr", options.lr);
  require.finite("momentum", options.momentum);
}

void run_rule(const MomentumSGDOptions& options, const RuleStep& step) {
  const Array& velocity = step.state("v");
  run(step,
      [](Expr p, Expr v, Expr g, Expr rate, Expr momentum) {
        v = momentum * v + rate * g;
        return std::array{p + v, v};
      },
      {step.value(), velocity, step.grad(), -options.lr, options.momentum},
      {step.value(), velocity});
}

void check_rule(const CorrectedMomentumSGDOptions& options) {
  const RequireSetting require{"CorrectedMomentumSGD"};
  require.finite("lr", options.lr);
  require.finite("momentum", options.momentum);
}

void run_rule(const CorrectedMomentumSGDOptions& options, const RuleStep& step) {
  const Array& velocity = step.state("v");
  run(step,
      [](Expr p, Expr v, Expr g, Expr rate, Expr momentum) {
        v = momentum * v - g;
        return std::array{rate * v + p, v};
      },
      {step.value(), velocity, step.grad(), options.lr, options.momentum},
      {step.value(), velocity});
}

void check_rule(const NesterovAGOptions& options) {
  const RequireSetting require{"NesterovAG"};
  require.finite("lr", options.lr);
  require.finite("momentum", options.momentum);
}

void run_rule(const NesterovAGOptions& options, const RuleStep& step) {
  const Array& velocity = step.state("v");
  const auto [lr, momentum] = options;
  run(step,
      [](Expr p, Expr v, Expr g, Expr rate, Expr kept, Expr by_v, Expr by_g) {
        v = kept * v + rate * g;
        return std::array{by_v * v + by_g * g + p, v};
      },
      {step.value(), velocity, step.grad(), -lr, momentum, momentum * momentum,
       -(1 + momentum) * lr},
      {step.value(), velocity});
}

void check_rule(const AdaGradOptions& options) {
  const RequireSetting require{"AdaGrad"};
  require.finite("lr", options.lr);
  require.not_negative("eps", options.eps);
}

void run_rule(const AdaGradOptions& options, const RuleStep& step) {
  const Array& total = step.state("h");
  const auto formula = [](Expr p, Expr h, Expr g, Expr rate, Expr eps) {
    h = g * g + h;
    return std::array{rate * (g / (sqrt(h) + eps)) + p, h};
  };
  // Without eps, a row that was never used becomes NaN.
  const auto runner =
      options.eps > 0 ? run_on_used_rows<decltype(formula)> : run<decltype(formula)>;
  runner(step, formula, {step.value(), total, step.grad(), -options.lr, options.eps},
         {step.value(), total});
}

void check_rule(const AdaDeltaOptions& options) {
  const RequireSetting require{"AdaDelta"};
  require.decay("rho", options.rho);
  require.not_negative("eps", options.eps);
}

void run_rule(const AdaDeltaOptions& options, const RuleStep& step) {
  const Array& of_grads = step.state("msg");
  const Array& of_steps = step.state("msdx");
  run(step,
      [](Expr p, Expr msg, Expr msdx, Expr g, Expr decay, Expr weight, Expr eps) {
        msg = averaged_square(msg, g, decay, weight);
        // The quotient of the squares would underflow for a large gradient.
        const Expr dx = sqrt(msdx + eps) * (g / sqrt(msg + eps));
        return std::array{p - dx, msg, averaged_square(msdx, dx, decay, weight)};
      },
      {step.value(), of_grads, of_steps, step.grad(), options.rho, 1 - options.rho, options.eps},
      {step.value(), of_grads, of_steps});
}

void check_rule(const RMSpropOptions& options) {
  const RequireSetting require{"RMSprop"};
  require.finite("lr", options.lr);
  require.decay("alpha", options.alpha);
  require.not_negative("eps", options.eps);
}

void run_rule(const RMSpropOptions& options, const RuleStep& step) {
  const Array& mean_square = step.state("ms");
  const auto divide_by = [&]<class Root>(Root /*root*/) {
    run(step,
        [](Expr p, Expr ms, Expr g, Expr rate, Expr decay, Expr weight, Expr eps) {
          ms = averaged_square(ms, g, decay, weight);
          return std::array{rate * (g / Root()(ms, eps)) + p, ms};
        },
        {step.value(), mean_square, step.grad(), -options.lr, options.alpha, 1 - options.alpha,
         options.eps},
        {step.value(), mean_square});
  };
  if (options.eps_inside_sqrt) {
    divide_by([](Expr ms, Expr eps) { return sqrt(ms + eps); });
  } else {
    divide_by([](Expr ms, Expr eps) { return sqrt(ms) + eps; });
  }
}

void check_rule(const RMSpropGravesOptions& options) {
  const RequireSetting require{"RMSpropGraves"};
  require.finite("lr", options.lr);
  require.decay("alpha", options.alpha);
  require.finite("momentum", options.momentum);
  require.not_negative("eps", options.eps);
}

void run_rule(const RMSpropGravesOptions& options, const RuleStep& step) {
  const Array& second = step.state("n");
  const Array& first = step.state("g");
  const Array& velocity = step.state("delta");
  run(step,
      [](Expr p, Expr n, Expr mean, Expr delta, Expr g, Expr rate, Expr decay, Expr weight,
         Expr momentum, Expr eps) {
        n = averaged_square(n, g, decay, weight);
        mean = decay * mean + weight * g;
        // Rounding can take a steady gradient's variance below 0, and an overflow to inf - inf.
        const Expr variance = where(n == kInfinity, n, maximum(n - mean * mean, 0));
        delta = momentum * delta + rate * (g / sqrt(variance + eps));
        return std::array{p + delta, n, mean, delta};
      },
      {step.value(), second, first, velocity, step.grad(), -options.lr, options.alpha,
       1 - options.alpha, options.momentum, options.eps},
      {step.value(), second, first, velocity});
}

void check_rule(const SMORMS3Options& options) {
  const RequireSetting require{"SMORMS3"};
  require.finite("lr", options.lr);
  require.not_negative("eps", options.eps);
}

void run_rule(const SMORMS3Options& options, const RuleStep& step) {
  const Array& memory = step.state("mem", 1);
  const Array& first = step.state("g");
  const Array& second = step.state("g2");
  run(step,
      [](Expr p, Expr mem, Expr mean, Expr ms, Expr g, Expr rate, Expr eps) {
        const Expr weight = 1 / (mem + 1);
        mean = (1 - weight) * mean + weight * g;
        ms = averaged_square(ms, g, 1 - weight, weight);
        const Expr steadiness = mean * (mean / (ms + eps));
        return std::array{p - minimum(steadiness, rate) * (g / (sqrt(ms) + eps)),
                          mem * (1 - steadiness) + 1, mean, ms};
      },
      {step.value(), memory, first, second, step.grad(), options.lr, options.eps},
      {step.value(), memory, first, second});
}

void check_rule(const MSVAGOptions& options) {
  const RequireSetting require{"MSVAG"};
  require.finite("lr", options.lr);
  require.decay("beta", options.beta);
  require.finite("eta", options.eta);
  require.finite("weight_decay_rate", options.weight_decay_rate);
}

void run_rule(const MSVAGOptions& options, const RuleStep& step) {
  const Array& first = step.state("m");
  const Array& second = step.state("v");
  const double beta = options.beta;
  const double power = std::pow(beta, step.t());
  // The share of one gradient's variance that their average has.
  const double rho = (1 - beta) * (1 + power) / ((1 + beta) * (1 - power));
  // An average of one gradient has no variance, and large odds would only magnify its rounding.
  const double rho_odds = rho >= 1 ? 0 : std::min(rho / (1 - rho), 9999.0);
  run(step,
      [](Expr p, Expr m, Expr v, Expr g, Expr decay, Expr weight, Expr unbias, Expr odds, Expr rate,
         Expr kept) {
        m = decay * m + weight * g;
        v = averaged_square(v, g, decay, weight);
        // No square of m is formed, since it may be out of range.
        const Expr relative_variance = (v / m) * (unbias / m) - 1;
        const Expr factor = 1 / (odds * relative_variance + 1);
        return std::array{rate * (m * where(factor > 0, minimum(factor, 1), 0)) + kept * p, m, v};
      },
      {step.value(), first, second, step.grad(), beta, 1 - beta, 1 - power, rho_odds,
       -options.eta * options.lr / (1 - power), 1 - options.eta * options.weight_decay_rate},
      {step.value(), first, second});
}

void check_rule(const AdamOptions& options, double initial_alpha) {
  const RequireSetting require{"Adam"};
  require.finite("alpha", options.alpha);
  require.decay("beta1", options.beta1);
  require.decay("beta2", options.beta2);
  require.not_negative("eps", options.eps);
  require.finite("eta", options.eta);
  require.finite("weight_decay_rate", options.weight_decay_rate);
  if (!options.adabound) return;
  require.not_negative("final_lr", options.final_lr);
  require.that(std::isfinite(options.gamma) && options.gamma > 0, "gamma", "finite and positive",
               options.gamma);
  require.that(initial_alpha > 0, "the first alpha", "positive with adabound", initial_alpha);
}

void run_rule(const AdamOptions& options, const RuleStep& step, double initial_alpha) {
  const Array& value = step.value();
  const Array& first = step.state("m");
  const Array& second = step.state("v");
  const auto t = static_cast<double>(step.t());
  const double beta1 = options.beta1;
  const double beta2 = options.beta2;
  const double alpha = options.alpha * std::sqrt(1 - std::pow(beta2, t)) / (1 - std::pow(beta1, t));

  if (!options.amsgrad && !options.adabound && options.weight_decay_rate == 0) {
    return run(step,
               [](Expr p, Expr m, Expr v, Expr g, Expr b1, Expr c1, Expr b2, Expr c2, Expr eps,
                  Expr rate) {
                 m = b1 * m + c1 * g;
                 v = averaged_square(v, g, b2, c2);
                 return std::array{rate * (m / (sqrt(v) + eps)) + p, m, v};
               },
               {value, first, second, step.grad(), beta1, 1 - beta1, beta2, 1 - beta2, options.eps,
                -options.eta * alpha},
               {value, first, second});
  }

  const double keep = 1 - options.eta * options.weight_decay_rate;
  double least = -kInfinity;
  double most = kInfinity;
  if (options.adabound) {
    const double final_lr = options.final_lr * options.alpha / initial_alpha;
    least = final_lr * (1 - 1 / (options.gamma * t + 1));
    most = final_lr * (1 + 1 / (options.gamma * t));
  }
  if (!options.amsgrad) {
    return run(step,
               [](Expr p, Expr m, Expr v, Expr g, Expr b1, Expr c1, Expr b2, Expr c2, Expr eps,
                  Expr rate, Expr lower, Expr upper, Expr gain, Expr kept) {
                 m = b1 * m + c1 * g;
                 v = averaged_square(v, g, b2, c2);
                 return std::array{BoundedStep{eps, rate, lower, upper, gain, kept}(p, m, v), m, v};
               },
               {value, first, second, step.grad(), beta1, 1 - beta1, beta2, 1 - beta2, options.eps,
                alpha, least, most, -options.eta, keep},
               {value, first, second});
  }
  const Array& largest = step.state("vhat");
  run(step,
      [](Expr p, Expr m, Expr v, Expr vhat, Expr g, Expr b1, Expr c1, Expr b2, Expr c2, Expr eps,
         Expr rate, Expr lower, Expr upper, Expr gain, Expr kept) {
        m = b1 * m + c1 * g;
        v = averaged_square(v, g, b2, c2);
        vhat = maximum(vhat, v);
        return std::array{BoundedStep{eps, rate, lower, upper, gain, kept}(p, m, vhat), m, v, vhat};
      },
      {value, first, second, largest, step.grad(), beta1, 1 - beta1, beta2, 1 - beta2, options.eps,
       alpha, least, most, -options.eta, keep},
      {value, first, second, largest});
}

}  // namespace catena
