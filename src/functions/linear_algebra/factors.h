#pragma once

#include "array/internal.h"
#include "catena/autograd/variable.h"

// Factorisations and triangular systems on arrays, with any batch axes.
namespace catena {

/// Throws unless a holds square matrices of floats.
void require_square_matrices(const char* function, const Variable& a);

/// The shape without its last two axes.
Shape batch_of_matrices(const Shape& shape);

/// With one batch axis, as the primitives take them.
Array listed_matrices(const Array& a);

/// a and b have one dtype, float32 or float64, and their batch axes broadcast.
Array substituted(const Array& a, const Array& b, primitive::SolveTriangular triangle);

/// See primitive::Factorization::lu.
struct LuFactors {
  /// For float32 or float64. With a function's name, a singular matrix throws in that name.
  explicit LuFactors(const Array& a, const char* refusing = nullptr);

  /// The inverse of the matrix, or of its transpose, times b.
  Array solve(const Array& b, bool transpose) const;
  /// Undoes the order of the rows.
  Array restore_rows(const Array& x) const;
  Array pivots() const;
  Array identity() const;

  Array factors;
  /// (..., n, 1).
  Array order;
  Array sign;
};

/// Differentiable: the inverse of a, whose factors these are.
Variable inverse_of(const Variable& a, const LuFactors& lu);

}  // namespace catena
