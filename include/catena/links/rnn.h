#pragma once

#include <cstdint>

#include "catena/links/connection.h"

namespace catena {

/// Each initializer makes the values of one gate at a time.
struct LSTMOptions {
  Initializer lateral_init = initializers::LeCunNormal();
  Initializer upward_init = initializers::LeCunNormal();
  Initializer bias_init = 0;
  Initializer forget_bias_init = 1;
};

/// One LSTM layer, with the gates in the order of the function `lstm`.
class LSTM : public Link {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit LSTM(std::int64_t out_size, const LSTMOptions& options = {});
  LSTM(std::int64_t in_size, std::int64_t out_size, const LSTMOptions& options = {});

  /// Advances the link's own state and returns h for the rows of x. The batch may shrink from
  /// one call to the next, as the shorter sequences end.
  Variable operator()(const Variable& x);

  /// The state after x, which leaves the link's own alone. An empty `previous` stands for zeros.
  /// Rows past those of x are carried over.
  LSTMState step(const LSTMState& previous, const Variable& x) const;

  /// The link's own state, which is empty at first and after `reset_state`.
  LSTMState state() const { return {c_.get(), h_.get()}; }
  void set_state(LSTMState state);
  void reset_state() { set_state({}); }

  /// From the input to the gates.
  Linear& upward;
  /// From h to the gates, without a bias.
  Linear& lateral;

 private:
  CarriedState c_ = add_state();
  CarriedState h_ = add_state();
};

}  // namespace catena
