#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

template <class Result>
Outputs states_and_outputs(const Result& result) {
  ct::Variables all{result.h};
  if constexpr (requires { result.c; }) all.push_back(result.c);
  all.insert(all.end(), result.ys.begin(), result.ys.end());
  return all;
}

/// Calls an n_step function. `states` are hx, and for an LSTM cx.
template <class Function, class... States>
Outputs call_n_step(Arguments& a, const Function& function, const States&... states) {
  using Lists = std::vector<ct::Variables>;
  return states_and_outputs(
      function(a["n_layers"].as<std::int64_t>(), a["dropout_ratio"].as<double>(), states...,
               a["ws"].as<Lists>(), a["bs"].as<Lists>(), a["xs"].as<ct::Variables>()));
}

Binding<Outputs> n_step_rnn_binding(decltype(&ct::n_step_rnn) function) {
  return {"n_layers dropout_ratio hx ws bs xs activation", [function](Arguments& a) {
            ct::NStepRNNFunctionOptions options;
            if (a.has("activation")) {
              const bool is_relu = a["activation"].as<std::string>() == "relu";
              options.activation = is_relu ? ct::RNNActivation::relu : ct::RNNActivation::tanh;
            }
            const auto call = [&](const auto&... given) { return function(given..., options); };
            return call_n_step(a, call, a.variable("hx"));
          }};
}

Binding<Outputs> n_step_gru_binding(decltype(&ct::n_step_gru) function) {
  return {"n_layers dropout_ratio hx ws bs xs",
          [function](Arguments& a) { return call_n_step(a, function, a.variable("hx")); }};
}

Binding<Outputs> n_step_lstm_binding(decltype(&ct::n_step_lstm) function) {
  return {"n_layers dropout_ratio hx cx ws bs xs", [function](Arguments& a) {
            return call_n_step(a, function, a.variable("hx"), a.variable("cx"));
          }};
}

Outputs call_slstm(Arguments& a) {
  return slstm(a.variable("c_prev1"), a.variable("c_prev2"), a.variable("x1"), a.variable("x2"));
}

Outputs call_tree_lstm(Arguments& a) {
  const auto inputs = a["inputs"].as<ct::Variables>();
  return tree_lstm({inputs.begin(), inputs.end() - 1}, inputs.back());
}

Functions recurrent_functions() {
  return {
      {"n_step_bigru", n_step_gru_binding(ct::n_step_bigru)},
      {"n_step_bilstm", n_step_lstm_binding(ct::n_step_bilstm)},
      {"n_step_birnn", n_step_rnn_binding(ct::n_step_birnn)},
      {"n_step_gru", n_step_gru_binding(ct::n_step_gru)},
      {"n_step_lstm", n_step_lstm_binding(ct::n_step_lstm)},
      {"n_step_rnn", n_step_rnn_binding(ct::n_step_rnn)},
      {"slstm", {"c_prev1 c_prev2 x1 x2", call_slstm}},
      {"tree_lstm", {"*inputs", call_tree_lstm}},
  };
}

BoundLink bound_stack(const std::shared_ptr<ct::NStepRNNBase>& link) {
  const auto forward = [link](Arguments& a) {
    return states_and_outputs((*link)(a.variable("hx"), a["xs"].as<ct::Variables>()));
  };
  return {link, {{"forward", {"hx xs", forward}}}};
}

BoundLink bound_stack(const std::shared_ptr<ct::NStepLSTMBase>& link) {
  const auto forward = [link](Arguments& a) {
    return states_and_outputs(
        (*link)(a.variable("hx"), a.variable("cx"), a["xs"].as<ct::Variables>()));
  };
  return {link, {{"forward", {"hx cx xs", forward}}}};
}

template <class L>
Binding<BoundLink> stack_binding() {
  return {"n_layers in_size out_size dropout", [](Arguments& a) {
            return bound_stack(std::make_shared<L>(
                a["n_layers"].as<std::int64_t>(), a["in_size"].as<std::int64_t>(),
                a["out_size"].as<std::int64_t>(), a["dropout"].as<double>()));
          }};
}

