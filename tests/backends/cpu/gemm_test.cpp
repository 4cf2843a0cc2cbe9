#include <array>
#include <optional>

#include "array/internal.h"
#include "support/arrays.h"
#include "support/property.h"
#include "support/work.h"

namespace catena::test {
namespace {

using primitive::Gemm;

/// Launches `out = a b + bias`, and compares it with plain loops. Small whole numbers make every
/// order of summation exact.
Verdict multiplies(const Gemm& gemm, const Array& a, const Array& b, const Array& bias,
                   const Array& out) {
  const Shape& shape = out.shape();
  const auto matrices = [&](const Array& operand, bool transpose) {
    const Array plain = transpose ? swapaxes(operand, -1, -2) : operand;
    Shape whole = shape;
    whole[shape.ndim() - 2] = plain.shape().at(-2);
    whole[shape.ndim() - 1] = plain.shape().at(-1);
    return broadcast_to(plain, whole).to_vector<double>();
  };
  const Values left = matrices(a, gemm.transpose_a);
  const Values right = matrices(b, gemm.transpose_b);
  const std::int64_t m = shape.at(-2);
  const std::int64_t n = shape.at(-1);
  const std::int64_t k = a.shape().at(gemm.transpose_a ? -2 : -1);
  const Values shifts = bias.defined() ? values_of(bias) : Values(n);
  Values want = gemm.accumulate ? out.to_vector<double>() : Values(out.size());
  for (std::int64_t row = 0; row * n < out.size(); ++row) {
    double* sums = want.data() + row * n;
    for (std::int64_t term = 0; term < k; ++term) {
      const double factor = left[row * k + term];
      const double* others = right.data() + (row / m * k + term) * n;
      for (std::int64_t j = 0; j < n; ++j) sums[j] += factor * others[j];
    }
    for (std::int64_t j = 0; j < n; ++j) sums[j] = rounded(sums[j] + shifts[j], out.dtype());
  }
  bias.defined() ? launch(gemm, {a, b, bias}, {out}) : launch(gemm, {a, b}, {out});
  if (out.to_vector<double>() == want) return testing::AssertionSuccess();
  return holds(out, want) << " in " << describe(a) << " by " << describe(b) << ", transposed "
                          << gemm.transpose_a << gemm.transpose_b << ", accumulate "
                          << gemm.accumulate << ", bias " << bias.defined();
}

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns, bool transpose = false) {
  batch.push_back(transpose ? columns : rows);
  batch.push_back(transpose ? rows : columns);
  return batch;
}

Array whole_numbers(const Shape& shape, Dtype dtype) { return randint(shape, -4, 5).astype(dtype); }

/// Tries both transpositions of each operand, with and without a bias and a sum to add to.
void expect_all_forms(const Shape& batch, std::int64_t m, std::int64_t k, std::int64_t n,
                      Dtype dtype) {
  for (int form = 0; form < 4; ++form) {
    const auto extra = form + m + k + n;
    const Gemm gemm{form % 2 == 1, form / 2 == 1, extra % 2 == 1};
    EXPECT_TRUE(multiplies(gemm, whole_numbers(with_matrix(batch, m, k, gemm.transpose_a), dtype),
                           whole_numbers(with_matrix(batch, k, n, gemm.transpose_b), dtype),
                           extra / 2 % 2 == 1 ? whole_numbers({n}, dtype) : Array(),
                           whole_numbers(with_matrix(batch, m, n), dtype)));
  }
}

TEST(Gemm, MatchesLoopsForAnyStridesBatchesAndDtypes) {
  for_all(400, [] {
    const Dtype dtype =
        draw_bool() ? draw_from(std::array{float32, float64}) : kAllDtypes[draw(1, 9)];
    const auto length = [] { return draw_bool() ? draw(0, 4) : draw(0, 36); };
    const std::int64_t m = length();
    const std::int64_t k = length();
    const std::int64_t n = length();
    const Shape batch = draw_small_shape(0, 2);
    const Gemm gemm{draw_bool(), draw_bool(), draw_bool()};
    const int low = dtype == uint8 ? 0 : -9;
    const Array a =
        draw_operand(with_matrix(draw_broadcastable(batch), m, k, gemm.transpose_a), dtype, low);
    const Array b =
        draw_operand(with_matrix(draw_broadcastable(batch), k, n, gemm.transpose_b), dtype, low);
    const Array bias = draw_bool() ? draw_operand({n}, dtype, low) : Array();
    require(multiplies(gemm, a, b, bias, full(with_matrix(batch, m, n), 7, dtype)));
  });
}

TEST(Gemm, FillsEverySizeOfTile) {
  for (const Dtype dtype : {float32, float64}) {
    for (std::int64_t m = 1; m <= 17; ++m) {
      for (const std::int64_t n : {1, 2, 3, 4, 7, 8, 13, 16, 20, 24, 29, 32, 40, 48, 57, 64, 65}) {
        expect_all_forms({}, m, 7, n, dtype);
      }
    }
  }
}

TEST(Gemm, CutsLargeProductsIntoBlocksAndThreads) {
  const ThreadCount threads(3);
  const std::vector<std::array<std::int64_t, 3>> sizes = {
      {125, 33, 530}, {130, 530, 70}, {300, 70, 66}, {600, 33, 70}, {30, 50, 600},
      {30, 600, 200}, {32, 70, 130},  {16, 65, 81},  {5, 600, 300}, {1, 1100, 200},
      {200, 1100, 1}, {130, 70, 2},   {100, 40, 7},  {9, 5000, 32}, {3, 17000, 5}};
  for (const auto& [m, k, n] : sizes) {
    expect_all_forms({}, m, k, n, float32);
    if (m * k * n < 3000000) expect_all_forms({}, m, k, n, float64);
  }
  expect_all_forms({20}, 1, 128, 128, float32);
  expect_all_forms({4, 5}, 128, 2, 128, float32);
  const ThreadCount one_thread(1);
  expect_all_forms({}, 121, 512, 261, float32);
}

TEST(Gemm, SharesPackedPanelsAmongThreads) {
  const ThreadCount threads(2);
  expect_all_forms({}, 485, 771, 135, float32);
}

TEST(HugeGemm, TakesPanelsInTurnAlongBothAxes) {
  const ThreadCount threads(2);
  expect_all_forms({}, 481, 1400, 777, float64);
}

TEST(Gemm, MultipliesABatchByOneMatrix) {
  const Array a = whole_numbers({3, 4, 5, 6}, float32);
  const Array b = whole_numbers({6, 7}, float32);
  EXPECT_TRUE(multiplies({}, a, b, whole_numbers({7}, float32), empty({3, 4, 5, 7})));
  EXPECT_TRUE(multiplies({}, swapaxes(a, 0, 1), b, {}, empty({4, 3, 5, 7})));
}

TEST(Gemm, OverwritesNanAndKeepsInfinityInItsOwnRow) {
  const Array a = ones({20, 20});
  a[{19, 0}].fill(kInf);
  for (const bool transpose : {false, true}) {
    const Array out = full({20, 20}, kNan);
    launch(Gemm{.transpose_b = transpose}, {a, ones({20, 20})}, {out});
    EXPECT_TRUE(matches(out[slice(0, 19)], full({19, 20}, 20)));
    EXPECT_TRUE(matches(out[19], full({20}, kInf)));
  }
}

TEST(Gemm, KeepsThePrecisionOfAVeryLongSum) {
  constexpr std::int64_t kTerms = 20971520;
  const Array out = empty({2, 2});
  launch(Gemm{}, {broadcast_to(ones({}), {2, kTerms}), broadcast_to(ones({2}), {kTerms, 2})},
         {out});
  EXPECT_TRUE(matches(out, full({2, 2}, kTerms)));
}

TEST(Gemm, SumsHalfTypesInFloat32) {
  const Array out = empty({1, 1}, float16);
  launch(Gemm{}, {ones({1, 30000}, float16), ones({30000, 1}, float16)}, {out});
  EXPECT_TRUE(holds(out, {30000}));
}

}  // namespace
}  // namespace catena::test
