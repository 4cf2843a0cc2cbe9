#include "functions/catalogue.h"

#include "catena/functions/fuse.h"

namespace catena::test {
namespace {

Entries arithmetic() {
  return {
      {"neg", {kRows}, [](In x) { return -x[0]; }},
      {"add", {kRows, {3}}, [](In x) { return x[0] + x[1]; }},
      {"add_list",
       {kRows, {3}, {}},
       [](In x) {
         return add({x[0], x[1], x[2], x[0]});
       }},
      {"subtract", {{kBatch, 1}, {3}}, [](In x) { return x[0] - x[1]; }},
      {"multiply", {{}, kRows}, [](In x) { return x[0] * x[1] * x[1]; }},
      {"divide", {kRows, {1, 3}}, [](In x) { return x[0] / x[1]; }, 0.5},
      {"power", {kRows, {3}}, [](In x) { return pow(x[0], x[1]); }, 0.5},
      {"with_numbers",
       {kRows},
       [](In x) {
         return Variables{1 + x[0], x[0] - 2,     2 - x[0],       x[0] * 3,      x[0] / 4,
                          2 / x[0], pow(2, x[0]), pow(x[0], 2.5), pow(-x[0], 3), pow(x[0], -1)};
       },
       0.5},
      {"with_arrays",
       {{kBatch, 1}},
       [](In x) {
         const Array c = constant({0.5, 1.5});
         return Variables{c + x[0], c - x[0],     x[0] * c,    x[0] / c,
                          c / x[0], pow(c, x[0]), pow(x[0], c)};
       },
       0.5},
      {"matmul", {kRows, {3, 2}}, [](In x) { return matmul(x[0], x[1]); }},
      {"matmul_transa",
       {kRows, {kBatch, 2}},
       [](In x) { return matmul(x[0], x[1], {.transa = true}); }},
      {"matmul_transb", {{2, 3}, kRows}, [](In x) { return matmul(x[0], x[1], {.transb = true}); }},
      {"matmul_both",
       {kBlocks, {1, 3}},
       [](In x) { return matmul(x[0], x[1], {.transa = true, .transb = true}); }},
      {"matmul_batches", {{kBatch, 1, 1, 2}, {2, 2, 1}}, [](In x) { return matmul(x[0], x[1]); }},
      {"matmul_vectors",
       {kBlocks, {2}, {3}},
       [](In x) {
         return Variables{matmul(x[0], x[1]), matmul(x[2], x[0])};
       }},
      {"matmul_dot", {{kBatch}}, [](In x) { return matmul(x[0], x[0]); }},
      {"batch_matmul",
       {kBlocks, kRows},
       [](In x) { return batch_matmul(x[0], x[1], {.transa = true}); }},
      {"batch_matmul_outer",
       {kRows, {kBatch, 2}},
       [](In x) { return batch_matmul(x[0], x[1], {.transb = true}); }},
  };
}

Entries elementwise() {
  return {
      {"absolute", {kRows}, [](In x) { return abs(x[0]); }},
      {"square", {kRows}, [](In x) { return square(x[0]); }},
      {"sqrt", {kRows}, [](In x) { return sqrt(x[0]); }, 0.5},
      {"rsqrt", {kRows}, [](In x) { return rsqrt(x[0]); }, 0.5},
      {"exp", {kRows}, [](In x) { return exp(x[0]); }},
      {"log", {kRows}, [](In x) { return log(x[0]); }, 0.5},
      {"sin", {kRows}, [](In x) { return sin(x[0]); }},
      {"cos", {kRows}, [](In x) { return cos(x[0]); }},
      {"maximum", {kRows, {3}}, [](In x) { return maximum(x[0], x[1]); }},
      {"minimum", {{}, kRows}, [](In x) { return minimum(x[0], x[1]); }},
      {"relu", {kRows}, [](In x) { return relu(x[0]); }},
      {"leaky_relu",
       {kRows},
       [](In x) {
         return Variables{leaky_relu(x[0]), leaky_relu(x[0], -1.5)};
       }},
      {"sigmoid", {kRows}, [](In x) { return sigmoid(x[0]); }},
      {"tanh", {kRows}, [](In x) { return tanh(x[0]); }},
      {"softplus",
       {kRows},
       [](In x) {
         return Variables{softplus(x[0]), softplus(x[0], 2.5)};
       }},
      {"dropout", {kRows}, [](In x) { return seed(1), dropout(x[0], 0.25); }},
      {"dropout_mask",
       {kRows, kRows},
       [](In x) { return dropout(x[0] * x[1], 0.5, {.mask = full_like(x[0].array(), 2)}); }},
      {"fused",
       {kRows, {3}},
       [](In x) {
         static const auto gate = fuse("gate", [](auto a, auto b) {
           return std::array{a * sigmoid(b), tanh(a - b)};
         });
         const auto [first, second] = gate(x[0], x[1]);
         return Variables{first, second};
       }},
  };
}

Entries reductions() {
  return {
      {"sum",
       {kBlocks},
       [](In x) {
         return Variables{sum(x[0]), sum(x[0], {-1, 0}), sum(x[0], 1, {.keepdims = true})};
       }},
      {"mean",
       {kBlocks},
       [](In x) {
         return Variables{mean(x[0], {1, 2}), mean(x[0], -2, {.keepdims = true})};
       }},
      {"average",
       {kRows, {3}},
       [](In x) {
         return Variables{average(x[0], 1, x[1]),
                          average(x[0], -1, square(x[0]), {.keepdims = true})};
       },
       0.5},
      {"prod",
       {kBlocks},
       [](In x) {
         return Variables{prod(x[0]), prod(x[0], {0, 2}), prod(x[0], 1, {.keepdims = true})};
       },
       -1.5,
       1.5},
      {"max",
       {kBlocks},
       [](In x) {
         return Variables{max(x[0], {1, 2}), max(x[0], 1, {.keepdims = true})};
       }},
      {"min", {kBlocks}, [](In x) { return min(x[0], 1); }},
      {"logsumexp",
       {kBlocks},
       [](In x) {
         return Variables{logsumexp(x[0], {1, 2}), logsumexp(x[0], 1, {.keepdims = true})};
       }},
      {"cumsum",
       {kRows},
       [](In x) {
         return Variables{cumsum(x[0]), cumsum(x[0], 0, {.exclusive = true}),
                          cumsum(x[0], -1, {.reverse = true})};
       }},
      {"cumprod",
       {kRows},
       [](In x) {
         return Variables{cumprod(x[0]), cumprod(x[0], 0, {.exclusive = true})};
       },
       -1.5,
       1.5},
      {"cumprod_reverse",
       {kBlocks},
       [](In x) {
         return Variables{cumprod(x[0], 1, {.reverse = true}),
                          cumprod(x[0], 1, {.exclusive = true, .reverse = true})};
       }},
      {"sort",
       {kRows},
       [](In x) {
         return Variables{sort(x[0]), sort(x[0], 0, {.descending = true})};
       }},
      {"softmax",
       {kBlocks},
       [](In x) {
         return Variables{softmax(x[0]), softmax(x[0], -1), softmax(x[0], 0)};
       }},
      {"log_softmax",
       {kBlocks},
       [](In x) {
         return Variables{log_softmax(x[0]), log_softmax(x[0], -1), log_softmax(x[0], 0)};
       }},
      {"normalize",
       {kBlocks},
       [](In x) {
         return Variables{normalize(x[0]), normalize(x[0], {.eps = 0.25, .axis = {0, 2}})};
       }},
  };
}

Entries manipulation() {
  return {
      {"broadcast", {{kBatch, 1}, {3}}, [](In x) { return broadcast(x); }},
      {"broadcast_to",
       {{3, 1}},
       [](In x) {
         return broadcast_to(x[0], {2, 3, 2});
       }},
      {"sum_to",
       {kBlocks},
       [](In x) {
         return sum_to(x[0], {3, 1});
       }},
      {"reshape",
       {kBlocks},
       [](In x) {
         return reshape(x[0], {2, -1});
       }},
      {"squeeze", {{kBatch, 1, 2}}, [](In x) { return expand_dims(squeeze(x[0], 1), -1); }},
      {"transpose",
       {kBlocks},
       [](In x) {
         return Variables{x[0].T(), transpose(x[0], {1, -1, 0}), swapaxes(x[0], 0, 1)};
       }},
      {"concat",
       {kRows, {kBatch, 1}},
       [](In x) {
         return Variables{concat({x[0], x[1], x[0]}), concat({x[1], x[1]}, 0)};
       }},
      {"stack",
       {kRows, kRows},
       [](In x) {
         return Variables{stack(x), stack(x, -1)};
       }},
      {"split_axis",
       {kBlocks},
       [](In x) {
         return split_axis(x[0], {1, 1, 9}, 1);
       }},
      {"split_axis_part", {kRows}, [](In x) { return split_axis(x[0], 3, -1)[1]; }},
      {"separate", {kBlocks}, [](In x) { return separate(x[0], 1); }},
      {"get_item",
       {kBlocks},
       [](In x) {
         return Variables{x[0][{slice(), 1}], x[0][{ellipsis, slice({}, {}, -2), newaxis, 0}]};
       }},
      {"get_item_arrays",
       {kBlocks},
       [](In x) {
         return Variables{x[0][{slice(), array({2, -1, 0}), 1}],
                          x[0][{slice(1), array({1, 1}), newaxis, array({0})}]};
       }},
      {"get_item_mask", {kBlocks}, [](In x) { return x[0][x[0].array() > 0]; }},
      {"take_along_axis",
       {kRows},
       [](In x) {
         return take_along_axis(x[0], array<int>({{2, -1, 0, 2}}), 1);
       }},
      {"scatter_along_axis",
       {kRows},
       [](In x) { return scatter_along_axis(x[0], labels(x[0].shape(), 1), 1, 4); }},
      {"where",
       {kRows, {3}},
       [](In x) {
         return Variables{where(x[0].array() > 0, x[0], x[1]), where(x[0].array() > 0, 2, x[1])};
       }},
      {"cast", {kRows}, [](In x) { return cast(cast(x[0], float64), x[0].dtype()); }},
  };
}

Entries layers() {
  return {
      {"linear", {kBlocks, {2, 6}, {2}}, [](In x) { return linear(x[0], x[1], x[2]); }, -1, 1},
      {"linear_batch_axes",
       {kBlocks, {1, 2}},
       [](In x) { return linear(x[0], x[1], {}, {.n_batch_axes = 2}); }},
      {"embed_id",
       {{3, 2}, {kBatch, 2}},
       [](In x) {
         return Variables{embed_id(labels(x[1].shape(), 2), x[0]),
                          embed_id(labels(x[1].shape(), 2), x[0], {.ignore_label = -1}), x[1]};
       }},
      {"lstm",
       {{kBatch, 2}, {kBatch, 8}},
       [](In x) {
         const auto [c, h] = lstm(x[0], x[1]);
         return Variables{c, h};
       }},
      {"lstm_c", {{kBatch, 1}, {kBatch, 4}}, [](In x) { return lstm(x[0], x[1]).c; }},
      {"lstm_h", {{kBatch, 1, 2}, {kBatch, 4, 2}}, [](In x) { return lstm(x[0], x[1]).h; }},
      {"lstm_fewer_rows",
       {{3, 1}, {2, 4}},
       [](In x) {
         const auto [c, h] = lstm(x[0], x[1]);
         return Variables{c, h};
       }},
      {"batch_normalization",
       {{4, 2}, {2}, {2}},
       [](In x) { return batch_normalization(x[0], x[1], x[2]); }},
      {"batch_normalization_images",
       {{kBatch, 2, 2, 2}, {2}, {2}},
       [](In x) { return batch_normalization(x[0], x[1], x[2], {.eps = 0.125}); }},
      {"batch_normalization_axis",
       {kBlocks, {2}, {2}},
       [](In x) {
         return batch_normalization(x[0], x[1], x[2], {.axis = Axes{0, 1}});
       }},
      {"fixed_batch_normalization",
       {{kBatch, 2, 2}, {2}, {2}, {2}, {2}},
       [](In x) { return fixed_batch_normalization(x[0], x[1], x[2], x[3], x[4]); },
       0.5},
  };
}

Entries losses() {
  const auto hard = [](const SoftmaxCrossEntropyOptions& options) {
    return [options](In x) {
      SoftmaxCrossEntropyOptions own = options;
      if (own.class_weight.defined()) own.class_weight = own.class_weight.astype(x[0].dtype());
      return softmax_cross_entropy(x[0], labels(without_classes(x[0].shape()), 3), own);
    };
  };
  const auto soft = [](const SoftmaxCrossEntropyOptions& options) {
    return [options](In x) { return softmax_cross_entropy(x[0], x[1], options); };
  };
  const auto binary = [](const SigmoidCrossEntropyOptions& options) {
    return
        [options](In x) { return sigmoid_cross_entropy(x[0], labels(x[0].shape(), 2), options); };
  };
  return {
      {"softmax_cross_entropy", {kRows}, hard({})},
      {"softmax_cross_entropy_weighted",
       {kBlocks},
       hard({.normalize = false, .class_weight = constant({0.5, 2, 1})})},
      {"softmax_cross_entropy_each", {kBlocks}, hard({.reduce = Reduce::no})},
      {"softmax_cross_entropy_soft", {kRows, kRows}, soft({}), 0.2, 1},
      {"softmax_cross_entropy_kl",
       {kRows, kRows},
       soft({.reduce = Reduce::no, .soft_target_loss = SoftTargetLoss::kl_divergence}),
       0.2,
       1},
      {"sigmoid_cross_entropy", {kRows}, binary({})},
      {"sigmoid_cross_entropy_batch", {kRows}, binary({.normalize = false})},
      {"sigmoid_cross_entropy_each", {kRows}, binary({.reduce = Reduce::no})},
      {"mean_squared_error", {kRows, kRows}, [](In x) { return mean_squared_error(x[0], x[1]); }},
  };
}

const Rows kBasics{arithmetic, elementwise, reductions, manipulation, layers, losses};

}  // namespace
}  // namespace catena::test
