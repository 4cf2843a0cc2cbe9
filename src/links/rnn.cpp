#include "catena/links/rnn.h"

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr std::int64_t kGates = 4;

/// Makes each gate's values apart and interleaves them. The forget gate is the third.
Initializer by_gate(const Initializer& others, const Initializer& forget) {
  return [others, forget](const Shape& shape, Dtype dtype) {
    Shape gate = shape;
    gate[0] /= kGates;
    const Arrays gates{others(gate, dtype), others(gate, dtype), forget(gate, dtype),
                       others(gate, dtype)};
    return stack_arrays(gates, 1).reshape(shape);
  };
}

void check_state(const char* what, const Variable& state, const Variable& x, const Parameter& w) {
  if (!state.defined()) return;
  require_mixable("LSTM", state.dtype(), w.dtype());
  require_same_device("LSTM", state.device(), w.device());
  const std::int64_t units = w.shape()[1];
  if (state.ndim() != 2 || state.shape()[1] != units || state.shape()[0] < x.shape().at(0)) {
    fail<ShapeError>("LSTM",
                     "x of shape {} and {} units do not fit the state {} of shape {}; a larger "
                     "batch needs a new state",
                     x.shape(), units, what, state.shape());
  }
}

Variable first_rows(const Variable& x, std::int64_t rows) {
  return x.shape()[0] == rows ? x : x[slice(0, rows)];
}

}  // namespace

LSTM::LSTM(std::int64_t out_size, const LSTMOptions& options)
    : upward(add("upward",
                 Linear(kGates * checked_size("LSTM", "out_size", out_size),
                        {.initialW = by_gate(options.upward_init, options.upward_init),
                         .initial_bias = by_gate(options.bias_init, options.forget_bias_init)}))),
      lateral(add("lateral",
                  Linear(out_size, kGates * out_size,
                         {.bias = false,
                          .initialW = by_gate(options.lateral_init, options.lateral_init)}))) {}

LSTM::LSTM(std::int64_t in_size, std::int64_t out_size, const LSTMOptions& options)
    : LSTM(out_size, options) {
  upward.W.initialize({kGates * out_size, checked_size("LSTM", "in_size", in_size)});
}

LSTMState LSTM::step(const LSTMState& previous, const Variable& x) const {
  check_state("c", previous.c, x, lateral.W);
  check_state("h", previous.h, x, lateral.W);
  Variable gates = upward(x);
  const std::int64_t rows = gates.shape()[0];
  const bool carries_rows = previous.h.defined() && previous.h.shape()[0] > rows;
  if (previous.h.defined()) gates += lateral(first_rows(previous.h, rows));
  LSTMState next =
      previous.c.defined()
          ? lstm(previous.c, gates)
          : lstm(zeros({rows, gates.shape()[1] / kGates}, raised(gates.dtype()), gates.device()),
                 gates);
  if (carries_rows) next.h = concat({next.h, previous.h[slice(rows)]}, 0);
  return next;
}

Variable LSTM::operator()(const Variable& x) {
  const LSTMState next = step(state(), x);
  set_state(next);
  return first_rows(next.h, x.shape()[0]);
}

void LSTM::set_state(LSTMState state) {
  c_.set(std::move(state.c));
  h_.set(std::move(state.h));
}

}  // namespace catena
