#include "catena/functions/contraction.h"

#include <cmath>
#include <numbers>

#include "catena/core/runtime.h"
#include "catena/functions/fourier.h"
#include "catena/functions/sparse.h"
#include "support/functions.h"

namespace catena::test {
namespace {

TEST(Einsum, AgreesWithTheFunctionsThatItSpells) {
  const Variable a = spread({2, 3});
  const Variable b = spread({3, 4});
  const Variable c = spread({4, 2, 3});
  const std::vector<std::pair<Variable, Variable>> pairs{
      {einsum("ba", a), transpose(a)},
      {einsum("ij, kl, jk -> il", a, c[{slice(), 0}], b), matmul(matmul(a, b), c[{slice(), 0}])},
      {einsum("...j,jk", c, b), matmul(c, b)},
      {einsum("i...,...->...", c, a), sum(c * a, 0)},
      {einsum("ij,ij->j", a, a[slice(0, 1)]), sum(a * a[0], 0)},
      {einsum(",ij->i", a[{0, 0}], a), sum(a, 1) * a[{0, 0}]},
      {einsum("iji->j", c[slice(0, 3)]),
       c[{0, slice(), 0}] + c[{1, slice(), 1}] + c[{2, slice(), 2}]},
      {einsum("ij,jk", zeros({2, 0}), zeros({0, 2})), zeros({2, 2})},
      {tensordot(c, b, {0, -1}, {1, 0}), einsum("kij,jk", c, b)}};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    EXPECT_TRUE(matches(pairs[i].first, pairs[i].second, 1e-12, 1e-12)) << i;
  }
}

TEST(Einsum, KeepsPartialResultsOfHalfTypesWide) {  // hard case 8
  const Variable threes = full({30000}, 3, float16);
  const Variable small = full({}, 0x1p-10, float16);
  EXPECT_TRUE(holds(einsum("i,->", threes, small), {87.89}, 1e-3));
  EXPECT_TRUE(holds(einsum("i,i,", threes, threes, small), {263.7}, 1e-3));
}

TEST(Einsum, RefusesWhatDoesNotFit) {
  const Variable a = ones({2, 3});
  for (const char* bad :
       {"ij,jk", "i1", "ij->k", "ij->ii", "...j->j", "i..", "ij->i->j", "......"}) {
    EXPECT_REFUSED(einsum(bad, a), ValueError, "einsum", bad);
  }
  for (const char* bad : {"i", "ijk", "ii", "ijk..."})
    EXPECT_REFUSED(einsum(bad, a), ShapeError, "einsum");
  EXPECT_REFUSED(einsum("", Variables{}), ValueError, "einsum");
  EXPECT_REFUSED(tensordot(a, a, 3), AxisError, "tensordot");
  EXPECT_REFUSED(tensordot(a, a, {0, 1}, {0}), ShapeError, "tensordot");
}

TEST(Fourier, AgreesWithTheDefinitionAtAnyLength) {
  seed(1);
  for (const auto& [rows, n] : {std::pair(2, 1), {19, 8}, {1, 128}, {5, 90}, {1, 77}, {3, 67}}) {
    const Array x = normal({rows, n}).astype(float64);
    const Array y = normal({rows, n}).astype(float64);
    const Array counting = arange(n, float64);
    const Array angles = counting * expand_dims(counting, 1) * (2 * std::numbers::pi / n);
    for (const Dtype dtype : {float32, float64}) {
      const double error = dtype == float32 ? 2e-5 : 1e-11;
      const ComplexVariable z = fft({x.astype(dtype), y.astype(dtype)});
      EXPECT_TRUE(
          matches(z.real, Variable(matmul(x, cos(angles)) + matmul(y, sin(angles))), 0, error))
          << n;
      EXPECT_TRUE(
          matches(z.imag, Variable(matmul(y, cos(angles)) - matmul(x, sin(angles))), 0, error))
          << n;
      EXPECT_TRUE(matches(ifft(z).imag, Variable(y), 0, error)) << n;
    }
  }
  EXPECT_TRUE(holds(fft({constant({2, 2}, {1, 2, 3, 5})}, 0).real, {4, 7, -2, -3}, 0, 1e-6));
  EXPECT_TRUE(is_like(ifft({zeros({2, 0})}).imag, {2, 0}, float32));
  EXPECT_REFUSED(fft({ones({2}), ones({3})}), ShapeError, "fft");
  EXPECT_REFUSED(ifft({ones({})}), AxisError, "ifft");
}

TEST(Sparse, ListsAndPadsTheEntriesOfABatch) {
  const Array x = constant({2, 2, 2}, {0, 2, -1, 0, 0, 0, 0, 7});
  const CooMatrix coo = to_coo(x, {.ldnz = 3, .requires_grad = true});
  EXPECT_TRUE(holds(coo.data, {2, -1, 0, 7, 0, 0}));
  EXPECT_TRUE(holds(coo.row, {0, 1, -1, 1, -1, -1}));
  EXPECT_TRUE(holds(coo.col, {1, 0, -1, 1, -1, -1}));
  EXPECT_TRUE(matches(coo.to_dense(), Variable(x)));
  EXPECT_TRUE(has_gradient(coo.to_dense(), coo.data, {1, 1, 0, 1, 0, 0}));
  const Variable dense = spread({2, 2, 2}, -2, 2, float32);
  for (const MatmulOptions options : {MatmulOptions{}, {true, false}, {false, true}}) {
    EXPECT_TRUE(matches(sparse_matmul(coo, dense, options), matmul(x, dense, options), 1e-6));
    EXPECT_TRUE(matches(sparse_matmul(dense, coo, options), matmul(dense, x, options), 1e-6));
  }
  EXPECT_TRUE(holds(sparse_matmul(to_coo(zeros({2, 2})), dense[0]), {0, 0, 0, 0}));
}

TEST(Sparse, AddsRepeatsIgnoresPaddingAndChecksPlaces) {  // hard cases 5 and 10
  CooMatrix coo{leaf({2, 3, kNan}), array({1, 1, -1}), array({0, 0, -1}), {2, 2}};
  const Variable b = leaf({2, 1}, {10, kInf});
  for (const bool fast : {false, true}) {
    const auto mode = using_config(&Config::fast_paths, fast);
    EXPECT_TRUE(holds(sparse_matmul(coo, b), {0, 50}));
    EXPECT_TRUE(has_gradient(sparse_matmul(coo, b), coo.data, {10, 10, 0}));
    EXPECT_TRUE(has_gradient(sparse_matmul(coo, b), b, {5, 0}));
  }
  EXPECT_REFUSED(sparse_matmul(coo, ones({3, 1})), ShapeError, "sparse_matmul");
  for (const int bad : {2, -2}) {
    coo.row = array({1, bad, -1});
    EXPECT_REFUSED((sparse_matmul(coo, b), synchronize(), 0), IndexError, "sparse_matmul");
  }
}

}  // namespace
}  // namespace catena::test
