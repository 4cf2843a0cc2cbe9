#pragma once

#include <cstdint>

#include "catena/links/connection.h"

// Gated recurrent units that take one step at a time. The state h is (batch, out_size), and one
// that does not fit the input throws ShapeError.
// NOLINTBEGIN(readability-identifier-naming): W and U are Chainer's names
namespace catena {

struct GRUOptions {
  /// Of the weights on x.
  Initializer init = initializers::LeCunNormal();
  /// Of the weights on h.
  Initializer inner_init = initializers::LeCunNormal();
  Initializer bias_init = 0;
};

/// The weights of a GRU layer. With `r = sigmoid(W_r(x) + U_r(h))` and z likewise, the new h is
/// `(1 - z) h + z tanh(W(x) + U(r h))`. This is not the GRU of `n_step_gru`.
class GRUBase : public Link {
 public:
  Linear& W_r;
  Linear& U_r;
  Linear& W_z;
  Linear& U_z;
  Linear& W;
  Linear& U;

 protected:
  GRUBase(const char* name, std::optional<std::int64_t> in_size, std::int64_t out_size,
          const GRUOptions& options);

  /// The state after x.
  Variable step(const Variable& h, const Variable& x) const;

 private:
  const char* name_;
};

/// One GRU layer whose state the caller keeps.
class StatelessGRU : public GRUBase {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit StatelessGRU(std::int64_t out_size, const GRUOptions& options = {});
  StatelessGRU(std::int64_t in_size, std::int64_t out_size, const GRUOptions& options = {});

  /// The state after x. An absent h is as in the first call of a StatefulGRU.
  Variable operator()(const Variable& h, const Variable& x) const { return step(h, x); }
};

/// One GRU layer that keeps its state from one call to the next.
class StatefulGRU : public GRUBase {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit StatefulGRU(std::int64_t out_size, const GRUOptions& options = {});
  StatefulGRU(std::int64_t in_size, std::int64_t out_size, const GRUOptions& options = {});

  /// Advances the state and returns it. Without a state, U and U_z add nothing, not even their
  /// biases.
  Variable operator()(const Variable& x);

  /// Absent at first and after `reset_state`.
  Variable state() const { return h_.get(); }
  void set_state(const Variable& h) { h_.set(h); }
  void reset_state() { h_.reset(); }

 private:
  CarriedState h_ = add_state();
};

/// As in Chainer, the GRU without a prefix is the stateful one.
using GRU = StatefulGRU;

/// The weights of a minimal gated unit. With `f = sigmoid(W_f([h, x]))`, the new h is
/// `(1 - f) h + f tanh(W_h([f h, x]))`.
class MGUBase : public Link {
 public:
  Linear& W_f;
  Linear& W_h;

 protected:
  MGUBase(const char* name, std::int64_t in_size, std::int64_t out_size);

  /// The state after x.
  Variable step(const Variable& h, const Variable& x) const;

 private:
  const char* name_;
};

/// A minimal gated unit whose state the caller keeps.
class StatelessMGU : public MGUBase {
 public:
  StatelessMGU(std::int64_t in_size, std::int64_t out_size);

  /// The state after x. An absent h stands for zeros.
  Variable operator()(const Variable& h, const Variable& x) const { return step(h, x); }
};

/// A minimal gated unit that keeps its state from one call to the next.
class StatefulMGU : public MGUBase {
 public:
  StatefulMGU(std::int64_t in_size, std::int64_t out_size);

  /// Advances the state and returns it.
  Variable operator()(const Variable& x);

  /// Absent, which stands for zeros, at first and after `reset_state`.
  Variable state() const { return h_.get(); }
  void set_state(const Variable& h) { h_.set(h); }
  void reset_state() { h_.reset(); }

 private:
  CarriedState h_ = add_state();
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
