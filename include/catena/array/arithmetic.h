#pragma once

#include "catena/array/array.h"

// Elementwise routines and products on arrays. Shapes broadcast as in NumPy. Two arrays must have
// one dtype, and a number takes its partner's. Integers wrap around on overflow.
namespace catena {

/// An array or a number, as an argument. It borrows the array, so do not store one.
class ArrayOrScalar {
 public:
  ArrayOrScalar(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  ArrayOrScalar(T number) : scalar_(number) {}

  /// Null for a number.
  const Array* array() const { return array_; }
  /// The number, if it is one.
  Scalar scalar() const { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_;
};

/// Arithmetic. Division is for floats only.
Array operator-(const Array& x);
Array operator+(const Array& a, ArrayOrScalar b);
Array operator-(const Array& a, ArrayOrScalar b);
Array operator*(const Array& a, ArrayOrScalar b);
Array operator/(const Array& a, ArrayOrScalar b);
Array operator+(Scalar a, const Array& b);
Array operator-(Scalar a, const Array& b);
Array operator*(Scalar a, const Array& b);
Array operator/(Scalar a, const Array& b);

// In place, through to every view of the storage: `a[0] += 1`.
const Array& operator+=(const Array& a, ArrayOrScalar b);
const Array& operator-=(const Array& a, ArrayOrScalar b);
const Array& operator*=(const Array& a, ArrayOrScalar b);
const Array& operator/=(const Array& a, ArrayOrScalar b);

// Comparisons give bool arrays. An integer array meets a fractional number at its true value.
Array operator==(const Array& a, const Array& b);
Array operator!=(const Array& a, const Array& b);
Array operator==(const Array& a, Scalar b);
Array operator!=(const Array& a, Scalar b);
Array operator<(const Array& a, ArrayOrScalar b);
Array operator<=(const Array& a, ArrayOrScalar b);
Array operator>(const Array& a, ArrayOrScalar b);
Array operator>=(const Array& a, ArrayOrScalar b);
Array operator==(Scalar a, const Array& b);
Array operator!=(Scalar a, const Array& b);
Array operator<(Scalar a, const Array& b);
Array operator<=(Scalar a, const Array& b);
Array operator>(Scalar a, const Array& b);
Array operator>=(Scalar a, const Array& b);

// Logic on bool arrays.
Array operator!(const Array& x);
Array operator&(const Array& a, const Array& b);
Array operator|(const Array& a, const Array& b);

/// For floats and integers.
Array abs(const Array& x);
Array square(const Array& x);
/// NaN on either side gives NaN.
Array maximum(const Array& a, ArrayOrScalar b);
Array minimum(const Array& a, ArrayOrScalar b);
/// `a` where the bool condition holds, else `b`. Two numbers take the default dtype.
Array where(const Array& condition, ArrayOrScalar a, ArrayOrScalar b);
/// These give bool arrays.
Array isnan(const Array& x);
Array isfinite(const Array& x);

// For floats only.
Array sqrt(const Array& x);
Array exp(const Array& x);
Array log(const Array& x);
Array tanh(const Array& x);
Array sin(const Array& x);
Array cos(const Array& x);
Array pow(const Array& base, ArrayOrScalar exponent);

struct MatmulOptions {
  /// Swap the operand's last two axes first.
  bool transa = false;
  bool transb = false;
};

/// NumPy's matmul: batch axes broadcast, and a 1-D operand is a row on the left, a column on the
/// right.
Array matmul(const Array& a, const Array& b, const MatmulOptions& options = {});

/// For `allclose`. With `equal_nan`, NaN matches NaN.
struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// Whether the shapes are equal and `|a - b| <= atol + rtol * |b|` everywhere. Dtypes may differ.
bool allclose(const Array& a, const Array& b, const Tolerance& tolerance = {});
/// Whether the shapes, dtypes and values are equal. NaN equals nothing.
bool array_equal(const Array& a, const Array& b);

}  // namespace catena
