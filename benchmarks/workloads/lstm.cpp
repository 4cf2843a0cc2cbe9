// A language model: two LSTM layers between an embedding and a wide softmax.

#include <catena/catena.h>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr std::int64_t kWords = 10000;
constexpr std::int64_t kWordUnits = 650;

/// The peers draw the four gates as one matrix, and have one bias for each gate.
ct::NStepLSTM lstm_layers(Weights& weights) {
  ct::NStepLSTM layers(2, kWordUnits, kWordUnits, 0, {.initialW = 0});
  for (const ct::NStepLayer& layer : layers) {
    for (const int first : {0, 4}) {
      const ct::Array gates = weights.scaled()({4 * kWordUnits, kWordUnits});
      for (int gate = 0; gate < 4; ++gate) {
        layer.w(first + gate).array().assign(gates.reshape({4, kWordUnits, kWordUnits})[gate]);
      }
    }
    for (int second = 4; second < 8; ++second) layer.b(second).disable_update();
  }
  return layers;
}

struct LanguageModel : ct::Link {
  Weights weights;
  ct::EmbedID& embed =
      add("embed", ct::EmbedID(kWords, kWordUnits, {.initialW = weights.uniform(1)}));
  ct::NStepLSTM& layers = add("layers", lstm_layers(weights));
  ct::Linear& out = add("out", weights.linear(kWordUnits, kWords));

  /// From words (time, batch) to a row of scores for each.
  ct::Variable operator()(const ct::Variable& words) const {
    return out(reshape(layers(embed(words)).ys, {-1, kWordUnits}));
  }
};

struct LstmTraining {
  LanguageModel net;
  ct::SGD sgd{net, {.lr = 1}};
  ct::Array text = Stream(kDataStream).integers({36, 20}, kWords);
  /// Words, and those that follow them.
  ct::Variables data{text[ct::slice(0, 35)], text[ct::slice(1, 36)].reshape({-1})};

  ct::Variable step(const ct::Variables& batch) {
    const ct::Variable loss = softmax_cross_entropy(net(batch[0]), batch[1]);
    return sgd.minimize(loss);
  }
};

}  // namespace

Cases lstm(const Settings& settings) { return {case_of<LstmTraining>(settings)}; }

}  // namespace bench
