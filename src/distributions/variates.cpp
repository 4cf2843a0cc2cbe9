#include "distributions/variates.h"

#include <array>
#include <limits>

#include "catena/array/index.h"
#include "catena/array/random.h"
#include "catena/functions/fuse.h"
#include "distributions/formulas.h"

namespace catena::distributions {
namespace {

/// The Cornish-Fisher expansion of w = log(x / k): row m, column i is the coefficient of
/// `eta^i / k^m`, where eta = z / sqrt(k), for i + 2m up to 13. Equating the densities of w and z
/// gives `eta^2 / 2 + w - exp(w) + log(dw/deta) / k = a function of k`, which fixes them in turn.
constexpr std::array<std::array<double, 14>, 7> kGammaQuantileSeries{{
    {0, 1, -0.166666666667, 0.0277777777778, -0.0037037037037, 0.000231481481481, 5.87889476778e-05,
     -2.55364491476e-05, 4.89907897315e-06, -2.42827612298e-07, -1.85406221072e-07,
     7.54246485541e-08, -1.47216272807e-08, 5.15988734108e-10},
    {-0.333333333333, 0.138888888889, -0.0364197530864, 0.0059670781893, -0.000110229276896,
     -0.000305192207198, 0.000112461079539, -1.97017821761e-05, -6.15734316771e-07,
     1.62624554785e-06, -5.63637716983e-07, 9.3577338373e-08},
    {-0.0358024691358, 0.0154063786008, -0.00200127376053, -0.00101848449714, 0.000701139852374,
     -0.00020844305229, 2.14437204511e-05, 1.09429582076e-05, -6.72845050555e-06,
     1.84329663029e-06},
    {0.00145012737605, -0.00284815440808, 0.00205887422794, -0.000804337287676, 0.000130989528025,
     4.72340090014e-05, -4.24786252336e-05, 1.54143519083e-05},
    {0.001969720063, -0.00113591813238, 0.000108957902314, 0.000247864348589, -0.000195624875253,
     7.69047722324e-05},
    {-0.000583721310982, 0.000899253382929, -0.000646721355661, 0.000253839357273},
    {-0.000705322347117, 0.000374987127508},
}};

/// Under this rate a count comes from the cdf's own terms, of which the rest sum to under 1e-10.
constexpr double kSmallRate = 20;
constexpr int kSmallRateTerms = 55;

/// Counts the n whose cdf is under u. `rest` is `(u - cdf(n)) exp(lam) / lam^n`, which takes one
/// multiplication and one subtraction a term.
Expr small_poisson_quantile(Expr lam, Expr u) {
  const Expr inverse = 1 / lam;
  Expr rest = u * exp(lam) - 1;
  Expr count = rest > 0;
  double factorial = 1;
  for (int n = 1; n < kSmallRateTerms; ++n) {
    factorial *= n;
    rest = rest * inverse - 1 / factorial;
    count = count + (rest > 0);
  }
  return count;
}

/// A count is at least n exactly when the n-th event, whose time is Gamma(n, 1), comes before lam.
/// A short expansion leaves two candidates, and that test chooses.
Expr large_poisson_quantile(Expr lam, Expr z) {
  const Expr root = sqrt(lam);
  const Expr guess = lam + root * z + (2 + z * z) * (1.0 / 6 - z / (72 * root));
  const Expr n = maximum(floor(guess + 0.5), 1);
  return n - (n * exp(log_gamma_quantile(n, -z)) > lam);
}

}  // namespace

Array open_uniform(const Shape& shape, Dtype dtype, Device device) {
  return uniform(shape, spacing_at_one(dtype) / 4, 1, dtype, device);
}

double least_sample(Dtype dtype) {
  if (dtype == float16) return 0x1p-24;
  return dtype == float64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

double spacing_at_one(Dtype dtype) {
  switch (dtype) {
    case float16: return 0x1p-10;
    case bfloat16: return 0x1p-7;
    case float32: return 0x1p-23;
    default: return 0x1p-52;
  }
}

Expr log_gamma_quantile(Expr k, Expr z) {
  const Expr inverse = 1 / k;
  const Expr eta = z * sqrt(inverse);
  const auto row = [&](std::size_t m) {
    const auto& coefficients = kGammaQuantileSeries[m];
    std::size_t i = coefficients.size() - 1 - 2 * m;
    Expr total = coefficients[i];
    while (i-- > 0) total = total * eta + coefficients[i];
    return total;
  };
  std::size_t m = kGammaQuantileSeries.size() - 1;
  Expr total = row(m);
  while (m-- > 0) total = total * inverse + row(m);
  return total;
}

// Gamma(k) is Gamma(k + 1) times a uniform variate to the power 1 / k. Six such steps reach a
// concentration at which the quantile is a polynomial in a normal variate.
Variable log_gamma_variates(const Shape& shape, const Variable& k) {
  static const auto boosted = fuse("gamma_variates", [](Expr concentration, Expr z) {
    return log_gamma_quantile(concentration + kGammaBoost, z);
  });
  static const auto lowered_again = fuse(
      "gamma_variates", [](Expr w, Expr a, Expr u0, Expr u1, Expr u2, Expr u3, Expr u4, Expr u5) {
        const std::array<Expr, kGammaBoost> uniforms{u0, u1, u2, u3, u4, u5};
        for (int i = 0; i < kGammaBoost; ++i) w = w + log(uniforms[i]) / (a + i);
        // Kept finite, so that the difference of two is a number.
        return guarded(a > 0, maximum(w, -1e38));
      });
  const Variable w = boosted(k, normal(shape, 0, 1, k.dtype(), k.device()));
  const Array all = open_uniform({kGammaBoost, shape.elements()}, k.dtype(), k.device());
  const auto u = [&](int i) { return all[i].reshape(shape); };
  return lowered_again(w, k, u(0), u(1), u(2), u(3), u(4), u(5));
}

Expr poisson_quantile(Expr lam, Expr z) {
  const Expr large = where(lam == kEndless, lam, large_poisson_quantile(lam, z));
  return where(lam < kSmallRate, small_poisson_quantile(lam, ndtr(z)), large);
}

}  // namespace catena::distributions
