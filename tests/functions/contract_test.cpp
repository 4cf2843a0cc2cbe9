#include <cmath>
#include <numbers>

#include "support/functions.h"

// What the headers promise beyond gradients: conventions, dtypes and refusals.
namespace catena::test {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

TEST(Conventions, AConstantTakesTheVariablesDtype) {
  const Variable x = leaf({1, 2});
  EXPECT_TRUE(same_bits(x + constant({1, 1}, float64), constant({2, 3})));
  EXPECT_TRUE(same_bits(arange(2) * x, constant({0, 2})));
  EXPECT_TRUE(same_bits(matmul(x, arange(2)), array(2.0F)));
  EXPECT_TRUE(same_bits(Variable(array({3})) * 0.5, array({0})));
  EXPECT_TRUE(same_bits(-Variable(array({3})) + 1, array({-2})));
}

TEST(Conventions, ManipulationTakesEveryDtypeAndGivesViews) {
  for (const Dtype dtype : kAllDtypes) {
    const Variable x = leaf({2, 2}, {1, 0, 0, 1}, dtype);
    for (const Variable& view :
         {reshape(x, {4}), x.T(), x[0], expand_dims(x, 0), broadcast_to(x, {3, 2, 2}),
          split_axis(x, 2, 1)[1], separate(x)[1], cast(x, dtype)}) {
      EXPECT_TRUE(view.array().shares_storage(x.array()));
      EXPECT_EQ(view.requires_grad(), is_floating(dtype));
    }
    EXPECT_TRUE(same_bits(concat({x, x[{slice(), array({0})}]}),
                          constant({2, 3}, {1, 0, 1, 0, 1, 0}, dtype)));
    EXPECT_TRUE(
        same_bits(where(array({true, false}), x, 0), constant({2, 2}, {1, 0, 0, 0}, dtype)));
    EXPECT_EQ(cast(leaf({1}), dtype).requires_grad(), is_floating(dtype));
  }
}

TEST(Conventions, LstmInterleavesItsGatesAndKeepsSpareRows) {
  const auto [c, h] = lstm(constant({2, 2}, {1, 2, 3, 4}),
                           constant({1, 8}, {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8}));
  const double first = std::tanh(0.1) * logistic(0.2) + logistic(0.3);
  const double second = std::tanh(0.5) * logistic(0.6) + 2 * logistic(0.7);
  EXPECT_TRUE(holds(c, {first, second, 3, 4}, 1e-6));
  EXPECT_TRUE(
      holds(h, {logistic(0.4) * std::tanh(first), logistic(0.8) * std::tanh(second)}, 1e-6));
}

TEST(Conventions, LossesSkipIgnoredLabels) {
  const Array x = zeros({4, 2});
  const Array t = array({0, 1, -1, 1});
  const double ln2 = std::numbers::ln2;
  EXPECT_TRUE(holds(softmax_cross_entropy(x, t), {ln2}, 1e-6));
  EXPECT_TRUE(holds(softmax_cross_entropy(x, t, {.normalize = false}), {ln2 * 3 / 4}, 1e-6));
  EXPECT_TRUE(
      holds(softmax_cross_entropy(x, t, {.class_weight = constant({1, 4})}), {3 * ln2}, 1e-6));
  EXPECT_TRUE(holds(softmax_cross_entropy(x, t + 1, {.ignore_label = 2, .reduce = Reduce::no}),
                    {ln2, 0, ln2, 0}, 1e-6));
  EXPECT_TRUE(holds(softmax_cross_entropy(x, full({4}, -1, int64)), {0}));
  EXPECT_TRUE(holds(accuracy(x, t), {0.25}));
  EXPECT_TRUE(holds(accuracy(x, t, {.ignore_label = 1}), {0.5}));
  EXPECT_TRUE(holds(binary_accuracy(zeros({4}), t), {2.0 / 3}, 1e-6));
}

TEST(Conventions, BinaryAccuracyNamesABadLabel) {
  EXPECT_REFUSED(binary_accuracy(zeros({3}), array({-1, 7, 0})), IndexError, "binary_accuracy",
                 "7");
  EXPECT_REFUSED(binary_accuracy(zeros({3}), array({1, -5, 0})), IndexError, "binary_accuracy",
                 "-5");
}

TEST(Conventions, MeanSquaredErrorKeepsHugeAndTinyMeans) {
  for (const double size : {1e19, 1e-18}) {
    const Variable mean = mean_squared_error(full({10000}, size), zeros({10000}));
    EXPECT_NEAR(mean.item() / (size * size), 1, 1e-6);
  }
}

TEST(Conventions, BatchNormalizationMovesItsRunningStatistics) {
  const Array mean = constant({10});
  const Array var = constant({1});
  const BatchNormalizationFunctionOptions options{
      .eps = 5, .running_mean = mean, .running_var = var, .decay = 0.75};
  EXPECT_TRUE(
      holds(batch_normalization(leaf({2, 1}, {0, 4}), constant({3}), constant({1}), options),
            {-1, 3}, 1e-6));
  EXPECT_TRUE(holds(mean, {8}));
  EXPECT_TRUE(holds(var, {2.75}));

  // Neither a refusal nor a batch without statistics may spoil them.
  EXPECT_THROW(batch_normalization(ones({2, 1}), ones({1}), ones({1}),
                                   {.running_mean = mean, .running_var = ones({2})}),
               ShapeError);
  EXPECT_THROW(batch_normalization(ones({2, 1}), ones({1}), ones({2}), options), ShapeError);
  batch_normalization(ones({0, 1}), ones({1}), ones({1}), options);
  EXPECT_TRUE(holds(mean, {8}));
  batch_normalization(ones({1, 1}), ones({1}), ones({1}), options);
  EXPECT_TRUE(holds(var, {2.75 * 0.75}));
}

TEST(Dropout, KeepsTheMeanAndUsesOneMaskBothWays) {
  for (const Dtype dtype : kFloatDtypes) {
    seed(1);
    const Variable x = variable(ones({40000}, dtype));
    const Variable y = dropout(x, 0.75);
    EXPECT_TRUE(all((y.array() == 0) | (y.array() == 4)).item<bool>());
    EXPECT_NEAR(sum(y.array() > 0).item(), 10000, 350);
    EXPECT_TRUE(has_gradient(y, x, values_of(y.array())));
    EXPECT_FALSE(array_equal(dropout(x, 0.75).array(), y.array()));
    // A ratio finer than the dtype.
    EXPECT_NEAR(sum(dropout(x, 0.999).array() > 0).item(), 40, 25);
    const auto testing = using_config(&Config::train, false);
    EXPECT_TRUE(dropout(x).is(x));
  }
}

TEST(Refusals, Arithmetic) {
  const Variable x = variable(ones({2, 3}));
  const Variable wide = variable(ones({2, 3}, float64));
  const Variable ids = ones({2, 3}, int32);
  EXPECT_REFUSED(x + x.T(), ShapeError, "add", "(2, 3)", "(3, 2)");
  EXPECT_REFUSED(x - wide, DtypeError, "subtract", "float32", "float64");
  EXPECT_REFUSED(x * ids, DtypeError, "multiply", "int32");
  EXPECT_REFUSED(ids / 2, DtypeError, "divide", "int32");
  EXPECT_REFUSED(pow(ids, 2), DtypeError, "pow");
  EXPECT_REFUSED(add(1, 2), ValueError, "add");
  EXPECT_REFUSED(add(Variables()), ValueError, "add");
  EXPECT_REFUSED(add({x, x, wide}), DtypeError, "add");
  EXPECT_REFUSED(maximum(x, wide), DtypeError, "maximum");
  EXPECT_REFUSED(matmul(x, x), ShapeError, "matmul", "(2, 3)");
  EXPECT_REFUSED(matmul(x, wide.T()), DtypeError, "matmul");
  EXPECT_REFUSED(batch_matmul(ones({1, 2, 3}), x), ShapeError, "batch_matmul", "(1, 2, 3)");
  EXPECT_REFUSED(batch_matmul(x, x), ShapeError, "batch_matmul");
  EXPECT_REFUSED(exp(ids), DtypeError, "exp", "int32");
  EXPECT_REFUSED(relu(ids), DtypeError, "relu");
  EXPECT_REFUSED(softplus(x, 0), ValueError, "softplus", "0");
}

TEST(Refusals, Reductions) {
  const Variable x = variable(ones({2, 3}));
  using Reduction = Variable (*)(const Variable&, const Axes&, const ReduceOptions&);
  const std::vector<std::pair<const char*, Reduction>> reductions{
      {"sum", sum}, {"mean", mean}, {"prod", prod},
      {"max", max}, {"min", min},   {"logsumexp", logsumexp}};
  for (const auto& each : reductions) {
    EXPECT_REFUSED(each.second(x, 2, {}), AxisError, each.first, "2");
    EXPECT_REFUSED(each.second(x, {0, -2}, {}), AxisError, each.first);
    EXPECT_REFUSED(each.second(arange(2), 0, {}), DtypeError, each.first, "int32");
  }
  EXPECT_REFUSED(average(x, 1, ones({2})), ShapeError, "average", "(2,)");
  EXPECT_REFUSED(average(x, 5, x), AxisError, "average");
  EXPECT_REFUSED(cumprod(x, 2), AxisError, "cumprod");
  EXPECT_REFUSED(sort(x, 2), AxisError, "sort");
  EXPECT_REFUSED(softmax(x[0]), AxisError, "softmax", "1");
  EXPECT_REFUSED(log_softmax(arange(2), 0), DtypeError, "log_softmax");
  EXPECT_REFUSED(normalize(x, {.axis = 2}), AxisError, "normalize");
  EXPECT_REFUSED(normalize(x, {.eps = -1}), ValueError, "normalize", "-1");
}

TEST(Refusals, Manipulation) {
  const Variable x = variable(ones({2, 3}));
  EXPECT_REFUSED(broadcast({x, x.T()}), ShapeError, "broadcast", "(3, 2)");

  EXPECT_REFUSED(broadcast({}), ValueError, "broadcast");
  EXPECT_REFUSED(sum_to(x, {2}), ShapeError, "sum_to");
  EXPECT_REFUSED(concat({}), ValueError, "concat:");
  EXPECT_REFUSED(concat({x, x.T()}), ShapeError, "concat:", "(3, 2)");
  EXPECT_REFUSED(concat({x[0]}), AxisError, "concat:");
  EXPECT_REFUSED(stack({x, x[0]}), ShapeError, "stack:");
  EXPECT_REFUSED(stack({x}, 3), AxisError, "stack:");
  EXPECT_REFUSED(split_axis(x, 2, 1), ShapeError, "split_axis", "2", "3");
  EXPECT_REFUSED(split_axis(x, 0, 1), ShapeError, "split_axis");
  EXPECT_REFUSED(split_axis(x, {2, 1}, 1), ValueError, "split_axis");
  EXPECT_REFUSED(separate(x, 2), AxisError, "separate");
  EXPECT_REFUSED(where(x, x, x), DtypeError, "where");
  EXPECT_REFUSED(where(array({true, false}), x, x), ShapeError, "where");
  EXPECT_REFUSED(scatter_along_axis(x, zeros({2, 2}, int32), 1, 3), ShapeError,
                 "scatter_along_axis");
  EXPECT_THROW(scatter_along_axis(x, zeros({2, 3}, int32), 1, -1), Error);
  EXPECT_REFUSED(split_axis(zeros({0}), 1LL << 61, 0), OutOfMemoryError);
}

TEST(Refusals, LayersAndLosses) {
  const Variable x = variable(ones({2, 3}));
  const Array three = ones({3});
  const Array t = array({0, 1});
  EXPECT_REFUSED(linear(x, ones({4, 5})), ShapeError, "linear", "(2, 3)", "(4, 5)");
  EXPECT_REFUSED(linear(x, x, three), ShapeError, "linear", "(3,)");
  EXPECT_REFUSED(linear(x, three), ShapeError, "linear");
  EXPECT_REFUSED(linear(x, x, ones({2}, float64)), DtypeError, "linear");
  EXPECT_THROW(linear(x, x, {}, {.n_batch_axes = -1}), Error);
  EXPECT_THROW(linear(x, x, {}, {.n_batch_axes = 3}), Error);
  EXPECT_REFUSED(embed_id(three, x), DtypeError, "embed_id");
  EXPECT_REFUSED(embed_id(t, three), ShapeError, "embed_id");
  EXPECT_REFUSED(lstm(x, ones({2, 11})), ShapeError, "lstm", "(2, 11)");
  EXPECT_REFUSED(lstm(x, ones({3, 12})), ShapeError, "lstm", "(3, 12)");
  EXPECT_REFUSED(lstm(three, ones({12})), ShapeError, "lstm");
  EXPECT_REFUSED(lstm(x, ones({2, 12}, float64)), DtypeError, "lstm");
  for (const double ratio : {-0.1, 1.0, kNan})
    EXPECT_REFUSED(dropout(x, ratio), ValueError, "dropout");
  EXPECT_REFUSED(dropout(x, 0.5, {.mask = ones({2})}), ShapeError, "dropout");
  EXPECT_REFUSED(batch_normalization(x, ones({2}), ones({2})), ShapeError, "batch_normalization");
  EXPECT_REFUSED(batch_normalization(x, three, three, {.eps = -1}), ValueError,
                 "batch_normalization");
  EXPECT_REFUSED(fixed_batch_normalization(x, three, three, three, ones({1})), ShapeError,
                 "fixed_batch_normalization");
  EXPECT_REFUSED(softmax_cross_entropy(x, array({0, 1, 2})), ShapeError, "softmax_cross_entropy",
                 "(3,)");
  EXPECT_REFUSED(softmax_cross_entropy(three, array(0)), ShapeError, "softmax_cross_entropy");
  EXPECT_REFUSED(softmax_cross_entropy(x, t, {.class_weight = ones({2})}), ShapeError,
                 "softmax_cross_entropy");
  EXPECT_REFUSED(sigmoid_cross_entropy(x, t), ShapeError, "sigmoid_cross_entropy");
  EXPECT_REFUSED(sigmoid_cross_entropy(x, x), DtypeError, "sigmoid_cross_entropy");
  EXPECT_REFUSED(mean_squared_error(x, three), ShapeError, "mean_squared_error", "(2, 3)", "(3,)");
  EXPECT_REFUSED(accuracy(x, array({0})), ShapeError, "accuracy");
  EXPECT_REFUSED(binary_accuracy(x, t), ShapeError, "binary_accuracy");
}

}  // namespace
}  // namespace catena::test
