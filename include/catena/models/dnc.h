#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "catena/links/layer_normalization.h"
#include "catena/links/rnn.h"

namespace catena {

class Serializer;

/// A feed-forward controller has layers of tanh, and remembers nothing but through the memory.
enum class DNCController : std::uint8_t { lstm, feed_forward };

/// How a DNC records the order of its writes. Dense links take time and memory quadratic in the
/// rows, and the others linear. Without links it reads by content alone.
enum class DNCLinks : std::uint8_t { dense, sparse, none };

struct DNCOptions {
  /// The units in each layer of the controller.
  std::int64_t hidden_size = 64;
  std::int64_t layers = 1;
  /// The length of a memory row.
  std::int64_t memory_width = 16;
  std::int64_t read_heads = 1;
  DNCController controller = DNCController::lstm;
  DNCLinks links = DNCLinks::dense;
  /// The K of sparse links: how many write weights count, and one over the weakest link that stays.
  std::int64_t sparse_links = 8;
  /// Each look-up compares only the part of the rows that a mask picks.
  bool masking = false;
  /// A row that is freed is erased too.
  bool deallocation = false;
  /// The weights that follow the links are raised to a learned power. It needs links.
  bool sharpening = false;
  /// Of the interface vector.
  bool layer_normalization = false;
  /// The ratio of dropout on the path from the controller straight to the output.
  double bypass_dropout = 0;
  /// A further LSTM layer reads the inputs from the last to the first, and joins the controller.
  bool bidirectional = false;
};

/// All that a DNC carries from one step to the next.
struct DNCState {
  /// One for each layer of an LSTM controller.
  std::vector<LSTMState> controller;
  /// (batch, rows, width).
  Variable memory;
  /// (batch, rows).
  Variable usage;
  /// (batch, rows): how far each row is the last one written. Absent without links.
  Variable precedence;
  /// (batch, rows, rows): how far row i was written just after row j. Sparse ones are (batch, rows,
  /// K), with their j in `link_columns`.
  Variable links;
  /// (batch, rows).
  Variable write_weights;
  /// (batch, heads, rows).
  Variable read_weights;
  /// (batch, heads, width).
  Variable read_vectors;
  /// int32, for sparse links alone.
  Variable link_columns = {};

  /// The same values without their graph, as truncated backpropagation needs.
  DNCState detach() const;
  /// For a Snapshot. Load into an `initial_state` of the same model, of any batch size and rows.
  void serialize(Serializer& state);

  /// For `static_graph`.
  template <class Self = DNCState>
  auto fields() {
    Self& s = *this;
    return std::tie(s.controller, s.memory, s.usage, s.precedence, s.links, s.write_weights,
                    s.read_weights, s.read_vectors, s.link_columns);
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

struct DNCCallOptions {
  /// How many steps each sequence has; by default all. The padding is not read and costs nothing,
  /// its outputs are zeros, and each sequence's state is that after its own last step.
  std::vector<std::int64_t> lengths = {};
  /// If not 0, the graph keeps the state only after so many steps, and the backward pass computes
  /// those between again. The root of the length takes least memory. The model must stay where it
  /// is until that pass.
  std::int64_t segment = 0;
};

/// What a DNC did. Each array starts with the axes (time, batch).
struct DNCTrace {
  /// (out).
  Array y;
  /// (rows).
  Array usage;
  Array write_weights;
  /// (heads, rows).
  Array read_weights;
  /// (heads).
  Array free_gates;
  /// No further axis.
  Array allocation_gate;
  Array write_gate;
  /// (heads, 3): backward, content and forward.
  Array read_modes;
};

/// The Differentiable Neural Computer of Graves, Wayne et al. (2016): a controller that reads and
/// writes an external memory. It keeps no state of its own, so threads can share one. Its
/// parameters lie under "controller/0" and so on, "interface" and "output", and with those options
/// "norm" and "backward".
class DNC : public Link {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit DNC(std::int64_t out_size, const DNCOptions& options = {});
  DNC(std::int64_t in_size, std::int64_t out_size, const DNCOptions& options = {});

  /// An empty memory. No weight depends on the number of rows, so each run can choose its own.
  DNCState initial_state(std::int64_t batch_size, std::int64_t memory_rows) const;

  /// One step, from x (batch, in) to y (batch, out). A bidirectional model throws ValueError.
  DNCResult step(const DNCState& previous, const Variable& x) const;
  /// One or more steps, from xs (time, batch, in) to y (time, batch, out).
  DNCResult operator()(const DNCState& first, const Variable& xs,
                       const DNCCallOptions& options = {}) const;
  /// The same steps in test mode, with the memory's weightings and gates at each.
  DNCTrace trace(const DNCState& first, const Variable& xs) const;

  /// What it was built with.
  const DNCOptions& options() const { return options_; }

 private:
  struct Control {
    Variable hidden;
    Variable interface;
  };
  class Sequences;

  void check(const DNCState& state, const Variable& x, int batch_axis) const;
  /// Moves the state on. `ahead` is the backward controller's output, if there is one.
  Control advance(DNCState& state, const Variable& x, const Variable& ahead) const;
  /// From the controller's output and the read vectors, with one batch axis or two.
  Variable output_of(const Variable& hidden, const Variable& read_vectors) const;

  DNCOptions options_;
  /// Empty for a feed-forward controller.
  std::vector<const LSTM*> recurrent_;
  /// The link that takes the input, in each layer of either kind.
  std::vector<const Linear*> entrances_;
  Linear& interface_;
  Linear& output_;
  const LayerNormalization* norm_ = nullptr;
  const LSTM* backward_ = nullptr;
};

}  // namespace catena
