// Attention, its links and the normalisations of rows. Reference values are PyTorch 2.10's.

#include "catena/functions/attention.h"

#include <cmath>
#include <limits>

#include "catena/functions/layer_normalization.h"
#include "catena/links/attention.h"
#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

/// sin(k), sin(2k)...
Array waves(const Shape& shape, int k = 1, Dtype dtype = float64) {
  return sin(Variable(arange(1, shape.elements() + 1, 1, float64) * k))
      .array()
      .reshape(shape)
      .astype(dtype);
}

Variable attend(const Variables& x, const AttentionOptions& options = {}) {
  return scaled_dot_product_attention(x[0], x[1], x[2], options);
}

void fill_with_waves(const Link& link) {
  int k = 1;
  for (const Parameter& param : link.params()) param.array().assign(waves(param.shape(), ++k));
}

TEST(Attention, AgreesWithPyTorch) {
  const Variables x{waves({1, 3, 2}), waves({1, 4, 2}, 2), waves({1, 4, 2}, 3)};
  EXPECT_TRUE(holds(attend(x),
                    {0.513254879, -0.62040312, 0.49658407, -0.604504832, 0.529543268, -0.638200603},
                    1e-8));
  EXPECT_TRUE(holds(
      attend(x, {.causal = true}),
      {0.141120008, -0.279415498, 0.211210557, -0.345926222, 0.478108135, -0.593420216}, 1e-8));
  EXPECT_TRUE(holds(
      attend(x, {.mask = waves({3, 4}, 4), .scale = 0.5}),
      {0.479687137, -0.593903326, 0.451225867, -0.561818372, 0.508580821, -0.621585545}, 1e-8));
}

TEST(Attention, TilesAndBandsAgreeWithTheDefinition) {
  struct Sizes {
    std::int64_t queries, keys, features, offset;
    bool causal, masked;
  };
  for (const auto& [queries, keys, features, offset, causal, masked] :
       {Sizes{1, 130, 1, 129, true, false},
        {70, 150, 20, 0, false, true},
        {131, 131, 70, 0, true, false},
        {260, 67, 3, -100, true, true}}) {
    const Variables x =
        leaves_of({swapaxes(waves({2, queries, 2, features}, 1, float32), 1, 2),
                   waves({2, 1, keys, features}, 2, float32), waves({keys, 5}, 3, float32)});
    const Array mask = waves({2, 1, queries, keys}, 4) > (masked ? 0 : -2);
    const Array is_early =
        arange(keys) <= expand_dims(arange(queries), 1) + (causal ? offset : keys);
    const Variable scores = where(
        is_early, where(mask, matmul(x[0], x[1], {.transb = true}) * 0.3, -kEndless), -kEndless);
    const Variable want = matmul(softmax(scores, -1), x[2]);
    const Variables slopes = weighted_gradients({want}, x, false);
    for (const bool fast : {true, false}) {
      const auto mode = using_config(&Config::fast_paths, fast);
      const Variable y = attend(x, {masked ? Variable(mask) : Variable(), causal, offset, 0.3});
      EXPECT_TRUE(matches(y, want, 0, 1e-5)) << queries;
      const Variables got = weighted_gradients({y}, x, false);
      for (int i = 0; i < 3; ++i) EXPECT_TRUE(matches(got[i], slopes[i], 1e-4, 1e-4)) << queries;
    }
  }
}

TEST(Attention, TakesHugeInfiniteAndHiddenScores) {  // hard cases 4, 5 and 11
  for (const bool fast : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, fast);
    const Variables x{leaf({3, 1}, {1e4, 1, 1}), leaf({2, 1}, {1e4, 1e4}), leaf({2, 1}, {2, 6})};
    const Variable y =
        attend(x, {.mask = constant({3, 2}, {0, 0, -kEndless, -kEndless, kEndless, 0})});
    EXPECT_TRUE(holds(y, {4, 0, 2}));
    EXPECT_TRUE(has_gradient(y, x[2], {1.5, 0.5}));
    EXPECT_TRUE(has_gradient(y, x[1], {-1e4, 1e4}));
    const Variable keys = constant({2, 1}, {1, std::nan("")});
    EXPECT_TRUE(holds(attend({x[2], keys, x[2]}, {.causal = true}), {2, std::nan("")}));
    EXPECT_TRUE(holds(attend({x[2], keys, x[2]}, {.mask = constant({1, 0}, bool_)}), {2, 2}));
    EXPECT_TRUE(holds(attend({x[0], zeros({0, 1}), zeros({0, 1})}), {0, 0, 0}));
  }
}

