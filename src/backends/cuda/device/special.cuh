#pragma once

// The special functions of the operations' table, for both back ends. V is float or double on a
// GPU, and a register of them on the CPU, so a value is chosen with `?:`, and `any` only skips
// work. The back end's prelude gives that, `Element`, the elementary functions, and the macros that
// say what to inline. scripts/fit_special_functions.py prints the fitted coefficients.
// NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no standard library
namespace math {

constexpr double kPi = 3.141592653589793;
constexpr double kRootOfHalf = 0.7071067811865476;
constexpr double kInverseRootOfPi = 0.5641895835477563;

template <class V>
constexpr bool kIsSingle = sizeof(Element<V>) == 4;

template <class V>
CATENA_INLINE V filled(double number) {
  return V{} + static_cast<Element<V>>(number);
}

/// The highest degree comes first.
template <class V, class... Terms>
CATENA_INLINE V polynomial(V x, double highest, Terms... terms) {
  V sum = filled<V>(highest);
  ((sum = sum * x + static_cast<Element<V>>(terms)), ...);
  return sum;
}

/// A series of Chebyshev's polynomials, by Clenshaw's recurrence. The highest degree comes first,
/// and floats skip the terms that are too small for them.
template <class V, class... Terms>
CATENA_INLINE V chebyshev(V t, Terms... terms) {
  V sum{};
  V before{};
  V next{};
  bool begun = !kIsSingle<V>;
  (((begun = begun || terms * terms > 1e-16)
        ? void((next = (t + t) * sum + (filled<V>(terms) - before), before = sum, sum = next))
        : void()),
   ...);
  return sum - t * before;
}

/// `exp(factor * x * x)`, without the rounding of the square. x is not negative, and the factor is
/// 1 or -1/2.
template <class V>
CATENA_INLINE V exp_of_square(V x, double factor) {
  const V largest = filled<V>(kIsSingle<V> ? 15 : 40);
  x = x > largest ? largest : x;
  const V rounder = filled<V>(kIsSingle<V> ? 0x1.8p15 : 0x1.8p32);
  const V high = (x + rounder) - rounder;  // short enough that its square is exact
  const V rest = filled<V>(factor) * (x - high) * (x + high);
  return math::exp(filled<V>(factor) * high * high) * polynomial(rest, 1. / 6, 0.5, 1, 1);
}

template <class V>
CATENA_APART V positive_erfcx_remainder(V x) {
  const V r = 1 / (x + 3);
  return r * chebyshev(1 - 6 * r, -4.7e-17, 8.19e-17, 5.193e-16, -2.3147e-15, -3.1287e-15,
                       4.4264e-14, -3.83693e-14, -6.676547e-13, 1.8373919e-12, 7.8553925e-12,
                       -4.230134e-11, -5.78485366e-11, 7.43202815e-10, -2.618761025e-10,
                       -1.06561434539e-08, 2.05834505302e-08, 1.205033637551e-07,
                       -4.946295020862e-07, -8.409357905988e-07, 8.4803073442443e-06,
                       -4.5905933333879e-06, -0.0001097689844995585, 0.0003082999207696942,
                       0.0008449308171517304, -0.0068806153569071953, 0.0076486460189168111,
                       0.092204205869469119, -0.60467618912200127, 1.0106578058675086);
}

template <class V>
CATENA_APART V erfcx(V x) {
  const V size = math::abs(x);
  const V mirrored = filled<V>(kInverseRootOfPi) / (size + positive_erfcx_remainder(size));
  if (!any(x < 0)) return mirrored;
  return x < 0 ? 2 * exp_of_square(size, 1) - mirrored : mirrored;
}

/// `1 / (sqrt(pi) erfcx(x)) - x`, which tends to `1 / 2x`. With it the derivatives of erfcx and
/// log_ndtr subtract no nearly equal numbers.
template <class V>
CATENA_APART V erfcx_remainder(V x) {
  const V positive = positive_erfcx_remainder(math::abs(x));
  if (!any(x < 0)) return positive;
  return x < 0 ? filled<V>(kInverseRootOfPi) / math::erfcx(x) - x : positive;
}

/// `ndtr(x)`, given `exp(-x^2 / 2)`.
template <class V>
CATENA_INLINE V ndtr_from_bell(V x, V bell) {
  V tail = bell;
  const V size = math::abs(x);
  if constexpr (kIsSingle<V>) {
    // GELU spends its time here, so floats have a short fit of their own.
    const V r = 1 / (size + 4);
    tail *= r * polynomial(r - 0.125F, 7296.91490974, -3364.48782701, -965.38381203, 248.52341789,
                           247.56435446, 95.49343616, 24.7765855, 4.86317764, 0.755285173);
  } else {
    tail *= 0.5 * math::erfcx(size * kRootOfHalf);
  }
  return x > 0 ? 1 - tail : tail;
}

template <class V>
CATENA_INLINE V ndtr(V x) {
  return ndtr_from_bell(x, exp_of_square(math::abs(x), -0.5));
}

template <class V>
CATENA_APART V log_ndtr(V x) {
  const V size = math::abs(x);
  const V scaled_tail = math::erfcx(size * filled<V>(kRootOfHalf)) / 2;
  return x < 0 ? math::log(scaled_tail) - x / 2 * x
               : math::log1p(-scaled_tail * exp_of_square(size, -0.5));
}

/// Past this GELU's gate is 0 or 1, and its slope 0, which an infinite x must not multiply.
template <class V>
CATENA_INLINE V short_of_gelu_limit(V x) {
  return x < -40 ? filled<V>(-40) : x > 40 ? filled<V>(40) : x;
}

template <class V>
CATENA_INLINE V gelu(V x) {
  return (x < -40 ? V{} : x) * ndtr(x);
}

template <class V>
CATENA_INLINE V gelu_slope(V x) {
  const V bell = exp_of_square(math::abs(x), -0.5);
  return ndtr_from_bell(x, bell) +
         short_of_gelu_limit(x) * filled<V>(kRootOfHalf * kInverseRootOfPi) * bell;
}

// The approximate gate, `(1 + tanh(u)) / 2`, is `sigmoid(2 u)`, which does not cancel on the left.
constexpr double kGeluLinear = 4 * kRootOfHalf * kInverseRootOfPi;
constexpr double kGeluCubic = 0.044715 * kGeluLinear;

template <class V>
CATENA_INLINE V tanh_gelu(V x) {
  return (x < -40 ? V{} : x) * math::sigmoid(x * polynomial(x * x, kGeluCubic, kGeluLinear));
}

template <class V>
CATENA_INLINE V tanh_gelu_slope(V x) {
  x = short_of_gelu_limit(x);
  const V odds = math::exp(math::abs(x) * polynomial(x * x, -kGeluCubic, -kGeluLinear));
  const V larger = 1 / (1 + odds);
  const V smaller = odds * larger;
  return (x < 0 ? smaller : larger) +
         x * polynomial(x * x, 3 * kGeluCubic, kGeluLinear) * larger * smaller;
}

/// `rest` is `1 - |x|`, which erfcinv knows more exactly than x.
template <class V>
CATENA_APART V erfinv(V x, V rest) {
  const V root = math::sqrt(4 - math::log(rest * (2 - rest)));
  const V t = filled<V>(4.25) / root - filled<V>(1.125);
  return x * root *
         chebyshev(t, -1.29e-17, 1.15e-17, 2.11e-17, -5.83e-17, 1.29e-17, 1.435e-16, -2.027e-16,
                   -1.609e-16, 7.433e-16, -3.824e-16, -1.6642e-15, 2.877e-15, 1.6422e-15,
                   -9.8458e-15, 5.4063e-15, 2.26993e-14, -3.82549e-14, -2.8387e-14, 1.397074e-13,
                   -4.521e-14, -3.809184e-13, 4.608048e-13, 7.860057e-13, -1.9663428e-12,
                   -9.920126e-13, 6.4044407e-12, -1.0888048e-12, -1.72382604e-11, 1.31290431e-11,
                   3.83121448e-11, -6.11669116e-11, -5.81606324e-11, 2.266477443e-10,
                   -1.89402281e-11, -7.898951621e-10, 6.716577184e-10, 2.750625599e-09,
                   -3.7157171562e-09, -1.01377668492e-08, 1.53220007648e-08, 3.89961556079e-08,
                   -5.17067040995e-08, -1.543425307369e-07, 1.418351769158e-07, 5.962618096023e-07,
                   -2.357853556897e-07, -2.1930502679125e-06, -4.043657293076e-07,
                   7.2386517490013e-06, 6.5310887192075e-06, -2.00369181134352e-05,
                   -3.94554874803412e-05, 3.24687555873706e-05, 0.0001777201149715362,
                   8.07229835707701e-05, -0.0005681146648683509, -0.0012102435283017281,
                   0.0006462042688044766, 0.0069355333473076486, 0.017510907293360464,
                   -0.041020396055079129, -0.29457300041048229, 0.75514964121731942);
}

// The next two are fitted from 1 to 9, with their zeros as factors. Below that they take one step
// of their recurrence, and above it Stirling's series.

template <class V>
CATENA_APART V positive_lgamma(V x) {
  const V r = 1 / (x < 1 ? x + 4 : x + 3);
  const V fit = r * (x - 1) * (x < 1 ? x : x - 2) *
                chebyshev(2 - 12 * r, 1.63e-17, -1.09e-17, 2.431e-16, -1.62e-16, 3.6497e-15,
                          -2.4089e-15, 5.51315e-14, -3.59601e-14, 8.38818e-13, -5.393385e-13,
                          1.28728443e-11, -8.1311997e-12, 1.996330455e-10, -1.232846232e-10,
                          3.1365554675e-09, -1.8804260822e-09, 5.01091642664e-08,
                          -2.88463995922e-08, 8.184496536708e-07, -4.442946468456e-07,
                          1.37874606088902e-05, -6.8327823828365e-06, 0.0002433348544301662,
                          -0.0001033133330233655, 0.0046505349920908838, -0.0014696362725776491,
                          0.10535446454082864, -0.01664361839605312, 2.1803757899118925);
  const V logarithm = math::log(x);
  const V near = fit + (x < 1 ? -logarithm : V{});
  if (!any(x > 9)) return near;
  const V inverse = 1 / x;
  const V series = polynomial(inverse * inverse, 1. / 156, -691. / 360360, 1. / 1188, -1. / 1680,
                              1. / 1260, -1. / 360, 1. / 12);
  const V far =
      (x - filled<V>(0.5)) * (logarithm - 1) + (inverse * series + filled<V>(0.4189385332046727));
  return x > 9 ? far : near;
}

template <class V>
CATENA_APART V positive_digamma(V x) {
  constexpr double kZeroHigh = 0x1.762d86p0;
  constexpr double kZeroLow = 1.2438149938918909e-08;
  const V r = 1 / (x < 1 ? x + 4 : x + 3);
  const V from_zero = x - (x < 1 ? filled<V>(kZeroHigh - 1) : filled<V>(kZeroHigh));
  const V fit =
      r * (from_zero - filled<V>(kZeroLow)) *
      chebyshev(2 - 12 * r, 2.24e-17, -8.01e-17, 3.124e-16, -1.1144e-15, 4.3576e-15, -1.54937e-14,
                6.08075e-14, -2.153381e-13, 8.488091e-13, -2.9916638e-12, 1.18534678e-11,
                -4.15410044e-11, 1.656231324e-10, -5.764146314e-10, 2.3159111747e-09,
                -7.9903975714e-09, 3.24175391308e-08, -1.106092375923e-07, 4.544797033376e-07,
                -1.5279264363123e-06, 6.3874746218914e-06, -2.1038070312618e-05,
                9.01762972658652e-05, -0.0002882263670378771, 0.0012854937721744277,
                -0.0039213850196023895, 0.01881341569086966, -0.053103379251462468,
                0.30144771067086995, -0.73962755518482093, 3.8829136456757882);
  const V inverse = 1 / x;
  const V near = x < 1 ? fit - inverse : fit;
  if (!any(x > 9)) return near;
  const V series = polynomial(inverse * inverse, -3617. / 8160, 1. / 12, -691. / 32760, 1. / 132,
                              -1. / 240, 1. / 252, -1. / 120, 1. / 12);
  return x > 9 ? math::log(x) - inverse * (filled<V>(0.5) + inverse * series) : near;
}

/// `pi x`, less the nearest multiple of pi.
template <class V>
CATENA_INLINE V reduced_angle(V x) {
  return filled<V>(kPi) * (x - math::round(x));
}

template <class V>
CATENA_APART V lgamma(V x) {
  const V size = math::abs(x);
  const V mirrored = positive_lgamma(size);
  if (!any(x < 0)) return mirrored;
  // From here on every number is whole, and so a pole.
  const V sine = size < filled<V>(0x1p52) ? math::abs(math::sin(reduced_angle(x))) : V{};
  const V log_sine = math::log(sine / filled<V>(kPi));
  return x < 0 ? (sine == 0 ? -log_sine : -log_sine - (math::log(size) + mirrored)) : mirrored;
}

template <class V>
CATENA_APART V digamma(V x) {
  const V mirrored = positive_digamma(x < 0 ? 1 - x : x);
  if (!any(x < 0)) return mirrored;
  const V angle = reduced_angle(x);
  // NOLINTNEXTLINE(misc-redundant-expression)
  const V pole = angle / angle;  // NaN at the whole numbers, where the two sides disagree
  return x < 0 ? mirrored - pole * filled<V>(kPi) / math::tan(angle) : mirrored;
}

/// `pow`, by products where the exponent is small and whole, as in polygamma of the usual orders.
template <class V>
CATENA_INLINE V quick_pow(V base, V exponent) {
  const V factors = exponent <= 12 && math::floor(exponent) == exponent ? exponent : V{};
  V product = base;
  for (V left = factors; any(left > 1); left -= 1) product = left > 1 ? product * base : product;
  if (!any(factors < 1)) return product;
  return factors < 1 ? math::pow(base, exponent) : product;
}

/// The sum of `(c / (q + k))^s` over k from 0, for q over 0, by Euler and Maclaurin's formula.
template <class V>
CATENA_APART V power_sum(V s, V q, V c) {
  V sum{};
  for (int k = 0; k < (kIsSingle<V> ? 4 : 9); ++k, q += 1) sum += quick_pow(c / q, s);
  // Bernoulli's numbers B(2k) / (2k)!.
  constexpr double kWeights[]{8.3333333333333333e-2,  -1.3888888888888889e-3,
                              3.3068783068783069e-5,  -8.2671957671957672e-7,
                              2.0876756987868099e-8,  -5.2841901386874932e-10,
                              1.3382536530684679e-11, -3.3896802963225829e-13,
                              8.5860620562778446e-15, -2.1748686985580619e-16};
  const V inverse = 1 / q;
  V tail = 1 / (s - 1) + inverse / 2;
  V factor = s * inverse * inverse;
  V rising = s;
  for (const double weight : kWeights) {
    tail += filled<V>(weight) * factor;
    factor *= ((rising + 1) * inverse) * ((rising + 2) * inverse);
    rising += 2;
  }
  const V power = quick_pow(c * inverse, s - 1);
  return power == 0 ? sum : sum + power * (c * tail);
}

/// The same for any q. Under 0 it needs a whole s, and takes the negative terms as a difference.
template <class V>
CATENA_APART V any_power_sum(V s, V q, V c) {
  const V fraction = q - math::floor(q);
  const V sum = power_sum(s, q > 0 ? q : fraction, c);
  if (!any(q < 0)) return sum;
  const V sign = math::floor(s / 2) * 2 == s ? filled<V>(1) : filled<V>(-1);
  const V whole =
      sum + sign * power_sum(s, -math::floor(-q) - q, c) - sign * power_sum(s, 1 - q, c);
  const V negative = math::floor(s) == s ? whole : math::sqrt(q);  // which is NaN
  return q < 0 ? (fraction == 0 ? sum : negative) : sum;
}

template <class V>
CATENA_APART V zeta(V s, V q) {
  return s < 1 ? math::sqrt(s - 1) : any_power_sum(s, q, filled<V>(1));  // NaN where it diverges
}

/// `(-1)^(n + 1) n! zeta(n + 1, x)`. The factorial goes into each term, since either factor alone
/// may be out of range.
template <class V>
CATENA_APART V polygamma(V n, V x) {
  if (!any(n != 0)) return math::digamma(x);
  const V root = any(n != 1) ? math::exp(positive_lgamma(n + 1) / (n + 1)) : filled<V>(1);
  const V size = any_power_sum(n + 1, x, root);
  V y = math::floor(n / 2) * 2 == n ? -size : size;
  if (any(n == 0)) y = n == 0 ? math::digamma(x) : y;
  return math::abs(math::floor(n)) == n ? y : math::sqrt(filled<V>(-1));
}

}  // namespace math
// NOLINTEND(modernize-use-std-numbers)
