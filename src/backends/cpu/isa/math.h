#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "backends/cpu/isa/simd.h"

// The prelude of the operations' table, on whole registers. exp, log, log1p, tanh, sigmoid and
// softplus of float are our own: branch-free, within 3 ulp, and right at zeros, infinities and NaN.
namespace catena::cpu::CATENA_ISA::math {

using Floats = Vector<float>;
using Doubles = Vector<double>;
using Ints = Vector<std::int32_t>;
using Longs = Vector<std::int64_t>;

inline Floats abs(Floats x) { return Floats(Ints(x) & INT32_MAX); }
inline Doubles abs(Doubles x) { return Doubles(Longs(x) & INT64_MAX); }
inline Longs abs(Longs x) { return x < 0 ? -x : x; }

#if defined(__AVX512F__)
inline Floats sqrt(Floats x) { return _mm512_maskz_sqrt_ps(0xFFFF, x); }
inline Doubles sqrt(Doubles x) { return _mm512_maskz_sqrt_pd(0xFF, x); }
inline Floats floor(Floats x) { return _mm512_maskz_roundscale_ps(0xFFFF, x, _MM_FROUND_FLOOR); }
inline Doubles floor(Doubles x) { return _mm512_maskz_roundscale_pd(0xFF, x, _MM_FROUND_FLOOR); }
inline Floats round(Floats x) { return _mm512_maskz_roundscale_ps(0xFFFF, x, _MM_FROUND_NINT); }
inline Doubles round(Doubles x) { return _mm512_maskz_roundscale_pd(0xFF, x, _MM_FROUND_NINT); }
inline bool any_lane(Ints mask) { return _mm512_movepi32_mask(__m512i(mask)) != 0; }
#define CATENA_MVEC_FLOATS "_ZGVeN16"
#define CATENA_MVEC_DOUBLES "_ZGVeN8"
#elif defined(__AVX2__)
inline Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
inline Doubles sqrt(Doubles x) { return _mm256_sqrt_pd(x); }
inline Floats floor(Floats x) { return _mm256_round_ps(x, _MM_FROUND_FLOOR); }
inline Doubles floor(Doubles x) { return _mm256_round_pd(x, _MM_FROUND_FLOOR); }
inline Floats round(Floats x) { return _mm256_round_ps(x, _MM_FROUND_NINT); }
inline Doubles round(Doubles x) { return _mm256_round_pd(x, _MM_FROUND_NINT); }
inline bool any_lane(Ints mask) { return _mm256_movemask_ps(Floats(mask)) != 0; }
#define CATENA_MVEC_FLOATS "_ZGVdN8"
#define CATENA_MVEC_DOUBLES "_ZGVdN4"
#else
inline bool any_lane(Ints mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
#endif

template <class Mask>
bool any(Mask mask) {
  return any_lane(Ints(mask));
}

#define CATENA_BY_LANE(name, function)                      \
  template <class V, class... Others>                       \
  [[gnu::noinline]] V name(V x, Others... others) {         \
    for (unsigned i = 0; i < sizeof x / sizeof x[0]; ++i) { \
      x[i] = std::function(x[i], others[i]...);             \
    }                                                       \
    return x;                                               \
  }
CATENA_BY_LANE(fmod, fmod)

// The library's functions of one operand that serve both floats and doubles.
// clang-format off
#define CATENA_LIBRARY_FUNCTIONS(F)                                              \
  F(sin) F(cos) F(tan) F(asin) F(acos) F(atan) F(sinh) F(cosh) F(asinh) F(acosh) \
  F(atanh) F(expm1) F(log2) F(log10) F(erf) F(erfc)
// clang-format on

#if defined(CATENA_MVEC_FLOATS)

// glibc's libmvec, by the names that the x86-64 vector ABI gives its functions.
#define CATENA_FROM_MVEC(name)                                  \
  Floats name(Floats x) asm(CATENA_MVEC_FLOATS "v_" #name "f"); \
  Doubles name(Doubles x) asm(CATENA_MVEC_DOUBLES "v_" #name);
CATENA_LIBRARY_FUNCTIONS(CATENA_FROM_MVEC)
#undef CATENA_FROM_MVEC
Floats atan2(Floats y, Floats x) asm(CATENA_MVEC_FLOATS "vv_atan2f");
Floats hypot(Floats x, Floats y) asm(CATENA_MVEC_FLOATS "vv_hypotf");
Floats library_pow(Floats x, Floats y) asm(CATENA_MVEC_FLOATS "vv_powf");
Doubles atan2(Doubles y, Doubles x) asm(CATENA_MVEC_DOUBLES "vv_atan2");
Doubles hypot(Doubles x, Doubles y) asm(CATENA_MVEC_DOUBLES "vv_hypot");
Doubles pow(Doubles x, Doubles y) asm(CATENA_MVEC_DOUBLES "vv_pow");
Doubles exp(Doubles x) asm(CATENA_MVEC_DOUBLES "v_exp");
Doubles log(Doubles x) asm(CATENA_MVEC_DOUBLES "v_log");
Doubles log1p(Doubles x) asm(CATENA_MVEC_DOUBLES "v_log1p");
Doubles tanh(Doubles x) asm(CATENA_MVEC_DOUBLES "v_tanh");

#if defined(__AVX512F__)

/// For a finite x over 0 and a finite y. Its error of 1e-10 vanishes in the rounding to float.
[[gnu::always_inline]] inline __m256 usual_pow(__m256 narrow_x, __m256 narrow_y) {
  const Doubles x = _mm512_maskz_cvtps_pd(0xFF, narrow_x);
  const Doubles y = _mm512_maskz_cvtps_pd(0xFF, narrow_y);
  // x = 2^n m with m near 1, and log(m) = 2 atanh(s).
  const Doubles n = _mm512_maskz_getexp_pd(0xFF, x * std::numbers::sqrt2);
  const Doubles m = _mm512_maskz_scalef_pd(0xFF, x, -n);
  const Doubles s = (m - 1) / (m + 1);
  Doubles series{};
#pragma GCC unroll 8
  for (int k = 13; k > 0; k -= 2) series = series * (s * s) + 2 * std::numbers::log2e / k;
  const Doubles power = y * (series * s + n);
  const Doubles whole = _mm512_maskz_roundscale_pd(0xFF, power, _MM_FROUND_NO_EXC);
  const Doubles r = (power - whole) * std::numbers::ln2;
  constexpr std::array kInverseFactorials{1. / 362880, 1. / 40320, 1. / 5040, 1. / 720, 1. / 120,
                                          1. / 24,     1. / 6,     0.5,       1.,       1.};
  Doubles growth{};
#pragma GCC unroll 10
  for (const double term : kInverseFactorials) growth = growth * r + term;
  return _mm512_maskz_cvtpd_ps(0xFF, _mm512_maskz_scalef_pd(0xFF, growth, whole));
}

/// libmvec's looks up tables by gathers, which many of these processors run slowly.
[[gnu::always_inline]] inline Floats pow(Floats x, Floats y) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const __mmask16 usual = _mm512_cmp_ps_mask(x, Floats{}, _CMP_GT_OQ) &
                          _mm512_cmp_ps_mask(x, splat(kLargest), _CMP_LE_OQ) &
                          _mm512_cmp_ps_mask(abs(y), splat(kLargest), _CMP_LE_OQ);
  const __m256 low =
      usual_pow(_mm512_maskz_extractf32x8_ps(0xFF, x, 0), _mm512_maskz_extractf32x8_ps(0xFF, y, 0));
  const __m256 high =
      usual_pow(_mm512_maskz_extractf32x8_ps(0xFF, x, 1), _mm512_maskz_extractf32x8_ps(0xFF, y, 1));
  const Floats own = _mm512_maskz_insertf32x8(0xFFFF, _mm512_castps256_ps512(low), high, 1);
  if (usual == 0xFFFF) [[likely]]
    return own;
  return _mm512_mask_blend_ps(usual, library_pow(x, y), own);
}

#else
inline Floats pow(Floats x, Floats y) { return library_pow(x, y); }
#endif

#else

#define CATENA_FROM_LIBM(name) CATENA_BY_LANE(name, name)
CATENA_LIBRARY_FUNCTIONS(CATENA_FROM_LIBM)
CATENA_FROM_LIBM(sqrt)
CATENA_FROM_LIBM(floor)
CATENA_FROM_LIBM(atan2)
CATENA_FROM_LIBM(hypot)
CATENA_FROM_LIBM(pow)
CATENA_FROM_LIBM(exp)
CATENA_FROM_LIBM(log)
CATENA_FROM_LIBM(log1p)
CATENA_FROM_LIBM(tanh)
CATENA_BY_LANE(round, nearbyint)
#undef CATENA_FROM_LIBM

#endif

#undef CATENA_LIBRARY_FUNCTIONS
#undef CATENA_BY_LANE

// ln 2 in two parts, the first short enough that its product with an exponent is exact.
inline constexpr float kLn2High = 0x1.62e4p-1F;
inline constexpr float kLn2Low = 0x1.7f7d1cp-20F;

/// `exp(x) = 2^n (1 + fraction)`.
struct ExpParts {
  Floats n;
  Ints exponent;
  Floats fraction;
};

[[gnu::always_inline]] inline ExpParts exp_parts(Floats x) {
  constexpr float kRounder = 0x1.8p23F;  // a sum with it has the rounded integer in its low bits
  const Floats shifted = x * 0x1.715476p0F + kRounder;
  const Floats n = shifted - kRounder;
  const Floats r = x - n * kLn2High - n * kLn2Low;
  // Taylor's series, in two halves that run side by side. |r| is at most ln(2) / 2.
  const Floats r2 = r * r;
  const Floats even = (r2 * (1.F / 720) + 1.F / 24) * r2 + 0.5F;
  const Floats odd = (r2 * (1.F / 5040) + 1.F / 120) * r2 + 1.F / 6;
  return {n, Ints(shifted) - std::bit_cast<std::int32_t>(kRounder), (odd * r + even) * r2 + r};
}

[[gnu::always_inline]] inline Floats power_of_two(Ints n) { return Floats((n + 127) << 23); }

[[gnu::always_inline]] inline Floats exp(Floats x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  // Without an instruction that scales, the edges are a third of the work. The bits are the same.
  if (_mm256_movemask_ps(Floats(abs(x) < 87.F)) == 0xFF) [[likely]] {
    const ExpParts usual = exp_parts(x);
    return Floats(Ints(usual.fraction + 1.F) + (usual.exponent << 23));
  }
#endif
  // A lane that gives 0 skips the arithmetic, where it would take the slow path for underflow.
  const auto vanishes = x < -104.F;
  const ExpParts parts = exp_parts(vanishes ? Floats{} : x > 89.F ? splat(89.F) : x);
#if defined(__AVX512F__)
  const Floats y = _mm512_maskz_scalef_ps(0xFFFF, parts.fraction + 1.F, parts.n);
#else
  // Two steps reach the denormals and infinity.
  const Ints half = parts.exponent >> 1;
  const Floats y =
      (parts.fraction + 1.F) * power_of_two(half) * power_of_two(parts.exponent - half);
#endif
  return vanishes ? Floats{} : y;
}

[[gnu::always_inline]] inline Floats tanh(Floats x) {
  const Floats size = abs(x);
  const ExpParts parts = exp_parts(size > 10.F ? splat(20.F) : size + size);
  const Floats scale = power_of_two(parts.exponent);
  const Floats expm1 = scale * parts.fraction + (scale - 1.F);
  return Floats(Ints(expm1 / (expm1 + 2.F)) | (Ints(x) & INT32_MIN));
}

[[gnu::always_inline]] inline Floats log(Floats x) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto is_denormal = x < 0x1p-126F;
  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Ints bits = Ints(is_denormal ? x * 0x1p24F : x);
  const Ints exponent = (bits - 0x3F3504F3) >> 23;
  const Floats f = Floats(bits - (exponent << 23)) - 1.F;
  const Floats n = __builtin_convertvector(is_denormal ? exponent - 24 : exponent, Floats);
  // log(1 + f) = 2 atanh(s).
  const Floats s = f / (f + 2.F);
  const Floats z = s * s;
  const Floats tail = (((z * (2.F / 9) + 2.F / 7) * z + 2.F / 5) * z + 2.F / 3) * z;
  const Floats y = n * kLn2High + (f - (s * (f - tail) - n * kLn2Low));
  const Floats at_edge = x == 0.F ? splat(-kInfinity) : splat(NAN);
  return x > 0.F ? (x == kInfinity ? x : y) : at_edge;
}

[[gnu::always_inline]] inline Floats log1p(Floats x) {
  const Floats rounded = x + 1.F;
  const Floats lost = (x - (rounded - 1.F)) / rounded;  // NaN at -1 and at infinity
  return rounded == 1.F ? x : log(rounded) + (abs(lost) < 1.F ? lost : Floats{});
}

template <class V>
[[gnu::always_inline]] inline V sigmoid(V x) {
  const V small = exp(-abs(x));
  return (x < 0 ? small : V{} + 1) / (small + 1);
}

template <class V>
[[gnu::always_inline]] inline V softplus(V x) {
  return (x < 0 ? V{} : x) + log1p(exp(-abs(x)));
}

template <class V>
using Element = std::remove_cvref_t<decltype(V{}[0])>;

}  // namespace catena::cpu::CATENA_ISA::math