TEST(HugeAttention, NeedsMemoryLinearInTheLength) {
  constexpr std::int64_t kLength = 4096;
  const Variable x = variable(waves({kLength, 2}, 1, float32));
  for (const bool fast : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, fast);
    const auto step = static_graph([&] {
      return grad(sum(attend({x, x, x}, {.causal = true})), x);
    });
    step();
    EXPECT_LT(step.statistics().eager_bytes, (fast ? 0.01 : 0.5) * 4 * kLength * kLength);
  }
}

TEST(Attention, DropsWeightsOnlyInTraining) {
  const Variables x{zeros({4000, 1}), zeros({1, 1}), ones({1, 1})};
  seed(1);
  const Variable y = attend(x, {.dropout = 0.75});
  EXPECT_TRUE(holds(max(y), {4}));
  EXPECT_TRUE(holds(mean(y), {1}, 0.1));
  const auto testing = using_config(&Config::train, false);
  EXPECT_TRUE(holds(min(attend(x, {.dropout = 0.75})), {1}));
}

TEST(Attention, NamesWhatIsWrong) {
  constexpr const char* kFunction = "scaled_dot_product_attention";
  const Variable x = zeros({2, 3, 4});
  EXPECT_REFUSED(attend({x, zeros({2, 3, 5}), x}), ShapeError, kFunction, "(2, 3, 5)");
  EXPECT_REFUSED(attend({x, x, zeros({3, 3, 4})}), ShapeError, kFunction);
  EXPECT_REFUSED(attend({x, x, zeros({2, 3, 4}, float64)}), DtypeError, kFunction);
  EXPECT_REFUSED(attend({x, x, x}, {.mask = zeros({3, 4})}), ShapeError, kFunction, "mask");
  EXPECT_REFUSED(attend({x, x, x}, {.mask = zeros({3}, int32)}), DtypeError, kFunction);
  EXPECT_REFUSED(attend({x, x, x}, {.dropout = 1}), ValueError, kFunction, "dropout");
  EXPECT_REFUSED(rotary_embedding(zeros({2, 3})), ShapeError, "rotary_embedding", "even");
  EXPECT_REFUSED(rotary_embedding(x, {.positions = zeros({2})}), ShapeError, "rotary_embedding");
  EXPECT_REFUSED(MultiHeadAttention(10, 4), ShapeError, "MultiHeadAttention", "4 heads");
  EXPECT_REFUSED(TransformerBlock(6, 2)(x), ShapeError, "TransformerBlock", "(2, 3, 4)");
  EXPECT_REFUSED(layer_normalization(x, zeros({4}), zeros({3})), ShapeError, "layer_normalization",
                 "beta");
}

TEST(Attention, RotaryPositionsTurnEachPair) {
  const Variable x = constant({1, 4}, {1, 2, 0, 0});
  constexpr double kLate = 1000003;
  const auto [c0, s0, c1, s1] =
      std::array{std::cos(kLate), std::sin(kLate), std::cos(kLate / 100), std::sin(kLate / 100)};
  EXPECT_TRUE(holds(rotary_embedding(x, {.offset = 1000003}), {c0, 2 * c1, s0, 2 * s1}, 0, 1e-6));
  EXPECT_TRUE(
      holds(rotary_embedding(x, {.positions = constant({kLate}, int32), .interleaved = true}),
            {c0 - 2 * s0, s0 + 2 * c0, 0, 0}, 0, 1e-6));
  // Only the distance between a query and a key matters.
  const auto in_double = using_config(&Config::dtype, float64);
  const MultiHeadAttention early(4, 2, {.rotary = RotaryOptions{}});
  const MultiHeadAttention late(4, 2, {.rotary = RotaryOptions{.offset = 50}});
  const MultiHeadAttention plain(4, 2);
  for (const Link* link : {&early, &late, &plain}) fill_with_waves(*link);
  EXPECT_TRUE(matches(early(waves({3, 4})), late(waves({3, 4})), 1e-9));
  EXPECT_FALSE(matches(early(waves({3, 4})), plain(waves({3, 4})), 1e-3));
}

