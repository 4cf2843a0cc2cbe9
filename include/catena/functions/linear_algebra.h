#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"

// Matrices are the last two axes, and any axes before them are a batch. A GPU reports a singular
// or indefinite matrix as it does a bad index: when the host next waits for it.
namespace catena {

/// A view that removes the two axes and appends their diagonal; a positive offset lies above the
/// main one. For a batch of matrices write `diagonal(x, 0, -2, -1)`.
Variable diagonal(const Variable& x, std::int64_t offset = 0, Axis axis1 = 0, Axis axis2 = 1);
/// Matrices (..., n, n) of zeros, with x (..., n) on their diagonals.
Variable diag_embed(const Variable& x);

/// Zeros above the diagonal at `offset`, whatever stood there.
Variable tril(const Variable& x, std::int64_t offset = 0);
/// Zeros below the diagonal at `offset`, whatever stood there.
Variable triu(const Variable& x, std::int64_t offset = 0);

/// The determinants of square matrices. Gradients of every order are right on singular matrices
/// too, for which each order past the first takes n times the time and memory of the one before.
Variable det(const Variable& a);
/// `det`, for exactly one batch axis.
Variable batch_det(const Variable& a);

/// A determinant as `sign * exp(logabsdet)`. The sign is a constant.
struct SignedLogDet {
  Variable sign;
  Variable logabsdet;
};

/// The determinants of square matrices, without overflow. A singular matrix gives 0 and -inf, and
/// a gradient that is not finite.
SignedLogDet slogdet(const Variable& a);

/// The inverses of square matrices. Throws ValueError for an exactly singular one.
Variable inv(const Variable& a);
/// `inv`, for exactly one batch axis.
Variable batch_inv(const Variable& a);

/// The x for which `matmul(a, x)` is b. a is (..., n, n), and b is (..., n, k) or one vector (n,).
/// Batch axes broadcast. Throws ValueError for an exactly singular matrix.
Variable solve(const Variable& a, const Variable& b);

struct SolveTriangularOptions {
  /// Which triangle of a to read. The default suits the result of `cholesky`.
  bool lower = true;
  /// Solve with the transpose of that triangle.
  bool transpose = false;
  /// Take the diagonal for ones, and do not read it.
  bool unit_diagonal = false;
};

/// As `solve`, for triangular matrices. A zero on the diagonal gives infinities or NaN.
Variable solve_triangular(const Variable& a, const Variable& b,
                          const SolveTriangularOptions& options = {});

/// The lower triangular L with `L L^T = a`. It reads the lower triangle, and the gradient is
/// symmetric. Throws ValueError for a matrix that is not positive definite.
Variable cholesky(const Variable& a);

/// The result of `eigh`.
struct Eigensystem {
  /// (..., n), in ascending order.
  Variable eigenvalues;
  /// (..., n, n), as columns of length 1. The largest element of each is positive.
  Variable eigenvectors;
};

/// Diagonalises symmetric matrices. It reads the lower triangle, and the gradient is symmetric.
/// Eigenvectors of equal eigenvalues have no derivative toward each other, which counts as 0. A
/// matrix that is not finite gives NaN.
Eigensystem eigh(const Variable& a);

}  // namespace catena
