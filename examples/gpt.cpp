// A small GPT on the characters of a text, such as Shakespeare's plays, which then writes some. It
// trains on the first nine tenths, and validates on the rest.

#include <algorithm>
#include <cstdio>

#include "program.h"

namespace {

constexpr std::int64_t kLayers = 4;
constexpr std::int64_t kWidth = 128;
constexpr std::int64_t kHeads = 4;
constexpr std::int64_t kContext = 64;
constexpr std::int64_t kBatchSize = 12;

class Gpt : public ct::Link {
 public:
  explicit Gpt(std::int64_t symbols)
      : embed_(add("embed", ct::EmbedID(symbols, kWidth))),
        out_(add("out", ct::Linear(kWidth, symbols))) {}

  /// From ids (batch, time) to a row of scores for the one after each.
  ct::Variable operator()(const ct::Variable& ids) const {
    ct::Variable x = embed_(ids);
    for (const ct::TransformerBlock& block : blocks_) x = block(x, {.causal = true});
    return out_(norm_(x).reshape({-1, kWidth}));
  }

  ct::Variable loss(const ct::Variable& ids, const ct::Variable& next) const {
    return softmax_cross_entropy((*this)(ids), next.reshape({-1}));
  }

 private:
  static ct::TransformerBlock make_block() {
    return {kWidth, kHeads, {.rotary = ct::RotaryOptions()}};
  }

  ct::EmbedID& embed_;
  ct::ChainList<ct::TransformerBlock>& blocks_ =
      add("blocks", ct::ChainList<ct::TransformerBlock>(kLayers, make_block));
  ct::LayerNormalization& norm_ = add("norm", ct::LayerNormalization(kWidth));
  ct::Linear& out_;
};

/// The windows of the text that start at each multiple of `stride`, with their next characters.
ct::Dataset windows(const ct::Array& text, std::int64_t stride) {
  return {(text.size() - kContext - 1) / stride + 1, [=, ids = text.to("cpu")](std::int64_t index) {
            const ct::Array window = ids[ct::slice(index * stride, index * stride + kContext + 1)];
            return ct::Arrays{window[ct::slice(0, -1)], window[ct::slice(1)]};
          }};
}

ct::Array continue_text(const Gpt& model, ct::Array ids, int count) {
  constexpr double kTemperature = 0.8;
  const auto no_graph = ct::no_backprop_mode();
  for (; count > 0; --count) {
    const ct::Variable scores = model(ids[{ct::newaxis, ct::slice(-kContext)}])[-1];
    const ct::Variable next =
        ct::distributions::Categorical({.logit = scores / kTemperature}).sample(1);
    ids = ct::concatenate({ids, next.array().astype(ct::int32)});
  }
  return ids;
}

}  // namespace

int main(int argc, char** argv) {
  std::string data;
  int updates = 2000;
  int sampled = 400;
  double rate = 3e-3;
  Program program("Trains a small GPT on the characters of a text, and samples from it.");
  program.required("--data", data, "A text file, gzipped or not");
  program.option("--updates", updates, "How many batches to train on");
  program.option("--rate", rate, "Adam's, at its peak");
  program.option("--sample", sampled, "How many characters to write", 0);
  return program.run(argc, argv, [&] {
    const std::string text = ct::load_text(data);
    const ct::Vocabulary symbols(text, {.unit = ct::TokenUnit::characters, .unknown = ""});
    const ct::Array ids = symbols.encode(text);
    const std::int64_t split = ids.size() * 9 / 10;
    if (ids.size() - split <= kContext) throw ct::FileError(data + " needs 650 characters or more");
    ct::SerialIterator batches(windows(ids[ct::slice(0, split)], 1), kBatchSize);
    ct::SerialIterator held_out(windows(ids[ct::slice(split)], kContext), kBatchSize,
                                {.repeat = false, .shuffle = false});

    Gpt model(symbols.size());
    ct::Adam adam(model, {.alpha = rate, .beta2 = 0.99, .weight_decay_rate = 0.1 * rate});
    adam.add_hook(ct::GradientClipping(1));
    adam.schedule(&ct::AdamOptions::eta,
                  ct::schedules::Warmup(0, 100, ct::schedules::Cosine(1, updates)));
    const auto loss = [&](const ct::Variable& x, const ct::Variable& next) {
      return model.loss(x, next);
    };
    const auto step = ct::static_graph([&](const ct::Variable& x, const ct::Variable& next) {
      return adam.minimize(loss(x, next));
    });

    const ct::Evaluator validate(held_out, loss);
    ct::Trainer trainer(batches, step, {.stop = ct::iterations(updates), .out = program.out()});
    trainer.keep("main", adam);
    trainer.extend(validate, ct::iterations(std::max(updates / 5, 1)));
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), model);
    symbols.save(program.path("vocabulary.json"));
    std::printf("\n%s\n\n",
                symbols.decode(continue_text(model, ids[ct::slice(0, 1)], sampled)).c_str());
    print_results({{"validation_loss", validate.evaluate().at("loss")}, {"seconds", seconds}});
  });
}
