// Inverses and linear systems.

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "functions/linear_algebra/factors.h"

namespace catena {
namespace {

/// The rule of both kinds of system. `back` solves the transposed one for the output's gradient.
template <class Mask>
void add_system_gradients(Backward& pass, const Variable& back, bool transpose,
                          const Shape& b_shape, const Mask& mask) {
  if (pass.needs(0)) {
    const Variable x = -pass.output();
    const Variable all = matmul(transpose ? x : back, transpose ? back : x, {.transb = true});
    pass.add(0, mask(sum_to(all, pass.input_array(0).shape())));
  }
  if (pass.needs(1)) pass.add_summed(1, back, b_shape);
}

Variable solved_by_factors(const Variable& a, const LuFactors& lu, const Variable& b,
                           bool transpose) {
  return record("solve", {&a, &b}, lu.solve(b.array(), transpose),
                {.inputs = 1, .outputs = bit_if(a.requires_grad(), 0)},
                [lu, transpose, shape = b.shape()](Backward& pass) {
                  const Variable back =
                      solved_by_factors(pass.input(0), lu, pass.grad(), !transpose);
                  add_system_gradients(pass, back, transpose, shape, std::identity());
                });
}

Variable solved_by_triangle(const Variable& a, const Variable& b, SolveTriangularOptions options) {
  Array x = substituted(options.transpose ? swapaxes(a.array(), -1, -2) : a.array(), b.array(),
                        {options.lower != options.transpose, options.unit_diagonal});
  return record(
      "solve_triangular", {&a, &b}, std::move(x),
      {.inputs = 1, .outputs = bit_if(a.requires_grad(), 0)},
      [options, shape = b.shape()](Backward& pass) {
        const Variable back = solved_by_triangle(
            pass.input(0), pass.grad(), {options.lower, !options.transpose, options.unit_diagonal});
        add_system_gradients(pass, back, options.transpose, shape, [&](const Variable& g) {
          const int gap = options.unit_diagonal ? 1 : 0;
          return options.lower ? tril(g, -gap) : triu(g, gap);
        });
      });
}

/// Checks a system, and hands it to `solver` as matrices of float32 or float64.
template <class Solver>
Variable solved_system(const char* function, const Variable& a, const Variable& b,
                       const Solver& solver) {
  const Composite name(function);
  require_square_matrices(function, a);
  require_mixable(function, a.dtype(), b.dtype());
  require_same_device(function, a.device(), b.device());
  const std::int64_t n = a.shape().at(-1);
  if (b.ndim() == 0 || b.shape().at(b.ndim() == 1 ? -1 : -2) != n) {
    fail<ShapeError>(function, "b of shape {} does not fit a of shape {}", b.shape(), a.shape());
  }
  if (b.ndim() > 1) product_shape(function, a.shape(), b.shape(), {});
  const Variable matrices = cast(a, compute_dtype(a.dtype()));
  Variable x = cast(b, matrices.dtype());
  if (b.ndim() == 1) {
    x = squeeze(solver(matrices, expand_dims(x, 1)), -1);
  } else if (a.ndim() == 2 && b.ndim() > 2 && n != 0) {
    // A batch against one matrix is a single system with many columns.
    const Variable columns = swapaxes(x, 0, -2);
    x = solver(matrices, reshape(columns, {n, b.size() / n}));
    x = swapaxes(reshape(x, columns.shape()), 0, -2);
  } else {
    x = solver(matrices, x);
  }
  return cast(x, raised(a.dtype()));
}

Variable checked_inverse(const char* function, const Variable& a) {
  const Composite name(function);
  require_square_matrices(function, a);
  const Variable wide = cast(a, compute_dtype(a.dtype()));
  return cast(inverse_of(wide, LuFactors(wide.array(), function)), raised(a.dtype()));
}

}  // namespace

Variable inverse_of(const Variable& a, const LuFactors& lu) {
  return record("inv", {&a}, lu.solve(lu.identity(), false), {.outputs = 1}, [](Backward& pass) {
    const Variable y = pass.output();
    pass.add(0, matmul(matmul(y, -pass.grad(), {.transa = true}), y, {.transb = true}));
  });
}

Variable inv(const Variable& a) { return checked_inverse("inv", a); }

Variable batch_inv(const Variable& a) {
  require_ndim("batch_inv", "a", a.shape(), 3);
  return checked_inverse("batch_inv", a);
}

Variable solve(const Variable& a, const Variable& b) {
  return solved_system("solve", a, b, [](const Variable& matrices, const Variable& columns) {
    return solved_by_factors(matrices, LuFactors(matrices.array(), "solve"), columns, false);
  });
}

Variable solve_triangular(const Variable& a, const Variable& b,
                          const SolveTriangularOptions& options) {
  return solved_system("solve_triangular", a, b,
                       [&](const Variable& matrices, const Variable& columns) {
                         return solved_by_triangle(matrices, columns, options);
                       });
}

}  // namespace catena
