#pragma once

#include <cstdint>
#include <vector>

#include "catena/functions/rnn.h"
#include "functions/rnn/cells.h"

namespace catena {

/// Recurrent layers on top of each other, as the n_step functions take them.
struct RecurrentStack {
  const char* function;
  const RecurrentCell& cell;
  std::int64_t layers;
  std::int64_t directions;
  double dropout;
  const std::vector<Variables>& ws;
  const std::vector<Variables>& bs;
};

/// Runs the stack on packed sequences: x has `batches[t]` rows for step t, after those of the
/// steps before. The states have `sequences` rows. All but the batches is checked here. The
/// outputs are packed too, and c is absent unless the cell has one.
NStepLSTMResult<Variable> run_stack(const RecurrentStack& stack, const Variable& hx,
                                    const Variable& cx, const Variable& x,
                                    const std::vector<std::int64_t>& batches,
                                    std::int64_t sequences);

/// The rows of all the matrices in one. Throws unless there are some, and they are alike.
Variable joined_rows(const char* function, const Variables& xs);

/// The inverse: cuts x into parts with so many rows.
Variables cut_rows(const Variable& x, const std::vector<std::int64_t>& counts);

void require_dropout_ratio(const char* function, double ratio);

}  // namespace catena
