#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "catena/links/rnn.h"

namespace catena {

struct DNCOptions {
  /// The units in each layer of the LSTM controller.
  std::int64_t hidden_size = 64;
  std::int64_t layers = 1;
  /// The length of a memory row.
  std::int64_t memory_width = 16;
  std::int64_t read_heads = 1;
};

/// All that a DNC carries from one step to the next.
struct DNCState {
  /// One for each layer.
  std::vector<LSTMState> controller;
  /// (batch, rows, width).
  Variable memory;
  /// (batch, rows).
  Variable usage;
  /// (batch, rows): how far each row is the last one written.
  Variable precedence;
  /// (batch, rows, rows): how far row i was written just after row j.
  Variable links;
  /// (batch, rows).
  Variable write_weights;
  /// (batch, heads, rows).
  Variable read_weights;
  /// (batch, heads, width).
  Variable read_vectors;

  /// For `static_graph`.
  template <class Self = DNCState>
  auto fields() {
    Self& s = *this;
    return std::tie(s.controller, s.memory, s.usage, s.precedence, s.links, s.write_weights,
                    s.read_weights, s.read_vectors);
  }
};

/// The output of a DNC, and its state afterwards.
struct DNCResult {
  Variable y;
  DNCState state;

  /// For `static_graph`.
  template <class Self = DNCResult>
  auto fields() {
    Self& self = *this;
    return std::tie(self.y, self.state);
  }
};

/// The Differentiable Neural Computer of Graves, Wayne et al. (2016): an LSTM that reads and
/// writes an external memory. It keeps no state of its own, so threads can share one. Its
/// parameters lie under "controller/0" and so on, "interface" and "output".
class DNC : public Link {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit DNC(std::int64_t out_size, const DNCOptions& options = {});
  DNC(std::int64_t in_size, std::int64_t out_size, const DNCOptions& options = {});

  /// An empty memory. No weight depends on the number of rows, so each run can choose its own.
  DNCState initial_state(std::int64_t batch_size, std::int64_t memory_rows) const;

  /// One step, from x (batch, in) to y (batch, out).
  DNCResult step(const DNCState& previous, const Variable& x) const;
  /// One or more steps, from xs (time, batch, in) to y (time, batch, out).
  DNCResult operator()(const DNCState& first, const Variable& xs) const;

  /// What it was built with.
  const DNCOptions& options() const { return options_; }

 private:
  void check(const DNCState& state, const Variable& x, int batch_axis) const;
  /// Moves the state on, and returns what the output is a linear map of.
  Variable advance(DNCState& state, const Variable& x) const;

  DNCOptions options_;
  std::vector<const LSTM*> controller_;
  Linear& interface_;
  Linear& output_;
};

}  // namespace catena