template <class L, class... Options>
std::shared_ptr<L> recurrent_link(Arguments& a, const Options&... options) {
  return std::make_shared<L>(a["in_size"].as<std::int64_t>(), a["out_size"].as<std::int64_t>(),
                             options...);
}

template <class L>
BoundLink bound_stateful(const std::shared_ptr<L>& link) {
  return {link,
          {{"forward", plain_forward(link)}, {"reset_state", command(link, &L::reset_state)}}};
}

template <class L>
BoundLink make_stateful(Arguments& a) {
  return bound_stateful(recurrent_link<L>(a));
}

BoundLink make_zoneout_lstm(Arguments& a) {
  ct::ZoneoutLSTMOptions options;
  a.read("c_ratio", options.c_ratio);
  a.read("h_ratio", options.h_ratio);
  return bound_stateful(recurrent_link<ct::StatefulZoneoutLSTM>(a, options));
}

template <class L>
BoundLink make_stateless(Arguments& a) {
  const auto link = recurrent_link<L>(a);
  const auto forward = [link](Arguments& call) {
    return (*link)(call.variable("h"), call.variable("x"));
  };
  return {link, {{"forward", {"h x", forward}}}};
}

BoundLink make_stateless_lstm(Arguments& a) {
  const auto link = recurrent_link<ct::StatelessLSTM>(a);
  const auto forward = [link](Arguments& call) {
    return (*link)(call.variable("c"), call.variable("h"), call.variable("x"));
  };
  return {link, {{"forward", {"c h x", forward}}}};
}

/// Chainer passes each child's c, then each child's h, and then x.
template <class L>
BoundLink make_tree_link(Arguments& a) {
  const auto link = recurrent_link<L>(a);
  const auto forward = [link](Arguments& call) {
    const auto all = call["cshsx"].as<ct::Variables>();
    const std::size_t count = all.size() / 2;
    std::vector<ct::LSTMState> children(count);
    for (std::size_t i = 0; i < count; ++i) children[i] = {all[i], all[count + i]};
    return (*link)(children, all.back());
  };
  return {link, {{"forward", {"*cshsx", forward}}}};
}

Table<BoundLink> recurrent_links() {
  const std::string sizes = "in_size out_size";
  return {
      {"ChildSumTreeLSTM", {sizes, make_tree_link<ct::ChildSumTreeLSTM>}},
      {"GRU", {sizes, make_stateful<ct::GRU>}},
      {"NStepBiGRU", stack_binding<ct::NStepBiGRU>()},
      {"NStepBiLSTM", stack_binding<ct::NStepBiLSTM>()},
      {"NStepBiRNNReLU", stack_binding<ct::NStepBiRNNReLU>()},
      {"NStepBiRNNTanh", stack_binding<ct::NStepBiRNNTanh>()},
      {"NStepGRU", stack_binding<ct::NStepGRU>()},
      {"NStepLSTM", stack_binding<ct::NStepLSTM>()},
      {"NStepRNNReLU", stack_binding<ct::NStepRNNReLU>()},
      {"NStepRNNTanh", stack_binding<ct::NStepRNNTanh>()},
      {"NaryTreeLSTM", {sizes, make_tree_link<ct::NaryTreeLSTM>}},
      {"StatefulGRU", {sizes, make_stateful<ct::StatefulGRU>}},
      {"StatefulMGU", {sizes, make_stateful<ct::StatefulMGU>}},
      {"StatefulPeepholeLSTM", {sizes, make_stateful<ct::StatefulPeepholeLSTM>}},
      {"StatefulZoneoutLSTM", {sizes + " c_ratio h_ratio", make_zoneout_lstm}},
      {"StatelessGRU", {sizes, make_stateless<ct::StatelessGRU>}},
      {"StatelessLSTM", {sizes, make_stateless_lstm}},
      {"StatelessMGU", {sizes, make_stateless<ct::StatelessMGU>}},
  };
}

const Registration kRecurrentFunctions(recurrent_functions());
const Registration kRecurrentLinks(recurrent_links());

}  // namespace
}  // namespace conformance
