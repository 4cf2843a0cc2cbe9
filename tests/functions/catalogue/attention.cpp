#include "catena/functions/attention.h"

#include "catena/functions/layer_normalization.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

Entries attention_rows() {
  return {
      {"attention",
       {{kBatch, 2, 3}, {kBatch, 3, 3}, {3, 2}},
       [](In x) { return scaled_dot_product_attention(x[0], x[1], x[2]); },
       -1,
       1},
      {"attention_to_itself",
       {{kBatch, 2, 3, 2}},
       [](In x) { return scaled_dot_product_attention(x[0], x[0], x[0], {.causal = true}); },
       -1,
       1},
      {"attention_with_bias",
       {kRows, {2, 3}, {2, 2}, {2}},
       [](In x) {
         return scaled_dot_product_attention(x[0], x[1], x[2], {.mask = x[3], .scale = 0.3});
       }},
      {"attention_with_mask",
       {{kBatch, 3, 2}, {3, 2}},
       [](In x) {
         const Array mask = constant({0, 1, 1}, bool_);
         return scaled_dot_product_attention(x[0], x[1], x[1], {.mask = mask, .causal = true});
       },
       -1,
       1},
      {"rotary_embedding",
       {{kBatch, 3, 4}},
       [](In x) {
         return Variables{rotary_embedding(x[0]),
                          rotary_embedding(x[0], {.offset = 5, .interleaved = true})};
       }},
      {"layer_normalization",
       {{kBatch, 2, 3}, {3}, {3}},
       [](In x) { return layer_normalization(x[0], x[1], x[2], {.eps = 0.1}); }},
      {"rms_normalization",
       {kRows, {3}},
       [](In x) { return rms_normalization(x[0], x[1], {.eps = 0.1}); }},
      {"label_smoothing",
       {kBlocks},
       [](In x) {
         return softmax_cross_entropy(
             x[0], labels(without_classes(x[0].shape()), 3),
             {.class_weight = constant({1, 2, 0.5}), .label_smoothing = 0.2});
       }},
  };
}

const Rows kAttentionRows{attention_rows};

}  // namespace
}  // namespace catena::test
