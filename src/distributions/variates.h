#pragma once

#include "catena/autograd/variable.h"
#include "catena/kernels/expr.h"

// The noise behind samples. Nothing here rejects a draw, so the work does not depend on the values.
namespace catena::distributions {

/// Uniform between 0 and 1, and never either. The dtype is float32 or float64.
Array open_uniform(const Shape& shape, Dtype dtype, Device device);

/// The smallest positive number of a dtype that arithmetic does not flush to 0.
double least_sample(Dtype dtype);
/// The distance from 1 to the next number of a dtype.
double spacing_at_one(Dtype dtype);

/// From this concentration on, the cdf of `log_gamma_quantile` is within 3e-9 of the true one.
inline constexpr int kGammaBoost = 6;

/// `log(x / k)`, where x is as far into Gamma(k, 1) as z is into the standard normal distribution.
Expr log_gamma_quantile(Expr k, Expr z);

/// `log(x / (k + kGammaBoost))` for draws x of Gamma(k, 1), as a smooth function of k. Neither a
/// tiny k nor a huge one loses digits in this form. k is float32 or float64.
Variable log_gamma_variates(const Shape& shape, const Variable& k);

/// The count that is as far into Poisson(lam) as z is into the standard normal distribution. It
/// needs float64.
Expr poisson_quantile(Expr lam, Expr z);

}  // namespace catena::distributions
