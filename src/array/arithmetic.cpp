#include "catena/array/arithmetic.h"

#include <cmath>
#include <limits>

#include "array/routines.h"
#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "kernels/program.h"

namespace catena {
namespace {

Input input_of(ArrayOrScalar argument) {
  return argument.array() != nullptr ? Input(*argument.array()) : Input(argument.scalar());
}

/// The dtype of the arrays among the two.
Dtype checked_dtype(const char* function, Takes takes, ArrayOrScalar a, ArrayOrScalar b) {
  const Array* first = a.array() != nullptr ? a.array() : b.array();
  const Dtype dtype = first != nullptr ? first->dtype() : config().dtype;
  if (b.array() != nullptr) require_same_dtype(function, dtype, b.array()->dtype());
  require_kind(function, takes, dtype);
  return dtype;
}

Array unary(const char* function, Op op, Takes takes, const Array& x) {
  return map(function, program_of(op), {x}, checked_dtype(function, takes, x, x));
}

Array binary(const char* function, Op op, Takes takes, ArrayOrScalar a, ArrayOrScalar b) {
  return map(function, program_of(op), {input_of(a), input_of(b)},
             checked_dtype(function, takes, a, b));
}

const Array& in_place(const char* function, Op op, Takes takes, const Array& a, ArrayOrScalar b) {
  const FunctionScope scope(function);
  checked_dtype(function, takes, a, b);
  require_writable(function, a);
  const Array source = b.array() != nullptr ? safe_source(function, *b.array(), a) : Array();
  launch(primitive::Map{&program_of(op)}, {a, source.defined() ? Input(source) : input_of(b)}, {a});
  return a;
}

/// The nearest value of a half type.
double rounded(double value, Dtype dtype) {
  const UnrecordedScope unrecorded;
  return full({}, value, float64, Device()).astype(dtype).item();
}

Array compare(const char* function, Op op, ArrayOrScalar a, ArrayOrScalar b) {
  const FunctionScope scope(function);
  const Dtype dtype = checked_dtype(function, Takes::anything, a, b);
  Array converted;
  if (a.array() == nullptr || b.array() == nullptr) {
    ArrayOrScalar& number = a.array() == nullptr ? a : b;
    ArrayOrScalar& partner = a.array() == nullptr ? b : a;
    const double value = number.scalar().to_double();
    if (dtype == float16 || dtype == bfloat16) {
      number = rounded(value, dtype);
    } else if (!is_floating(dtype) && !number.scalar().is_integer() &&
               !(value == std::trunc(value) && std::abs(value) < 0x1p63)) {
      partner = converted = partner.array()->astype(float64);
    }
  }
  return map(function, program_of(op), {input_of(a), input_of(b)}, bool_);
}

Array logic(const char* function, Op op, const Array& a, ArrayOrScalar b) {
  const Dtype dtype = checked_dtype(function, Takes::anything, a, b);
  if (dtype != bool_) fail<DtypeError>(function, "needs bool arrays, but got {}", dtype);
  return map(function, program_of(op), {a, input_of(b)}, bool_);
}

}  // namespace

void add_into(const Array& total, const Array& addend) {
  if (total.size() == addend.size()) {
    launch(primitive::Map{&program_of(Op::add)}, {total, addend}, {total});
  } else {
    launch(primitive::Map{&identity_program(), 1, true}, {addend}, {total});
  }
}

Array operator-(const Array& x) { return unary("negative", Op::negate, Takes::numbers, x); }

#define CATENA_OPERATOR(symbol, op, takes)                           \
  Array operator symbol(const Array& a, ArrayOrScalar b) {           \
    return binary(#op, Op::op, Takes::takes, a, b);                  \
  }                                                                  \
  Array operator symbol(Scalar a, const Array& b) {                  \
    return binary(#op, Op::op, Takes::takes, a, b);                  \
  }                                                                  \
  const Array& operator symbol##=(const Array& a, ArrayOrScalar b) { \
    return in_place(#op, Op::op, Takes::takes, a, b);                \
  }
CATENA_OPERATOR(+, add, numbers)
CATENA_OPERATOR(-, subtract, numbers)
CATENA_OPERATOR(*, multiply, numbers)
CATENA_OPERATOR(/, divide, floats)
#undef CATENA_OPERATOR

Array operator==(const Array& a, const Array& b) { return compare("==", Op::equal, a, b); }
Array operator!=(const Array& a, const Array& b) { return compare("!=", Op::not_equal, a, b); }
Array operator==(const Array& a, Scalar b) { return compare("==", Op::equal, a, b); }
Array operator!=(const Array& a, Scalar b) { return compare("!=", Op::not_equal, a, b); }
Array operator<(const Array& a, ArrayOrScalar b) { return compare("<", Op::less, a, b); }
Array operator<=(const Array& a, ArrayOrScalar b) { return compare("<=", Op::less_equal, a, b); }
Array operator>(const Array& a, ArrayOrScalar b) { return compare(">", Op::less, b, a); }
Array operator>=(const Array& a, ArrayOrScalar b) { return compare(">=", Op::less_equal, b, a); }
Array operator==(Scalar a, const Array& b) { return compare("==", Op::equal, a, b); }
Array operator!=(Scalar a, const Array& b) { return compare("!=", Op::not_equal, a, b); }
Array operator<(Scalar a, const Array& b) { return b > a; }
Array operator<=(Scalar a, const Array& b) { return b >= a; }
Array operator>(Scalar a, const Array& b) { return b < a; }
Array operator>=(Scalar a, const Array& b) { return b <= a; }

Array operator!(const Array& x) { return logic("!", Op::equal, x, 0); }
Array operator&(const Array& a, const Array& b) { return logic("&", Op::multiply, a, b); }
Array operator|(const Array& a, const Array& b) { return logic("|", Op::add, a, b); }

Array abs(const Array& x) { return unary("abs", Op::abs, Takes::numbers, x); }
Array square(const Array& x) { return unary("square", Op::square, Takes::numbers, x); }
Array sqrt(const Array& x) { return unary("sqrt", Op::sqrt, Takes::floats, x); }
Array exp(const Array& x) { return unary("exp", Op::exp, Takes::floats, x); }
Array log(const Array& x) { return unary("log", Op::log, Takes::floats, x); }
Array tanh(const Array& x) { return unary("tanh", Op::tanh, Takes::floats, x); }
Array sin(const Array& x) { return unary("sin", Op::sin, Takes::floats, x); }
Array cos(const Array& x) { return unary("cos", Op::cos, Takes::floats, x); }

Array pow(const Array& base, ArrayOrScalar exponent) {
  return binary("pow", Op::pow, Takes::floats, base, exponent);
}

Array maximum(const Array& a, ArrayOrScalar b) {
  return binary("maximum", Op::maximum, Takes::anything, a, b);
}

Array minimum(const Array& a, ArrayOrScalar b) {
  return binary("minimum", Op::minimum, Takes::anything, a, b);
}

Array where(const Array& condition, ArrayOrScalar a, ArrayOrScalar b) {
  if (condition.dtype() != bool_) {
    fail<DtypeError>("where", "the condition must be bool, not {}", condition.dtype());
  }
  return map("where", program_of(Op::where), {condition, input_of(a), input_of(b)},
             checked_dtype("where", Takes::anything, a, b));
}

Array isnan(const Array& x) { return map("isnan", program_of(Op::not_equal), {x, x}, bool_); }

Array isfinite(const Array& x) {
  // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN for infinities and NaN
  return map("isfinite", program_of([](Expr v) { return v - v == 0; }), {x}, bool_);
}

bool allclose(const Array& a, const Array& b, const Tolerance& tolerance) {
  const FunctionScope scope("allclose");
  if (a.shape() != b.shape()) return false;
  const Program& close = program_of([](Expr x, Expr y, Expr rtol, Expr atol, Expr equal_nan) {
    const Expr is_near = abs(x - y) <= atol + rtol * abs(y);
    const Expr is_finite = abs(y) < std::numeric_limits<double>::infinity();
    return (x == y) + is_near * is_finite + equal_nan * (x != x) * (y != y);  // NOLINT
  });
  const Array wide = b.astype(float64);
  return all(map("allclose", close, {a, wide, tolerance.rtol, tolerance.atol, tolerance.equal_nan},
                 bool_))
      .item<bool>();
}

bool array_equal(const Array& a, const Array& b) {
  const FunctionScope scope("array_equal");
  return a.shape() == b.shape() && a.dtype() == b.dtype() && all(a == b).item<bool>();
}

}  // namespace catena
