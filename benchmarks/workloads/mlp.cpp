// A perceptron with two wide hidden layers: large products and Adam.

#include <catena/catena.h>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

struct MlpTraining {
  Weights weights;
  ct::Sequential net{weights.linear(784, 1000), ct::relu, weights.linear(1000, 1000), ct::relu,
                     weights.linear(1000, 10)};
  ct::Adam adam{net, {.alpha = 1e-4}};
  ct::Variable x = Stream(kDataStream).uniform({100, 784});
  ct::Variable labels = Stream(kDataStream + 1).integers({100}, 10);

  ct::Variable step() { return adam.minimize(softmax_cross_entropy(net(x), labels)); }
};

}  // namespace

Cases mlp(const Settings& /*settings*/) { return {{.step = step_of<MlpTraining>()}}; }

}  // namespace bench
