#include <cmath>

#include "catena/catena.h"
#include "support/functions.h"

namespace catena::test {
namespace {

// After `model.to("cuda")` the default device is still the CPU. Here it is one that no machine has.
TEST(DefaultDevice, IsNeverUsedByAFunctionALinkOrAnOptimizer) {
  const Variable images = variable(spread({2, 2, 4, 4}, -1, 1, float32));
  const Variable point = leaf({1, 2});
  const Array labels = array({1, 0});
  const Array bits = ones({2, 2}, int32);
  Link all;
  Sequential& cnn =
      all.add("cnn", Sequential{Convolution2D(3, 3, {.pad = 1}), BatchNormalization(), Linear(4)});
  LSTM& lstm = all.add("lstm", LSTM(4));
  const EmbedID& embed = all.add("embed", EmbedID(2, 4));
  const DNC& dnc = all.add("dnc", DNC(2, {.hidden_size = 4, .memory_width = 3}));
  Adam adam(all);
  adam.add_hook(GradientClipping(1));
  adam.add_hook(WeightDecay(0.1));

  const auto nowhere = using_device("cuda:254");
  adam.loss_scaling();
  for (const bool fast_paths : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, fast_paths);
    const Variable hidden = lstm(dropout(cnn(images)) + embed(labels));
    const Variable y = dnc(dnc.initial_state(2, 4), stack({hidden, hidden})).y[1];
    const Variable pooled =
        max_pooling_2d_with_indices(images, 2).y + average_pooling_2d(images, 2);
    const Variable loss = softmax_cross_entropy(y, labels) + sigmoid_cross_entropy(y, bits) +
                          mean_squared_error(y, normalize(y)) + prod(logsumexp(sort(pooled), 1)) +
                          accuracy(y, labels) + binary_accuracy(y, bits) +
                          sum(split_axis(y, 2, 1)[0]);
    EXPECT_TRUE(std::isfinite(
        adam.minimize(loss + sum(square(grad(loss, images, {.create_graph = true})))).item()));
    lstm.reset_state();
  }
  EXPECT_TRUE(holds(hessian(prod(point), point), {0, 1, 1, 0}));
  EXPECT_TRUE(holds(jvp(square(point), point, point.detach()), {2, 8}));
  EXPECT_EQ(adam.loss_scale().device(), point.device());
}

}  // namespace
}  // namespace catena::test
