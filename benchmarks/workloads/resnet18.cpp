// ResNet-18 on 32 x 32 images: convolutions and batch normalisation.

#include <catena/catena.h>
#include <catena/distributed/data_parallel.h>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

ct::Sequential conv_norm(Weights& weights, int in, int out, int ksize, int stride = 1) {
  const ct::Convolution2DOptions options{
      .stride = stride, .pad = ksize / 2, .bias = false, .initialW = weights.scaled()};
  return {ct::Convolution2D(in, out, ksize, options), ct::BatchNormalization(out, {.eps = 1e-5})};
}

class Block : public ct::Link {
 public:
  Block(Weights& weights, int in, int out)
      : first_(add("first", conv_norm(weights, in, out, 3, out / in))),
        second_(add("second", conv_norm(weights, out, out, 3))),
        skip_(add("skip", in == out ? ct::Sequential() : conv_norm(weights, in, out, 1, 2))) {}

  ct::Variable operator()(const ct::Variable& x) const {
    return relu(second_(relu(first_(x))) + skip_(x));
  }

 private:
  ct::Sequential& first_;
  ct::Sequential& second_;
  ct::Sequential& skip_;
};

ct::Sequential network() {
  Weights weights;
  int in = 64;
  ct::Sequential net{conv_norm(weights, 3, in, 3), ct::relu};
  for (const int out : {64, 64, 128, 128, 256, 256, 512, 512}) {
    net.append(Block(weights, in, out));
    in = out;
  }
  net.append([](const ct::Variable& x) { return mean(x, {2, 3}); });
  net.append(weights.linear(in, 10));
  return net;
}

struct ResNetTraining {
  explicit ResNetTraining(bool is_data_parallel) {
    if (is_data_parallel) ct::distributed::data_parallel(optimizer, {});
  }

  ct::Sequential net = network();
  ct::MomentumSGD optimizer{net, {.lr = 0.01, .momentum = 0.9}};
  std::int64_t size = ct::config().device.is_cpu() ? 32 : 256;
  /// Images and labels.
  ct::Variables data{Stream(kDataStream).uniform({size, 3, 32, 32}),
                     Stream(kDataStream + 1).integers({size}, 10)};

  ct::Variable step(const ct::Variables& batch) {
    return optimizer.minimize(softmax_cross_entropy(net(batch[0]), batch[1]));
  }
};

}  // namespace

Cases resnet18(const Settings& settings) {
  return {case_of<ResNetTraining>(settings, settings.is_data_parallel)};
}

}  // namespace bench
