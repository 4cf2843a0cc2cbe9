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
  /// Inputs and labels.
  ct::Variables data{Stream(kDataStream).uniform({100, 784}),
                     Stream(kDataStream + 1).integers({100}, 10)};

  ct::Variable step(const ct::Variables& batch) {
    return adam.minimize(softmax_cross_entropy(net(batch[0]), batch[1]));
  }
};

}  // namespace

Cases mlp(const Settings& settings) { return {case_of<MlpTraining>(settings)}; }

}  // namespace bench
