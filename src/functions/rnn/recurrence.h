#pragma once

#include <cstdint>
#include <vector>

#include "catena/autograd/variable.h"
#include "functions/rnn/cells.h"

// One layer in one direction, over sequences that are packed: the rows of each time step follow
// those of the step before, and no step has more than the one before.
namespace catena {

struct Recurrence {
  const char* function;
  const RecurrentCell* cell;
  /// How many rows each step has.
  std::vector<std::int64_t> batches;
  /// How many rows the states have. Those past the first step's pass through.
  std::int64_t sequences;
  bool is_reversed;
};

/// They have been checked.
struct RecurrenceInputs {
  /// Each gate's term from x, with the biases: (rows, units).
  Variables from_x;
  /// The weights on h: one (units, units) for each gate, or all of them as one.
  Variables weights;
  /// (sequences, units), or absent for zeros. Only an LSTM has c.
  Variable h, c;
  /// Only a GRU has it: see RecurrentCell.
  Variable reset_bias;
};

/// The packed outputs, the last h and an LSTM's last c, from a few functions a step.
Variables composed_recurrence(const Recurrence& how, const RecurrenceInputs& in);

/// The same as one node, which packs the weights once and takes their gradient in one product. A
/// recorded backward pass goes through the composed form. The inputs have one dtype.
Variables whole_recurrence(const Recurrence& how, const RecurrenceInputs& in);

}  // namespace catena
