#include "catena/functions/linear_algebra.h"

#include <cmath>

#include "catena/core/runtime.h"
#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

Array sample_system() { return constant({3, 3}, {1, 2, -1, 4, 3, 2, -2, 5, 6}, float64); }

/// A GPU refuses a matrix when the host next waits.
void await_refusal(const Variable& /*result*/) { synchronize(); }

TEST(LinearAlgebra, AgreesWithSciPy) {
  const Variable a = sample_system();
  const Variable b = constant({1, -2, 3}, float64);
  EXPECT_TRUE(holds(solve(a, b), {-0.851351351351, 0.72972972973, -0.391891891892}, 1e-11));
  EXPECT_TRUE(holds(slogdet(a).sign, {-1}));
  EXPECT_TRUE(holds(slogdet(a).logabsdet, {4.304065093204169}, 1e-14));
  const std::vector<std::pair<SolveTriangularOptions, Values>> systems{
      {{}, {1, -2, 2.5}},
      {{.unit_diagonal = true}, {1, -6, 35}},
      {{.transpose = true}, {8, -1.5, 0.5}},
      {{.lower = false}, {3.5, -1, 0.5}},
      {{false, true, true}, {1, -4, 12}}};
  for (const auto& [options, want] : systems) {
    EXPECT_TRUE(holds(solve_triangular(a, b, options), want, 1e-14));
  }
  const auto [values, vectors] = eigh(a);
  EXPECT_TRUE(holds(values, {-4.363975156462, 4.555789786171, 9.808185370292}, 1e-11));
  EXPECT_TRUE(holds(vectors[0], {-0.637160468077, 0.762610939088, 0.111584468018}, 1e-11));
}

TEST(LinearAlgebra, FactorsMultiplyBackAtEveryBlockSize) {
  seed(1);
  for (const auto& [n, dtype] :
       {std::pair(1, float32), {16, float64}, {37, float32}, {50, float64}}) {
    const double error = 2000 * spacing(dtype);
    const Array identity = broadcast_to(eye(n, dtype), {2, n, n});
    const Variable noise = normal({2, n, n}).astype(dtype) / std::sqrt(n);
    const Variable a = noise + 3 * flip(identity, 1);
    const Variable definite = matmul(noise, noise, {.transb = true}) + identity;
    const Variable l = cholesky(definite);
    const auto [values, vectors] = eigh(definite);
    EXPECT_TRUE(matches(matmul(a, inv(a)), Variable(identity), 0, error)) << n;
    EXPECT_TRUE(matches(matmul(l, l, {.transb = true}), definite, 0, error)) << n;
    EXPECT_TRUE(matches(matmul(vectors * expand_dims(values, 1), vectors, {.transb = true}),
                        definite, 0, error))
        << n;
    EXPECT_TRUE(matches(slogdet(definite).logabsdet, sum(log(values), 1), error, error)) << n;
    const Variable x = variable(a.array());
    EXPECT_TRUE(matches(slope(log(abs(det(x))), x), swapaxes(inv(a), 1, 2), 0, error)) << n;
  }
}

TEST(LinearAlgebra, DetHasEveryOrderOnSingularMatrices) {  // hard case 1
  for (const Values& values : {Values{1, 2, 3, 4, 5, 6, 7, 8, 9}, Values{1, 2, 3, 2, 4, 6, 3, 6, 9},
                               Values{0, 1, 0, 0, 0, 1, 0, 0, 0}, Values(9, 0)}) {
    EXPECT_TRUE(is_differentiable([](const Variables& x) { return det(x[0]); },
                                  {constant({3, 3}, values, float64)}, 3));
  }
  // Every pivot of this matrix is 0, and it has one cofactor that is not.
  const Variable shift = variable(zeros({40, 40}));
  diagonal(shift.array(), 1).fill(1);
  const Variable cofactors = slope(det(shift), shift);
  EXPECT_TRUE(holds(cofactors[{39, 0}], {-1}));
  EXPECT_TRUE(holds(sum(abs(cofactors)), {1}));
}

