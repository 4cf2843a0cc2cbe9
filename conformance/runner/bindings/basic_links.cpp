#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

BoundLink make_linear(Arguments& a) {
  const auto link =
      with_sizes<ct::Linear>(a["in_size"], a["out_size"], weight_options<ct::LinearOptions>(a));
  const auto forward = [link](Arguments& call) {
    ct::LinearFunctionOptions options;
    call.read("n_batch_axes", options.n_batch_axes);
    return (*link)(call.variable("x"), options);
  };
  return {link, {{"forward", {"x n_batch_axes", forward}}}};
}

BoundLink make_embed_id(Arguments& a) {
  ct::EmbedIDOptions options;
  a.read("initialW", options.initialW);
  a.read("ignore_label", options.ignore_label);
  const auto link = std::make_shared<ct::EmbedID>(a["in_size"].as<std::int64_t>(),
                                                  a["out_size"].as<std::int64_t>(), options);
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_lstm(Arguments& a) {
  ct::LSTMOptions options;
  a.read("lateral_init", options.lateral_init);
  a.read("upward_init", options.upward_init);
  a.read("bias_init", options.bias_init);
  a.read("forget_bias_init", options.forget_bias_init);
  const auto link = with_sizes<ct::LSTM>(a["in_size"], a["out_size"], options);
  return {
      link,
      {{"forward", plain_forward(link)}, {"reset_state", command(link, &ct::LSTM::reset_state)}}};
}

BoundLink make_batch_normalization(Arguments& a) {
  using ct::BatchNormalization;
  ct::BatchNormalizationOptions options;
  a.read("decay", options.decay);
  a.read("eps", options.eps);
  a.read("use_gamma", options.use_gamma);
  a.read("use_beta", options.use_beta);
  a.read("initial_gamma", options.initial_gamma);
  a.read("initial_beta", options.initial_beta);
  a.read("axis", options.axis);
  a.read("initial_avg_mean", options.initial_avg_mean);
  a.read("initial_avg_var", options.initial_avg_var);
  const auto size = a["size"].as<Size>();
  const auto link = size ? std::make_shared<BatchNormalization>(*size, options)
                         : std::make_shared<BatchNormalization>(options);
  const auto forward = [link](Arguments& call) {
    ct::BatchNormalizationCallOptions call_options;
    call.read("finetune", call_options.finetune);
    return (*link)(call.variable("x"), call_options);
  };
  return {link,
          {{"forward", {"x finetune", forward}},
           {"start_finetuning", command(link, &BatchNormalization::start_finetuning)}}};
}

Table<BoundLink> links() {
  return {
      {"BatchNormalization",
       {"size decay eps dtype use_gamma use_beta initial_gamma initial_beta axis initial_avg_mean "
        "initial_avg_var",
        make_batch_normalization}},
      {"EmbedID", {"in_size out_size initialW ignore_label", make_embed_id}},
      {"LSTM", {"in_size out_size lateral_init upward_init bias_init forget_bias_init", make_lstm}},
      {"Linear", {"in_size out_size nobias initialW initial_bias", make_linear}},
  };
}

const Registration kLinks(links());

}  // namespace
}  // namespace conformance
