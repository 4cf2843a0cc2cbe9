#pragma once

#include <cstddef>

#include "autograd/elementwise.h"

namespace catena {

/// The elementwise part of one step of a recurrent layer. Its operands are each gate's term from
/// x, each gate's term from h, the old h, and an extra: an LSTM's old c, or the bias that a GRU's
/// reset gate multiplies.
struct RecurrentCell {
  std::size_t gates;
  bool has_c;
  /// Whether the last gate's term from h, with its bias, is multiplied by a reset gate.
  bool resets;

  /// operands -> (h, [c]).
  const Formula& step;
  /// operands -> (old h, [old c], output, h, [c], the sum of the two terms of each summed gate).
  /// Those after the output may be written in place.
  const Program& step_and_save;
  /// (operands, the gradients of the output and of h, [carry]) -> (the gradient of each term from
  /// h, [that of the last term from x, if it resets], [carry]). The carry is the gradient of c, or
  /// the part of a GRU's gradient of h that does not pass through the weights.
  const Program& step_back;

  /// The first so many gates need only the sum of their two terms.
  std::size_t summed_gates() const { return resets ? gates - 1 : gates; }
  bool has_carry() const { return has_c || resets; }
};

const RecurrentCell& tanh_cell();
const RecurrentCell& relu_cell();
const RecurrentCell& gru_cell();
const RecurrentCell& lstm_cell();

}  // namespace catena
