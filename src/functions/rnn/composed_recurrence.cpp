#include <numeric>

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/functions/connection.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/rnn/recurrence.h"

namespace catena {
namespace {

Variables terms_from_h(const Variable& h, const Variables& weights, std::size_t gates) {
  Variables terms;
  for (const Variable& weight : weights) terms.push_back(linear(h, weight));
  return terms.size() == gates ? terms : split_axis(terms[0], static_cast<std::int64_t>(gates), 1);
}

}  // namespace

Variables composed_recurrence(const Recurrence& how, const RecurrenceInputs& in) {
  const RecurrentCell& cell = *how.cell;
  const std::size_t steps = how.batches.size();
  std::vector<std::int64_t> cuts(steps - 1);
  std::partial_sum(how.batches.begin(), how.batches.end() - 1, cuts.begin());
  std::vector<Variables> from_x;
  for (const Variable& gate : in.from_x) from_x.push_back(split_axis(gate, cuts, 0));
  Variables weights;
  for (const Variable& weight : in.weights) weights.push_back(lowered(weight));

  const Variable& model = in.from_x[0];
  Variables state{in.h, in.c};
  state.resize(cell.has_c ? 2 : 1);
  for (Variable& part : state) {
    if (part.defined()) continue;
    part = zeros({how.sequences, model.shape()[1]}, raised(model.dtype()), model.device());
  }

  Variables ys(steps);
  for (std::size_t turn = 0; turn < steps; ++turn) {
    const std::size_t t = how.is_reversed ? steps - 1 - turn : turn;
    Variables resting;
    for (Variable& part : state) {
      if (how.batches[t] == how.sequences) break;
      const Variables halves = split_axis(part, {how.batches[t]}, 0);
      part = halves[0];
      resting.push_back(halves[1]);
    }
    const Variables from_h = terms_from_h(state[0], weights, cell.gates);
    std::vector<Argument> operands;
    operands.reserve(2 * cell.gates + 2);
    for (const Variables& gate : from_x) operands.emplace_back(gate[t]);
    operands.insert(operands.end(), from_h.begin(), from_h.end());
    operands.emplace_back(state[0]);
    operands.push_back(cell.has_c ? state[1] : cell.resets ? Argument(in.reset_bias) : 0);
    Variables next(state.size());
    detail::apply_formula(cell.step, operands, next);
    ys[t] = next[0];
    for (std::size_t part = 0; part < resting.size(); ++part) {
      next[part] = concat({next[part], resting[part]}, 0);
    }
    state = std::move(next);
  }
  state.insert(state.begin(), concat(ys, 0));
  return state;
}

}  // namespace catena
