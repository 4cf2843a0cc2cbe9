// Attention and layer normalisation, against the CPU.

#include "backends/cuda/on_gpu.h"

namespace catena::test {
namespace {

class TransformerParts : public OnGpu {};

TEST_F(TransformerParts, AttendsInHalfPrecision) {
  const auto attend = [](const Array& mask, bool causal) {
    return with_gradients([=](const Variables& x) {
      const Variable sees = mask.defined() ? Variable(mask.to(x[0].device())) : Variable();
      return scaled_dot_product_attention(x[0], x[1], x[2], {.mask = sees, .causal = causal});
    });
  };
  const auto values = [](const Shape& shape, unsigned salt) {
    return spread(shape, -1, 1, bfloat16, salt);
  };
  // Heads side by side, heads that share their keys, and rows that are not aligned.
  const Arrays inputs{swapaxes(values({2, 24, 2, 16}, 0), 1, 2), values({2, 1, 32, 16}, 1),
                      values({2, 2, 32, 9}, 2)[{ellipsis, slice(1)}]};
  // With the causal mask, the first queries see nothing.
  const Array padding =
      arange(32) > constant({2, 1, 1, 1}, {2, 5}, int32).astype(arange(1).dtype());
  const double error = 8 * spacing(bfloat16);
  EXPECT_TRUE(agrees(attend({}, false), inputs, error));
  EXPECT_TRUE(agrees(attend(padding, true), inputs, error));
}

TEST_F(TransformerParts, NormalizesRows) {
  const auto both = with_gradients([](const Variables& x) {
    return Variables{layer_normalization(x[0], x[1], x[2]), rms_normalization(x[0], x[1])};
  });
  for (const std::int64_t length : {3, 300}) {
    EXPECT_TRUE(agrees(
        both, {whole({11, length}), whole({length}, float32, 1), whole({length}, float32, 2)},
        1e-4));
  }
}

}  // namespace
}  // namespace catena::test
