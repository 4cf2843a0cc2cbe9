#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "catena/functions/connection.h"

// Recurrent functions. `lstm` itself is in connection.h.
namespace catena {

/// One S-LSTM step, which joins two children. Each has a cell state (batch, units) and gates
/// (batch, 4 units), interleaved as for `lstm`; their output gates are added.
LSTMState slstm(const Variable& c_prev1, const Variable& c_prev2, const Variable& x1,
                const Variable& x2);

/// One Tree-LSTM step from the cell states (batch, units) of n children, or of none. The gates x
/// are (batch, (3 + n) units), in blocks: cell input, input, output, and each child's forget gate.
LSTMState tree_lstm(const Variables& cs, const Variable& x);

/// What a stack of RNN or GRU layers returns.
template <class Sequences = Variables>
struct NStepResult {
  /// The last states: (layers * directions, batch, units).
  Variable h;
  /// The top layer's outputs, arranged as the inputs were, with `directions * units` features.
  Sequences ys;

  /// For `static_graph`.
  auto fields() { return std::tie(h, ys); }
};

/// The same for LSTM layers, with their last cell states.
template <class Sequences = Variables>
struct NStepLSTMResult {
  Variable h;
  Variable c;
  Sequences ys;

  /// For `static_graph`.
  auto fields() { return std::tie(h, c, ys); }
};

/// What a plain RNN layer applies to its sum.
enum class RNNActivation : std::uint8_t { tanh, relu };

struct NStepRNNFunctionOptions {
  RNNActivation activation = RNNActivation::tanh;
};

/// Stacked layers of `h = activation(w0 x + b0 + w1 h + b1)` over whole sequences.
///
/// `xs` has one (batch, features) array for each time step. The sequences are sorted from the
/// longest down, so the batch may shrink but not grow. `hx` is (n_layers, batch, units), or absent
/// for zeros. `ws` and `bs` have a list for each layer. In training mode the input of each layer
/// but the first goes through dropout. Throws ShapeError for anything that does not fit.
NStepResult<> n_step_rnn(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                         const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                         const Variables& xs, const NStepRNNFunctionOptions& options = {});

/// `n_step_rnn` in both directions, whose outputs are joined. In `hx`, `ws` and `bs`, item
/// `2 * layer` runs forward and item `2 * layer + 1` backward.
NStepResult<> n_step_birnn(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                           const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                           const Variables& xs, const NStepRNNFunctionOptions& options = {});

/// As `n_step_rnn`, for GRU layers. A layer has six weights and biases: the reset gate r, the
/// update gate z and the candidate on x, and then the same on h. The new h is
/// `(1 - z) tanh(w2 x + b2 + r (w5 h + b5)) + z h`, as in PyTorch and unlike the link `GRU`.
NStepResult<> n_step_gru(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                         const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                         const Variables& xs);

/// `n_step_gru` in both directions, arranged as for `n_step_birnn`.
NStepResult<> n_step_bigru(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                           const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                           const Variables& xs);

/// As `n_step_rnn`, for LSTM layers, whose cell states `cx` are like `hx`. A layer has eight
/// weights and biases: the input gate, the forget gate, the cell input and the output gate on x,
/// and then the same on h. That is PyTorch's order, and not that of `lstm`.
NStepLSTMResult<> n_step_lstm(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                              const Variable& cx, const std::vector<Variables>& ws,
                              const std::vector<Variables>& bs, const Variables& xs);

/// `n_step_lstm` in both directions, arranged as for `n_step_birnn`.
NStepLSTMResult<> n_step_bilstm(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                                const Variable& cx, const std::vector<Variables>& ws,
                                const std::vector<Variables>& bs, const Variables& xs);

}  // namespace catena