TEST(Attention, LinksAgreeWithPyTorch) {
  const auto in_double = using_config(&Config::dtype, float64);
  const Variable x = waves({1, 2, 4});
  const MultiHeadAttention heads(4, 2);
  fill_with_waves(heads);
  EXPECT_TRUE(holds(heads(x),
                    {1.326857529, -1.62902881, -0.380881471, 1.043803435, 1.361545555, -1.656117539,
                     -0.407686675, 1.07869248},
                    0, 1e-9));
  EXPECT_TRUE(holds(heads(x, {.memory = waves({1, 3, 4}, 7)}),
                    {1.062034845, -1.47709244, -0.16027228, 0.827669775, 1.057713071, -1.473061504,
                     -0.157123509, 0.822722547},
                    0, 1e-9));
  const TransformerBlock before(4, 2);
  const TransformerBlock after(4, 2, {.norm_first = false});
  fill_with_waves(before);
  fill_with_waves(after);
  EXPECT_TRUE(holds(before(x, {.causal = true}),
                    {-3.720529182, 4.409552641, 5.827433479, -5.242828866, -4.575874371,
                     0.974382458, 6.120627971, -1.275695825},
                    0, 1e-9));
  EXPECT_TRUE(holds(after(x, {.causal = true}),
                    {0.356136036, 0.903771267, -0.03006246, 0.725741189, 0.276232216, 0.904085064,
                     -0.004052993, 0.724493835},
                    0, 1e-9));
}

TEST(Attention, BlocksRunInMixedPrecision) {
  const TransformerBlock block(8, 2, {.rotary = RotaryOptions{}});
  const Variable x = variable(waves({2, 5, 8}, 1, float32));
  const Variable want = block(x, {.causal = true});
  const auto mixed = mixed_precision();
  const Variable got = block(x, {.causal = true});
  EXPECT_EQ(got.dtype(), float32);
  EXPECT_TRUE(matches(got, want, 0, 0.1));
  EXPECT_TRUE(matches(slope(got, x, false), slope(want, x, false), 0.1, 0.2));
  EXPECT_EQ(attend({x, x, x}).dtype(), bfloat16);
}

TEST(RowNormalization, AgreesWithPyTorch) {
  EXPECT_TRUE(holds(
      rms_normalization(waves({2, 3}), waves({3}, 2)),
      {1.062827714, -0.955886395, -0.054771779, -0.951142417, 1.003053045, 0.107909086}, 0, 1e-9));
}

TEST(RowNormalization, TakesZerosHugeValuesAndLargeOffsets) {  // hard cases 6 to 9
  for (const bool fast : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, fast);
    const Variable x = leaf({3, 2}, {0, 0, -3e25, 3e25, 1e7, 1e7 + 2});
    const Variable y = layer_normalization(x, constant({1, 3}), zeros({2}), {.eps = 1e-8});
    EXPECT_TRUE(holds(y, {0, 0, -1, 3, -1, 3}, 1e-6));
    EXPECT_TRUE(has_gradient(y, x, {-1e4, 1e4, 0, 0, 0, 0}, 1e-6, 1e-6));
    EXPECT_TRUE(holds(rms_normalization(x[1], ones({2})), {-1, 1}, 1e-6));
    EXPECT_TRUE(holds(min(rms_normalization(full({30000}, 300, float16), ones({30000}))), {1}));
  }
}

TEST(RowNormalization, SharesManyRowsAmongThreads) {
  const Variables x = leaves_of({waves({700, 75}), waves({75}, 2), waves({75}, 3)});
  const Variable y = layer_normalization(x[0], x[1], x[2]);
  const Variables got = weighted_gradients({y}, x, false);
  const Variables want = weighted_gradients({y}, x, true);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(matches(got[i], want[i], 0, 1e-10));
}

TEST(LabelSmoothing, AgreesWithPyTorch) {
  EXPECT_TRUE(holds(
      softmax_cross_entropy(
          waves({3, 3}), constant({2, -1, 0}, int32),
          {.class_weight = constant({1, 2, 0.5}), .reduce = Reduce::no, .label_smoothing = 0.2}),
      {0.891408219, 0, 1.158340249}, 1e-8));
  EXPECT_TRUE(holds(
      softmax_cross_entropy(waves({2, 3}), softmax(waves({2, 3}, 2)), {.label_smoothing = 0.2}),
      {1.136217445}, 1e-8));
  EXPECT_REFUSED(softmax_cross_entropy(waves({1, 3}), zeros({1}, int32), {.label_smoothing = 2}),
                 ValueError, "softmax_cross_entropy", "label_smoothing");
}

}  // namespace
}  // namespace catena::test
