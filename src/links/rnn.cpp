#include "catena/links/rnn.h"

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "functions/rnn/lstm.h"
#include "links/members.h"
#include "links/recurrent_state.h"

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

/// The state may have more rows than x.
void check_state(const char* link, const char* what, const Variable& state, const Variable& x,
                 const Parameter& w) {
  if (!state.defined()) return;
  require_mixable(link, state.dtype(), w.dtype());
  require_same_device(link, state.device(), w.device());
  const std::int64_t units = w.shape()[1];
  if (state.ndim() != 2 || state.shape()[1] != units || state.shape()[0] < x.shape().at(0)) {
    fail<ShapeError>(link,
                     "x of shape {} and {} units do not fit the state {} of shape {}; a larger "
                     "batch needs a new state",
                     x.shape(), units, what, state.shape());
  }
}

Variable first_rows(const Variable& x, std::int64_t rows) {
  return x.shape()[0] == rows ? x : x[slice(0, rows)];
}

Linear peephole(std::int64_t units) { return {units, units, {.bias = false}}; }

ZoneoutLSTMOptions checked_ratios(const ZoneoutLSTMOptions& options) {
  for (const double ratio : {options.c_ratio, options.h_ratio}) {
    if (ratio >= 0 && ratio <= 1) continue;
    fail<ValueError>("StatefulZoneoutLSTM", "a ratio must be from 0 to 1, not {}", ratio);
  }
  return options;
}

}  // namespace

LSTMBase::LSTMBase(const char* name, std::optional<std::int64_t> in_size, std::int64_t out_size,
                   const LSTMOptions& options)
    : upward(add("upward",
                 Linear(kGates * checked_size(name, "out_size", out_size),
                        {.initialW = by_gate(options.upward_init, options.upward_init),
                         .initial_bias = by_gate(options.bias_init, options.forget_bias_init)}))),
      lateral(add("lateral",
                  Linear(out_size, kGates * out_size,
                         {.bias = false,
                          .initialW = by_gate(options.lateral_init, options.lateral_init)}))),
      name_(name) {
  if (in_size) upward.W.initialize({kGates * out_size, checked_size(name, "in_size", *in_size)});
}

LSTMState LSTMBase::step(const LSTMState& previous, const Variable& x) const {
  check_state(name_, "c", previous.c, x, lateral.W);
  check_state(name_, "h", previous.h, x, lateral.W);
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

Variable LSTMBase::gates_of(LSTMState& state, const Variable& x) const {
  const std::int64_t rows = batch_of(name_, x);
  const std::int64_t units = lateral.W.shape()[1];
  const bool has_h = state.h.defined();
  state.c = state_or_zeros(name_, "c", state.c, rows, units, lateral.W);
  state.h = state_or_zeros(name_, "h", state.h, rows, units, lateral.W);
  Variable gates = upward(x);
  if (has_h) gates += lateral(state.h);
  return gates;
}

StatelessLSTM::StatelessLSTM(std::int64_t out_size, const LSTMOptions& options)
    : LSTMBase("StatelessLSTM", {}, out_size, options) {}

StatelessLSTM::StatelessLSTM(std::int64_t in_size, std::int64_t out_size,
                             const LSTMOptions& options)
    : LSTMBase("StatelessLSTM", in_size, out_size, options) {}

void StatefulLSTMBase::set_state(LSTMState state) {
  c_.set(std::move(state.c));
  h_.set(std::move(state.h));
}

LSTM::LSTM(std::int64_t out_size, const LSTMOptions& options)
    : StatefulLSTMBase("LSTM", {}, out_size, options) {}

LSTM::LSTM(std::int64_t in_size, std::int64_t out_size, const LSTMOptions& options)
    : StatefulLSTMBase("LSTM", in_size, out_size, options) {}

Variable LSTM::operator()(const Variable& x) {
  const LSTMState next = step(state(), x);
  set_state(next);
  return first_rows(next.h, x.shape()[0]);
}

StatefulPeepholeLSTM::StatefulPeepholeLSTM(std::optional<std::int64_t> in_size,
                                           std::int64_t out_size)
    : StatefulLSTMBase("StatefulPeepholeLSTM", in_size, out_size, {.forget_bias_init = 0}),
      peep_i(add("peep_i", peephole(out_size))),
      peep_f(add("peep_f", peephole(out_size))),
      peep_o(add("peep_o", peephole(out_size))) {}

StatefulPeepholeLSTM::StatefulPeepholeLSTM(std::int64_t out_size)
    : StatefulPeepholeLSTM(std::nullopt, out_size) {}

StatefulPeepholeLSTM::StatefulPeepholeLSTM(std::int64_t in_size, std::int64_t out_size)
    : StatefulPeepholeLSTM(std::optional(in_size), out_size) {}

Variable StatefulPeepholeLSTM::operator()(const Variable& x) {
  static const auto next_c =
      fuse("StatefulPeepholeLSTM", [](Expr c, Expr a, Expr i, Expr f, Expr seen_i, Expr seen_f) {
        return tanh(a) * sigmoid(i + seen_i) + sigmoid(f + seen_f) * c;
      });
  static const auto next_h = fuse("StatefulPeepholeLSTM", [](Expr c, Expr o, Expr seen) {
    return sigmoid(o + seen) * tanh(c);
  });
  LSTMState old = state();
  const Variables gates = interleaved_gates(gates_of(old, x));
  const Variable c = next_c(old.c, gates[0], gates[1], gates[2], peep_i(old.c), peep_f(old.c));
  Variable h = next_h(c, gates[3], peep_o(c));
  set_state({c, h});
  return h;
}

StatefulZoneoutLSTM::StatefulZoneoutLSTM(std::int64_t out_size, const ZoneoutLSTMOptions& options)
    : StatefulLSTMBase("StatefulZoneoutLSTM", {}, out_size, {.forget_bias_init = 0}),
      options_(checked_ratios(options)) {}

StatefulZoneoutLSTM::StatefulZoneoutLSTM(std::int64_t in_size, std::int64_t out_size,
                                         const ZoneoutLSTMOptions& options)
    : StatefulLSTMBase("StatefulZoneoutLSTM", in_size, out_size, {.forget_bias_init = 0}),
      options_(checked_ratios(options)) {}

Variable StatefulZoneoutLSTM::operator()(const Variable& x) {
  LSTMState old = state();
  const Variable gates = gates_of(old, x);
  LSTMState next = lstm(old.c, gates);
  next.c = zoneout(old.c, next.c, options_.c_ratio);
  next.h = zoneout(old.h, next.h, options_.h_ratio);
  set_state(next);
  return next.h;
}

}  // namespace catena
