#include "catena/links/elementwise.h"

#include "support/functions.h"

namespace catena::test {
namespace {

TEST(ElementwiseLinks, TakeTheirShapesFromTheFirstInputThatTheyAccept) {
  const Swish activation;
  EXPECT_REFUSED(activation(ones({2, 5}, int32)), DtypeError, "swish");
  activation(ones({2, 3, 4}));
  EXPECT_TRUE(matches(activation.beta, ones({3, 4})));

  const Maxout layer(4, 2);
  EXPECT_TRUE(is_like(layer(ones({5, 3})), {5, 4}, float32));
  EXPECT_EQ(layer.linear.W.shape(), Shape({8, 3}));
}

TEST(ElementwiseLinks, TakeTheirOptions) {
  EXPECT_TRUE(holds(PReLU({2}, {.init = 0.5})(constant({1, 2}, {-4, 4})), {-2, 4}));
  EXPECT_TRUE(holds(Swish({2}, {.beta_init = 0})(constant({1, 2}, {-4, 4})), {-2, 2}));
  const Scale layer({.axis = 0, .bias_term = true, .bias_shape = Shape{2}});
  layer.bias->b.array() += constant({10, 20});
  EXPECT_EQ(layer.count_params(), 2);
  EXPECT_TRUE(holds(layer(ones({2, 2}), constant({2, 3})), {12, 12, 23, 23}));
}

TEST(ElementwiseLinks, RefuseBadArguments) {
  const Array x = ones({2, 3});
  EXPECT_REFUSED(Maxout(3, 4, 0), ValueError, "Maxout", "pool_size");
  EXPECT_REFUSED(PReLU({-1}), ValueError, "PReLU", "-1");
  EXPECT_REFUSED(Bias()(x), ValueError, "Bias");
  EXPECT_REFUSED(Bias({.shape = Shape{3}})(x, x[0]), ValueError, "Bias");
  EXPECT_REFUSED(Scale()(x), ValueError, "Scale");
  EXPECT_REFUSED(Scale({.W_shape = Shape{3}})(x, x[0]), ValueError, "Scale");
  EXPECT_REFUSED(Scale({.bias_term = true}), ValueError, "Scale", "bias_shape");
}

}  // namespace
}  // namespace catena::test
