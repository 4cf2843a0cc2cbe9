#include "catena/functions/linear_algebra.h"

#include "catena/functions/contraction.h"
#include "catena/functions/fourier.h"
#include "catena/functions/sparse.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

const Shape kSquares{kBatch, 3, 3};

/// Well conditioned, for elements up to 1. Its rows need swapping.
Variable regular(const Variable& x) { return x + constant({3, 3}, {0, 0, 4, 4, 0, 0, 0, -4, 0}); }

/// Positive definite, with eigenvalues that lie apart.
Variable definite(const Variable& x) {
  return (x + swapaxes(x, -1, -2)) / 4 + constant({3, 3}, {5, 0, 0, 0, 2, 0, 0, 0, 8});
}

Entry triangular_system(const char* name, const Shape& a, const Shape& b,
                        SolveTriangularOptions options) {
  return {name, {a, b}, [=](In x) { return solve_triangular(x[0], x[1], options); }, 0.75, 1.5};
}

Entries linear_algebra() {
  return {
      {"diagonal", {kBlocks}, [](In x) { return diagonal(x[0], 1, -1, 1); }},
      {"diag_embed", {kRows}, [](In x) { return diag_embed(x[0]); }},
      {"tril_triu", {kBlocks}, [](In x) { return tril(x[0]) + 2 * triu(x[0], -1); }},
      {"det", {kSquares}, [](In x) { return det(x[0]); }, -1, 1},
      {"slogdet", {kSquares}, [](In x) { return slogdet(regular(x[0])).logabsdet; }, -1, 1},
      {"inv", {kSquares}, [](In x) { return inv(regular(x[0])); }, -1, 1},
      {"solve", {kSquares, {3, 2}}, [](In x) { return solve(regular(x[0]), x[1]); }, -1, 1},
      {"solve_one", {{3, 3}, kBlocks}, [](In x) { return solve(regular(x[0]), x[1]); }, -1, 1},
      triangular_system("solve_triangular", kSquares, {3}, {}),
      triangular_system("solve_triangular_upper", {1, 3, 3}, kBlocks, {false, true, true}),
      {"cholesky", {kSquares}, [](In x) { return cholesky(definite(x[0])); }, -1, 1},
      {"eigh",
       {kSquares},
       [](In x) {
         const auto [values, vectors] = eigh(definite(x[0]));
         return Variables{values, vectors};
       },
       -1,
       1},
  };
}

Entries contractions() {
  const auto coo = [](const Variable& data) {
    return CooMatrix{data, array({1, 0, -1, 1}), array({2, 0, -1, 2}), {2, 3}};
  };
  return {
      {"einsum", {kBlocks, kRows, {2, 2}}, [](In x) { return einsum("bij,bi,jj->jb", x); }},
      {"tensordot",
       {kBlocks, {2, 3}},
       [](In x) {
         return tensordot(x[0], x[1], {1, 2}, {1, 0});
       }},
      {"sparse_matmul",
       {kRows, {4}},
       [=](In x) { return sparse_matmul(x[0], coo(x[1]), {.transb = true}); }},
      {"to_dense", {{4}}, [=](In x) { return coo(x[0]).to_dense(); }},
      {"fft",
       {kRows, kRows},
       [](In x) {
         const auto [real, imag] = fft({x[0], x[1]});
         return Variables{real, imag};
       }},
      {"ifft", {kBlocks}, [](In x) { return ifft({x[0]}, 1).imag; }},
  };
}

const Rows kLinearAlgebra{linear_algebra, contractions};

}  // namespace
}  // namespace catena::test
