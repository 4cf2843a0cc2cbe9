#pragma once

#include <cstdint>

#include "catena/array/arithmetic.h"
#include "catena/autograd/variable.h"

namespace catena {

/// A sparse matrix, or a batch of them, as a list of entries in any order. Entries at one place add
/// up. One whose row is -1 is padding, and any other place outside the matrix throws IndexError.
struct CooMatrix {
  /// The matrix with its zeros. Gradients pass to `data`.
  Variable to_dense() const;

  /// Floats (entries,), or (batch, entries).
  Variable data;
  /// Integers of that shape.
  Array row;
  /// Integers of that shape.
  Array col;
  /// (rows, columns) of one matrix.
  Shape shape;
};

struct ToCooOptions {
  /// Pad the list to this many entries at least.
  std::int64_t ldnz = 0;
  /// Whether `data` gets a gradient.
  bool requires_grad = false;
};

/// The elements of a matrix, or of a batch of them, that are not zero, in row-major order. It
/// counts them on the host, so call it outside `static_graph`.
CooMatrix to_coo(const Array& x, const ToCooOptions& options = {});

/// The dense product of a sparse and a dense matrix, or of two batches of one length.
Variable sparse_matmul(const CooMatrix& a, const Variable& b, const MatmulOptions& options = {});
/// The same with the sparse matrix on the right.
Variable sparse_matmul(const Variable& a, const CooMatrix& b, const MatmulOptions& options = {});

}  // namespace catena
