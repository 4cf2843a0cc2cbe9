#pragma once

// CUDA's keywords and built-in functions, for compiling a kernel with the host's compiler. One
// thread runs at a time, so plain accesses are atomic.

#include "machine.h"

// NOLINTBEGIN(readability-identifier-naming)
#define __global__
#define __launch_bounds__(threads)
#define __grid_constant__
#define __shared__ static
#define threadIdx (host_machine->thread)
#define blockIdx (host_machine->block)
#define gridDim (host_machine->grid)
#define memcpy __builtin_memcpy

extern "C" {
const cuda_host::Machine* host_machine;

#define FROM_LIBM(name) \
  float name##f(float); \
  double name(double);
FROM_LIBM(sqrt)
FROM_LIBM(exp)
FROM_LIBM(log)
FROM_LIBM(log1p)
FROM_LIBM(tanh)
FROM_LIBM(sin)
FROM_LIBM(cos)
FROM_LIBM(fabs)
FROM_LIBM(tan)
FROM_LIBM(asin)
FROM_LIBM(acos)
FROM_LIBM(atan)
FROM_LIBM(sinh)
FROM_LIBM(cosh)
FROM_LIBM(asinh)
FROM_LIBM(acosh)
FROM_LIBM(atanh)
FROM_LIBM(expm1)
FROM_LIBM(log2)
FROM_LIBM(log10)
FROM_LIBM(erf)
FROM_LIBM(erfc)
FROM_LIBM(floor)
FROM_LIBM(rint)
#define OF_TWO_FROM_LIBM(name) \
  float name##f(float, float); \
  double name(double, double);
OF_TWO_FROM_LIBM(pow)
OF_TWO_FROM_LIBM(fmod)
OF_TWO_FROM_LIBM(atan2)
OF_TWO_FROM_LIBM(hypot)
double frexp(double, int*);
double ldexp(double, int);
}

inline void __syncthreads() { host_machine->barrier(); }

inline unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int mask) {
  if (lanes != 0xFFFFFFFFU) __builtin_trap();
  return host_machine->shuffle_xor(value, mask);
}

inline float half_to_float(unsigned short bits) { return host_machine->half_to_float(bits); }
inline unsigned short float_to_half(float value) { return host_machine->float_to_half(value); }

inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<__uint128_t>(a) * b >> 64;
}

template <class T>
T atomicAdd(T* address, T term) {
  const T old = *address;
  *address = old + term;
  return old;
}

template <class T>
T atomicCAS(T* address, T expected, T wanted) {
  const T old = *address;
  if (old == expected) *address = wanted;
  return old;
}
// NOLINTEND(readability-identifier-naming)
