// A small GPT: large products, attention, layer normalisation and Adam.

#include <catena/catena.h>

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

struct GptSize {
  std::int64_t layers, width, heads, context, batch, vocabulary;
};

constexpr GptSize kOnCpu{4, 256, 4, 128, 8, 256};
constexpr GptSize kOnGpu{12, 768, 12, 1024, 8, 50304};

class Gpt : public ct::Link {
 public:
  explicit Gpt(const GptSize& size)
      : embed_(add("embed", ct::Parameter(weights_.uniform(0.02), {size.vocabulary, size.width}))),
        position_(
            add("position", ct::Parameter(weights_.uniform(0.02), {size.context, size.width}))),
        norm_(add("norm", ct::LayerNormalization(size.width, {.eps = 1e-5}))) {
    const ct::TransformerBlockOptions options{
        .activation = [](const ct::Variable& x) { return gelu(x, {.approximate = true}); },
        .linear = {.initialW = [&](const ct::Shape& shape, ct::Dtype dtype) {
          return weights_.scaled()(shape, dtype);
        }}};
    for (std::int64_t layer = 0; layer < size.layers; ++layer) {
      blocks_.push_back(
          &add(std::to_string(layer), ct::TransformerBlock(size.width, size.heads, options)));
    }
  }

  /// The scores of the next token, a row for each token.
  ct::Variable operator()(const ct::Variable& tokens) const {
    ct::Variable x = embed_id(tokens, embed_) + position_;
    for (const ct::TransformerBlock* block : blocks_) x = (*block)(x, {.causal = true});
    return linear(reshape(norm_(x), {tokens.size(), -1}), embed_);
  }

 private:
  Weights weights_;
  ct::Parameter& embed_;
  ct::Parameter& position_;
  ct::LayerNormalization& norm_;
  std::vector<ct::TransformerBlock*> blocks_;
};

struct GptTraining {
  bool is_on_gpu = !ct::config().device.is_cpu();
  GptSize size = is_on_gpu ? kOnGpu : kOnCpu;
  Gpt net{size};
  ct::Adam adam{net, {.alpha = 3e-4}};
  ct::Array text = Stream(kDataStream).integers({size.batch, size.context + 1}, size.vocabulary);
  /// Tokens and labels.
  ct::Variables data{text[{ct::slice(), ct::slice(0, -1)}].copy(),
                     text[{ct::slice(), ct::slice(1)}].copy().reshape({-1})};

  ct::Variable loss(const ct::Variables& batch) const {
    const auto precision = ct::using_config(&ct::Config::product_dtype,
                                            is_on_gpu ? std::optional(ct::bfloat16) : std::nullopt);
    return softmax_cross_entropy(net(batch[0]), batch[1]);
  }

  ct::Variable step(const ct::Variables& batch) { return adam.minimize(loss(batch)); }
};

}  // namespace

Cases gpt(const Settings& settings) { return {case_of<GptTraining>(settings)}; }

}  // namespace bench
