#include "catena/links/gru.h"

#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "links/members.h"
#include "links/recurrent_state.h"

namespace catena {
namespace {

Linear gru_gate(const char* name, std::optional<std::int64_t> in_size, std::int64_t out_size,
                const Initializer& weights, const Initializer& bias) {
  const LinearOptions options{.initialW = weights, .initial_bias = bias};
  checked_size(name, "out_size", out_size);
  return in_size ? Linear(checked_size(name, "in_size", *in_size), out_size, options)
                 : Linear(out_size, options);
}

Linear mgu_gate(const char* name, std::int64_t in_size, std::int64_t out_size) {
  return {checked_size(name, "in_size", in_size) + checked_size(name, "out_size", out_size),
          out_size};
}

/// Takes the gate and the candidate before their activations.
Expr gated_update(Expr h, Expr gate, Expr candidate) {
  const Expr share = sigmoid(gate);
  return share * tanh(candidate) + (1 - share) * h;
}

}  // namespace

GRUBase::GRUBase(const char* name, std::optional<std::int64_t> in_size, std::int64_t out_size,
                 const GRUOptions& options)
    : W_r(add("W_r", gru_gate(name, in_size, out_size, options.init, options.bias_init))),
      U_r(add("U_r", gru_gate(name, out_size, out_size, options.inner_init, options.bias_init))),
      W_z(add("W_z", gru_gate(name, in_size, out_size, options.init, options.bias_init))),
      U_z(add("U_z", gru_gate(name, out_size, out_size, options.inner_init, options.bias_init))),
      W(add("W", gru_gate(name, in_size, out_size, options.init, options.bias_init))),
      U(add("U", gru_gate(name, out_size, out_size, options.inner_init, options.bias_init))),
      name_(name) {}

Variable GRUBase::step(const Variable& h, const Variable& x) const {
  static const auto reset =
      fuse("GRU", [](Expr old, Expr r_x, Expr r_h) { return sigmoid(r_x + r_h) * old; });
  static const auto update = fuse("GRU", [](Expr old, Expr z_x, Expr z_h, Expr new_x, Expr new_h) {
    return gated_update(old, z_x + z_h, new_x + new_h);
  });
  require_state(name_, "h", h, batch_of(name_, x), U.W.shape()[0], U.W);
  const Variable z_x = W_z(x);
  const Variable new_x = W(x);
  W_r.W.initialize(W.W.shape());  // even if this step does without it
  if (!h.defined()) return update(0, z_x, 0, new_x, 0);
  return update(h, z_x, U_z(h), new_x, U(reset(h, W_r(x), U_r(h))));
}

StatelessGRU::StatelessGRU(std::int64_t out_size, const GRUOptions& options)
    : GRUBase("StatelessGRU", {}, out_size, options) {}

StatelessGRU::StatelessGRU(std::int64_t in_size, std::int64_t out_size, const GRUOptions& options)
    : GRUBase("StatelessGRU", in_size, out_size, options) {}

StatefulGRU::StatefulGRU(std::int64_t out_size, const GRUOptions& options)
    : GRUBase("GRU", {}, out_size, options) {}

StatefulGRU::StatefulGRU(std::int64_t in_size, std::int64_t out_size, const GRUOptions& options)
    : GRUBase("GRU", in_size, out_size, options) {}

Variable StatefulGRU::operator()(const Variable& x) {
  Variable h = step(state(), x);
  set_state(h);
  return h;
}

MGUBase::MGUBase(const char* name, std::int64_t in_size, std::int64_t out_size)
    : W_f(add("W_f", mgu_gate(name, in_size, out_size))),
      W_h(add("W_h", mgu_gate(name, in_size, out_size))),
      name_(name) {}

Variable MGUBase::step(const Variable& h, const Variable& x) const {
  static const auto forget = fuse("MGU", [](Expr old, Expr f) { return sigmoid(f) * old; });
  static const auto update =
      fuse("MGU", [](Expr old, Expr f, Expr candidate) { return gated_update(old, f, candidate); });
  const Variable old = state_or_zeros(name_, "h", h, batch_of(name_, x), W_f.W.shape()[0], W_f.W);
  const Variable f = W_f(concat({old, x}));
  return update(old, f, W_h(concat({forget(old, f), x})));
}

StatelessMGU::StatelessMGU(std::int64_t in_size, std::int64_t out_size)
    : MGUBase("StatelessMGU", in_size, out_size) {}

StatefulMGU::StatefulMGU(std::int64_t in_size, std::int64_t out_size)
    : MGUBase("StatefulMGU", in_size, out_size) {}

Variable StatefulMGU::operator()(const Variable& x) {
  Variable h = step(state(), x);
  set_state(h);
  return h;
}

}  // namespace catena
