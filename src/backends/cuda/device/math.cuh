#pragma once

#include "prelude.cuh"

// The prelude of the operations' table.
namespace math {

#define CATENA_FROM_LIBRARY(name)                     \
  inline float name(float x) { return ::name##f(x); } \
  inline double name(double x) { return ::name(x); }
CATENA_FROM_LIBRARY(sqrt)
CATENA_FROM_LIBRARY(exp)
CATENA_FROM_LIBRARY(log)
CATENA_FROM_LIBRARY(log1p)
CATENA_FROM_LIBRARY(tanh)
CATENA_FROM_LIBRARY(sin)
CATENA_FROM_LIBRARY(cos)
CATENA_FROM_LIBRARY(tan)
CATENA_FROM_LIBRARY(asin)
CATENA_FROM_LIBRARY(acos)
CATENA_FROM_LIBRARY(atan)
CATENA_FROM_LIBRARY(sinh)
CATENA_FROM_LIBRARY(cosh)
CATENA_FROM_LIBRARY(asinh)
CATENA_FROM_LIBRARY(acosh)
CATENA_FROM_LIBRARY(atanh)
CATENA_FROM_LIBRARY(expm1)
CATENA_FROM_LIBRARY(log2)
CATENA_FROM_LIBRARY(log10)
CATENA_FROM_LIBRARY(erf)
CATENA_FROM_LIBRARY(erfc)
CATENA_FROM_LIBRARY(floor)
#undef CATENA_FROM_LIBRARY

#define CATENA_FROM_LIBRARY(name)                                 \
  inline float name(float x, float y) { return ::name##f(x, y); } \
  inline double name(double x, double y) { return ::name(x, y); }
CATENA_FROM_LIBRARY(pow)
CATENA_FROM_LIBRARY(fmod)
CATENA_FROM_LIBRARY(atan2)
CATENA_FROM_LIBRARY(hypot)
#undef CATENA_FROM_LIBRARY

inline float round(float x) { return ::rintf(x); }
inline double round(double x) { return ::rint(x); }

inline float abs(float x) { return ::fabsf(x); }
inline double abs(double x) { return ::fabs(x); }
inline Index abs(Index x) { return x < 0 ? -x : x; }

template <class T>
T sigmoid(T x) {
  const T small = math::exp(-math::abs(x));
  return (x < 0 ? small : T{1}) / (small + 1);
}

template <class T>
T softplus(T x) {
  return (x < 0 ? T{0} : x) + math::log1p(math::exp(-math::abs(x)));
}

template <class T>
using Element = T;

inline bool any(bool condition) { return condition; }

}  // namespace math

#define CATENA_INLINE inline
#define CATENA_APART __attribute__((noinline))
#include "special.cuh"
