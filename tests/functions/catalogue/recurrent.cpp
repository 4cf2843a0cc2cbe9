#include "catena/functions/rnn.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

Variables c_and_h(const LSTMState& state) { return {state.c, state.h}; }

/// A layer's weights or biases are the items of one input, which all layers share.
std::vector<Variables> for_layers(const Variable& stacked, std::size_t count) {
  return std::vector(count, separate(stacked));
}

/// Three steps from x (batch, 3, features), of which the last has lost a sequence.
Variables shrinking(const Variable& x) {
  Variables xs = separate(x, 1);
  xs[2] = xs[2][slice(0, -1)];
  return xs;
}

template <class Result>
Variables all_of_stack(Result result) {
  Variables all{result.h, concat(result.ys, 0)};
  if constexpr (requires { result.c; }) all.push_back(result.c);
  return all;
}

Entries tree_cells() {
  return {
      {"slstm",
       {{kBatch, 1}, {kBatch, 1}, {kBatch, 4}, {kBatch, 4}},
       [](In x) { return c_and_h(slstm(x[0], x[1], x[2], x[3])); }},
      {"tree_lstm",
       {{kBatch, 2}, {kBatch, 2}, {kBatch, 10}},
       [](In x) {
         return c_and_h(tree_lstm({x[0], x[1]}, x[2]));
       }},
      {"tree_lstm_leaf", {{kBatch, 3, 2}}, [](In x) { return c_and_h(tree_lstm({}, x[0])); }},
  };
}

/// The inputs are x, the weights, the biases and the states.
Entries recurrent_stacks() {
  const auto row = [](const char* name, std::int64_t weights, const std::vector<Shape>& states,
                      const CheckedFunction& function) {
    std::vector<Shape> shapes{{kBatch, 3, 2}, {weights, 2, 2}, {weights, 2}};
    shapes.insert(shapes.end(), states.begin(), states.end());
    const auto with_layers_first = [function](Variables x) {
      for (std::size_t state = 3; state < x.size(); ++state) x[state] = swapaxes(x[state], 0, 1);
      return function(x);
    };
    return Entry{name, shapes, with_layers_first, -0.8, 0.8};
  };
  const Shape one{kBatch, 1, 2};
  const Shape two{kBatch, 2, 2};
  return {
      row("n_step_rnn", 2, {two},
          [](In x) {
            return all_of_stack(
                n_step_rnn(2, 0, x[3], for_layers(x[1], 2), for_layers(x[2], 2), shrinking(x[0])));
          }),
      row("n_step_birnn", 2, {},
          [](In x) {
            return all_of_stack(n_step_birnn(1, 0, {}, for_layers(x[1], 2), for_layers(x[2], 2),
                                             shrinking(x[0]), {RNNActivation::relu}));
          }),
      row("n_step_gru", 6, {one},
          [](In x) {
            return n_step_gru(1, 0, x[3], for_layers(x[1], 1), for_layers(x[2], 1),
                              separate(x[0], 1))
                .h;
          }),
      row("n_step_bigru", 6, {two},
          [](In x) {
            return all_of_stack(n_step_bigru(1, 0, x[3], for_layers(x[1], 2), for_layers(x[2], 2),
                                             shrinking(x[0])));
          }),
      row("n_step_lstm", 8, {one},
          [](In x) {
            return n_step_lstm(1, 0, {}, x[3], for_layers(x[1], 1), for_layers(x[2], 1),
                               separate(x[0], 1))
                .ys;
          }),
      row("n_step_bilstm", 8, {two, two},
          [](In x) {
            return all_of_stack(n_step_bilstm(1, 0, x[3], x[4], for_layers(x[1], 2),
                                              for_layers(x[2], 2), shrinking(x[0])));
          }),
  };
}

const Rows kRecurrent{tree_cells, recurrent_stacks};

}  // namespace
}  // namespace catena::test
