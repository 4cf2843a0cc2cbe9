#pragma once

#include <limits>
#include <numbers>

#include "kernels/tracer.h"

// Pieces of formulas that several distributions share.
//
// Where a factor can be infinite they multiply with `times`. A branch that `where` leaves out has a
// gradient of 0, which then stays 0 instead of becoming NaN.
namespace catena::distributions {

inline constexpr double kEndless = std::numeric_limits<double>::infinity();
inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
/// `log(2 pi) / 2`.
inline constexpr double kLogRootTwoPi = 0.91893853320467274178;

inline Expr times(Expr a, Expr b) { return multiply_or_zero(a, b); }
inline Expr squared(Expr a) { return times(a, a); }
inline Expr both(Expr a, Expr b) { return where(a, b, 0); }
inline Expr either(Expr a, Expr b) { return where(a, 1, b); }

/// The value if `is_valid`, else NaN.
inline Expr guarded(Expr is_valid, Expr value) { return value + where(is_valid, 0, kUndefined); }

/// `log(a / b)`, accurate where they are close, and where the ratio does not fit the dtype.
inline Expr log_ratio(Expr a, Expr b) {
  const Expr excess = (a - b) / b;
  return where(abs(excess) < 0.5, log1p(excess), log(a) - log(b));
}

/// What one outcome adds to an entropy.
inline Expr entropy_term(Expr p, Expr log_p) { return where(p == 0, 0, -times(p, log_p)); }

/// What one outcome adds to a KL divergence. p may have underflowed where its logarithm has not.
inline Expr divergence_term(Expr p, Expr log_p, Expr log_q) {
  return where(log_p == -kEndless, 0, where(log_q == -kEndless, kEndless, times(p, log_p - log_q)));
}

/// The entropy of Gamma(k, 1). For large k its terms cancel, and Stirling's series takes over.
inline Expr gamma_entropy(Expr k) {
  const Expr r = 1 / maximum(k, 1);
  const Expr far = kLogRootTwoPi + 0.5 + 0.5 * log(k) - r * (1.0 / 3 + r * (1.0 / 12 + r / 90));
  return where(k > 1000, far, k + lgamma(k) + times(1 - k, digamma(k)));
}

/// The KL divergence of Gamma(a, 1) from Gamma(b, 1).
inline Expr gamma_divergence(Expr a, Expr b) {
  return (a - b) * digamma(a) + (lgamma(b) - lgamma(a));
}

}  // namespace catena::distributions
