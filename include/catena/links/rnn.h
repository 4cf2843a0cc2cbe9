#pragma once

#include <cstdint>
#include <optional>

#include "catena/links/connection.h"

// LSTM layers that take one step at a time. An input size that is left out is taken from the first
// input, or from a loaded file.
namespace catena {

/// Each initializer makes the values of one gate at a time.
struct LSTMOptions {
  Initializer lateral_init = initializers::LeCunNormal();
  Initializer upward_init = initializers::LeCunNormal();
  Initializer bias_init = 0;
  Initializer forget_bias_init = 1;
};

/// The weights of an LSTM layer, with the gates in the order of the function `lstm`.
class LSTMBase : public Link {
 public:
  /// From the input to the gates.
  Linear& upward;
  /// From h to the gates, without a bias.
  Linear& lateral;

 protected:
  LSTMBase(const char* name, std::optional<std::int64_t> in_size, std::int64_t out_size,
           const LSTMOptions& options);

  /// The state after x. Rows past those of x are carried over.
  LSTMState step(const LSTMState& previous, const Variable& x) const;
  /// The gates for x, whose rows the state must have. Zeros take the place of what it lacks.
  Variable gates_of(LSTMState& state, const Variable& x) const;

 private:
  const char* name_;
};

/// One LSTM layer whose state the caller keeps.
class StatelessLSTM : public LSTMBase {
 public:
  explicit StatelessLSTM(std::int64_t out_size, const LSTMOptions& options = {});
  StatelessLSTM(std::int64_t in_size, std::int64_t out_size, const LSTMOptions& options = {});

  /// The state after x. An absent c or h stands for zeros. Rows past those of x are carried over.
  LSTMState operator()(const Variable& c, const Variable& h, const Variable& x) const {
    return step({c, h}, x);
  }
};

/// An LSTM layer that keeps its state from one call to the next.
class StatefulLSTMBase : public LSTMBase {
 public:
  /// The link's own state, which is empty at first and after `reset_state`.
  LSTMState state() const { return {c_.get(), h_.get()}; }
  void set_state(LSTMState state);
  void reset_state() { set_state({}); }

 protected:
  using LSTMBase::LSTMBase;

 private:
  CarriedState c_ = add_state();
  CarriedState h_ = add_state();
};

/// One LSTM layer. For whole sequences, `NStepLSTM` is faster.
class LSTM : public StatefulLSTMBase {
 public:
  explicit LSTM(std::int64_t out_size, const LSTMOptions& options = {});
  LSTM(std::int64_t in_size, std::int64_t out_size, const LSTMOptions& options = {});

  /// Advances the link's own state and returns h for the rows of x. The batch may shrink from
  /// one call to the next, as the shorter sequences end.
  Variable operator()(const Variable& x);

  /// The state after x, which leaves the link's own alone. An empty `previous` stands for zeros.
  /// Rows past those of x are carried over.
  LSTMState step(const LSTMState& previous, const Variable& x) const {
    return LSTMBase::step(previous, x);
  }
};

/// An LSTM layer whose input and forget gates see the old c, and whose output gate sees the new.
/// All its biases start at 0.
class StatefulPeepholeLSTM : public StatefulLSTMBase {
 public:
  explicit StatefulPeepholeLSTM(std::int64_t out_size);
  StatefulPeepholeLSTM(std::int64_t in_size, std::int64_t out_size);

  /// Advances the state and returns h. Throws ShapeError if the batch has changed.
  Variable operator()(const Variable& x);

  /// From c to each gate: full matrices, without a bias.
  Linear& peep_i;
  Linear& peep_f;
  Linear& peep_o;

 private:
  StatefulPeepholeLSTM(std::optional<std::int64_t> in_size, std::int64_t out_size);
};

struct ZoneoutLSTMOptions {
  /// The probability, in training mode, that an element of c or of h keeps its old value.
  double c_ratio = 0.5;
  double h_ratio = 0.5;
};

/// An LSTM layer whose new state goes through `zoneout`. All its biases start at 0.
class StatefulZoneoutLSTM : public StatefulLSTMBase {
 public:
  explicit StatefulZoneoutLSTM(std::int64_t out_size, const ZoneoutLSTMOptions& options = {});
  StatefulZoneoutLSTM(std::int64_t in_size, std::int64_t out_size,
                      const ZoneoutLSTMOptions& options = {});

  /// Advances the state and returns h. Throws ShapeError if the batch has changed.
  Variable operator()(const Variable& x);

 private:
  ZoneoutLSTMOptions options_;
};

}  // namespace catena
