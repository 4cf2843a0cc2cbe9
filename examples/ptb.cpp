// A word-level language model on the Penn Treebank: two LSTM layers of 200 units, trained by
// truncated backpropagation. The output layer shares the embedding's weights.

#include <cmath>

#include "program.h"

namespace {

constexpr std::int64_t kUnits = 200;
constexpr std::int64_t kBatchSize = 20;
constexpr std::int64_t kWindow = 35;

/// What goes on from one window to the next, without its graph.
struct Memory {
  void serialize(ct::Serializer& state) {
    state("h", h);
    state("c", c);
  }

  ct::Array h;
  ct::Array c;
};

/// The logarithm of each word's share of the text. Starting there saves most of an epoch.
ct::Array log_frequencies(const ct::Array& text, std::int64_t words) {
  std::vector<float> counts(words, 1);
  for (const int word : text.to_vector<int>()) ++counts[word];
  return log(ct::array(counts) / text.size());
}

class LanguageModel : public ct::Link {
 public:
  LanguageModel(const ct::Array& first_bias, double ratio)
      : embed_(add("embed", ct::EmbedID(first_bias.size(), kUnits,
                                        {.initialW = ct::initializers::Normal(0.05)}))),
        layers_(add("layers", ct::NStepLSTM(2, kUnits, kUnits, ratio))),
        bias_(add("bias", ct::Parameter(first_bias, first_bias.shape()))) {}

  /// The mean loss of predicting `next` from `words`, which are both (batch, time).
  ct::Variable operator()(const ct::Array& words, const ct::Array& next, Memory& memory) const {
    const ct::Variable xs = dropout(kInputScale * embed_(words.T()), layers_.dropout);
    const auto [h, c, ys] = layers_(memory.h, memory.c, xs);
    memory = {h.array(), c.array()};
    const ct::Variable features = dropout(norm_(ys), layers_.dropout).reshape({-1, kUnits});
    return softmax_cross_entropy(linear(features, embed_.W, bias_), next.T().reshape({-1}));
  }

 private:
  /// Vectors that suit the output layer are too small as inputs.
  static constexpr double kInputScale = 8;

  ct::EmbedID& embed_;
  ct::NStepLSTM& layers_;
  ct::LayerNormalization& norm_ =
      add("norm", ct::LayerNormalization(kUnits, {.initial_gamma = 0.5}));
  ct::Parameter& bias_;
};

/// Reads the text as so many streams side by side.
double perplexity(const LanguageModel& model, const ct::Array& text, std::int64_t streams) {
  const auto no_graph = ct::no_backprop_mode();
  const auto test_mode = ct::using_config(&ct::Config::train, false);
  ct::WindowIterator windows(text, streams, kBatchSize * kWindow / streams, {.repeat = false});
  Memory memory;
  ct::Summary summary;
  for (ct::Arrays batch; !(batch = windows.next()).empty();) {
    summary.add("loss", model(batch[0], batch[1], memory).array(), batch[0].size());
  }
  return std::exp(summary.means().at("loss"));
}

}  // namespace

int main(int argc, char** argv) {
  std::string data;
  int epochs = 3;
  double rate = 6e-3;
  double ratio = 0.15;
  Program program("Trains an LSTM language model on the Penn Treebank.");
  program.required("--data", data, "The folder of ptb.train.txt, ptb.valid.txt and ptb.test.txt");
  program.option("--epochs", epochs, "Passes over the text");
  program.option("--rate", rate, "Adam's, at its peak");
  program.option("--dropout", ratio, "Before, between and after the layers");
  return program.run(argc, argv, [&] {
    const std::string text = read_text(data, "ptb.train.txt");
    const ct::Vocabulary words(text);
    const ct::Array training = words.encode(text);
    const ct::Array validation = words.encode(read_text(data, "ptb.valid.txt"));
    const ct::Array test = words.encode(read_text(data, "ptb.test.txt"));

    LanguageModel model(log_frequencies(training, words.size()), ratio);
    const std::int64_t updates = epochs * training.size() / (kBatchSize * kWindow) + 1;
    ct::Adam adam(model, {.alpha = rate, .beta2 = 0.99, .weight_decay_rate = 0.08 * rate});
    adam.add_hook(ct::GradientClipping(0.5));
    adam.schedule(&ct::AdamOptions::eta,
                  ct::schedules::Warmup(0, 50, ct::schedules::Linear({1, 0}, {0, updates})));
    Memory memory;
    const auto step = [&](const ct::Array& x, const ct::Array& next) {
      return adam.minimize(model(x, next, memory));
    };

    ct::WindowIterator windows(training, kBatchSize, kWindow);
    ct::Trainer trainer(windows, step, {.stop = ct::epochs(epochs), .out = program.out()});
    trainer.keep("main", adam);
    trainer.keep("memory", memory);
    trainer.extend(
        [&] {
          ct::report("validation/main/perplexity", perplexity(model, validation, kBatchSize));
        },
        ct::epochs(1));
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), model);
    words.save(program.path("vocabulary.json"));
    print_results({{"test_perplexity", perplexity(model, test, 1)}, {"seconds", seconds}});
  });
}