TEST(LinearAlgebra, KeepsIntermediatesInRange) {  // hard case 9
  const Variable a = variable(diag_embed(constant({1e30, 1e30, 1e-30, 1e-30})).array());
  EXPECT_TRUE(holds(det(a), {1}, 1e-6));
  EXPECT_TRUE(holds(diagonal(slope(det(a), a)), {1e-30, 1e-30, 1e30, 1e30}, 1e-6));
  EXPECT_TRUE(holds(slogdet(eye(2) * 1e30).logabsdet, {60 * std::log(10)}, 1e-6));
  for (const double scale : {1e300, 1e-290}) {
    EXPECT_TRUE(holds(eigh(constant({2, 2}, {2, 1, 1, 2}, float64) * scale).eigenvalues,
                      {scale, 3 * scale}, 1e-14));
  }
}

TEST(LinearAlgebra, SpreadsNaNButNotFromWhatItDoesNotRead) {  // hard cases 4 and 5
  const Variable above = constant({2, 2}, {4, kNan, 0, 9});
  const Variable below = transpose(above);
  EXPECT_TRUE(holds(tril(above), {4, 0, 0, 9}));
  EXPECT_TRUE(holds(cholesky(above), {2, 0, 0, 3}));
  EXPECT_TRUE(holds(eigh(above).eigenvalues, {4, 9}));
  EXPECT_TRUE(holds(solve_triangular(above, constant({4, 9})), {1, 1}));
  EXPECT_TRUE(holds(det(below), {kNan}));
  EXPECT_TRUE(holds(cholesky(below), {2, 0, kNan, kNan}));
  EXPECT_TRUE(holds(eigh(below).eigenvalues, {kNan, kNan}));
  const Variable pair = leaf({2, 1, 1}, {0, -2});
  EXPECT_TRUE(holds(slogdet(pair).sign, {0, -1}));
  EXPECT_TRUE(has_gradient(slogdet(pair).logabsdet[1], pair, {0, -0.5}));
}

TEST(LinearAlgebra, TakesEmptyMatricesAndEqualEigenvalues) {  // hard cases 3 and 11
  const Variable none = variable(zeros({2, 0, 0}));
  EXPECT_TRUE(holds(det(none), {1, 1}));
  for (const Variable& y : {inv(none), cholesky(none), eigh(none).eigenvectors, solve(none, none),
                            tril(none), slope(det(none), none)}) {
    EXPECT_TRUE(is_like(y, {2, 0, 0}, float32));
  }
  const Variable identity = variable(eye(2));
  EXPECT_TRUE(has_gradient(eigh(identity).eigenvalues, identity, {1, 0, 0, 1}));
  EXPECT_TRUE(has_gradient(eigh(identity).eigenvectors, identity, {0, 0, 0, 0}));
}

TEST(LinearAlgebra, TrianglesTakeAnyOffset) {
  const Variable x = arange(1, 7).reshape({2, 3});
  EXPECT_TRUE(holds(tril(x, 1), {1, 2, 0, 4, 5, 6}));
  EXPECT_TRUE(holds(tril(x, -1), {0, 0, 0, 4, 0, 0}));
  EXPECT_TRUE(holds(triu(x, 1), {0, 2, 3, 0, 0, 6}));
  EXPECT_TRUE(holds(tril(x, INT64_MIN) + triu(x, INT64_MAX), Values(6, 0)));
  EXPECT_TRUE(matches(triu(x, -9), x));
}

TEST(LinearAlgebra, RefusesBadMatrices) {
  const Variable singular = constant({2, 2, 2}, {1, 0, 0, 1, 1, 2, 2, 4});
  EXPECT_REFUSED(await_refusal(inv(singular)), ValueError, "inv", "matrix 1 of 2 is singular");
  EXPECT_REFUSED(await_refusal(solve(singular, ones({2}))), ValueError, "solve", "singular");
  EXPECT_REFUSED(await_refusal(cholesky(singular)), ValueError, "cholesky", "positive definite");
  EXPECT_REFUSED(eigh(ones({2, 3})), ShapeError, "eigh", "(2, 3)");
  EXPECT_REFUSED(det(ones({2, 2}, int32)), DtypeError, "det");
  EXPECT_REFUSED(solve(singular, ones({3})), ShapeError, "solve", "(3,)");
  EXPECT_REFUSED(solve_triangular(singular, ones({3, 2, 1})), ShapeError, "solve_triangular");
  EXPECT_REFUSED(tril(ones({2})), ShapeError, "tril");

  const auto step = static_graph([](const Array& a) { return (inv(a), a + 1); });
  step(eye(2));
  EXPECT_REFUSED(await_refusal(step(zeros({2, 2}))), ValueError, "inv", "singular");
}

}  // namespace
}  // namespace catena::test
