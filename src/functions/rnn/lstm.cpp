// Single steps of the LSTM and of its forms for trees.

#include "functions/rnn/lstm.h"

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/rnn.h"

namespace catena {
namespace {

/// Whether x has `count` gates for each unit of c. Its rows are not looked at.
bool has_gates_for(const char* function, const Variable& c, const Variable& x, std::int64_t count) {
  require_floating(function, c.dtype());
  require_mixable(function, c.dtype(), x.dtype());
  Shape shape = c.shape();
  if (shape.ndim() < 2 || x.ndim() != shape.ndim()) return false;
  shape[0] = x.shape()[0];
  shape[1] *= count;
  return shape == x.shape();
}

void require_gates_for(const char* function, const Variable& c, const Variable& x,
                       std::int64_t count) {
  if (has_gates_for(function, c, x, count) && x.shape()[0] == c.shape()[0]) return;
  fail<ShapeError>(function,
                   "gates of shape {} do not fit a cell of shape {}: they need {} columns for each "
                   "unit",
                   x.shape(), c.shape(), count);
}

}  // namespace

Variables interleaved_gates(const Variable& x) {
  Shape shape = x.shape();
  shape[1] /= 4;
  shape.insert(2, 4);
  return separate(reshape(x, shape), 2);
}

LSTMState lstm(const Variable& c, const Variable& x) {
  static const auto step = fuse("lstm", [](Expr old, Expr a, Expr i, Expr f, Expr o) {
    const Expr cell = tanh(a) * sigmoid(i) + sigmoid(f) * old;
    return std::array{cell, sigmoid(o) * tanh(cell)};
  });
  const Composite name("lstm");
  if (!has_gates_for("lstm", c, x, 4) || x.shape()[0] > c.shape()[0]) {
    fail<ShapeError>("lstm",
                     "gates of shape {} do not fit a cell of shape {}: they need four columns for "
                     "each unit, and no more rows",
                     x.shape(), c.shape());
  }
  const Variables gates = interleaved_gates(x);
  const std::int64_t rows = x.shape()[0];
  if (rows == c.shape()[0]) {
    auto [cell, h] = step(c, gates[0], gates[1], gates[2], gates[3]);
    return {std::move(cell), std::move(h)};
  }
  const Variables parts = split_axis(c, {rows}, 0);
  auto [cell, h] = step(parts[0], gates[0], gates[1], gates[2], gates[3]);
  return {concat({cell, parts[1]}, 0), std::move(h)};
}

LSTMState slstm(const Variable& c_prev1, const Variable& c_prev2, const Variable& x1,
                const Variable& x2) {
  static const auto step = fuse("slstm", [](Expr c1, Expr a1, Expr i1, Expr f1, Expr o1, Expr c2,
                                            Expr a2, Expr i2, Expr f2, Expr o2) {
    const Expr cell =
        tanh(a1) * sigmoid(i1) + tanh(a2) * sigmoid(i2) + sigmoid(f1) * c1 + sigmoid(f2) * c2;
    return std::array{cell, sigmoid(o1 + o2) * tanh(cell)};
  });
  const Composite name("slstm");
  require_gates_for("slstm", c_prev1, x1, 4);
  require_gates_for("slstm", c_prev2, x2, 4);
  require_same_shape("slstm", c_prev1.shape(), c_prev2.shape());
  const Variables p = interleaved_gates(x1);
  const Variables q = interleaved_gates(x2);
  auto [c, h] = step(c_prev1, p[0], p[1], p[2], p[3], c_prev2, q[0], q[1], q[2], q[3]);
  return {std::move(c), std::move(h)};
}

LSTMState tree_lstm(const Variables& cs, const Variable& x) {
  static const auto add_child =
      fuse("tree_lstm", [](Expr total, Expr f, Expr c) { return total + sigmoid(f) * c; });
  static const auto step = fuse("tree_lstm", [](Expr kept, Expr a, Expr i, Expr o) {
    const Expr cell = tanh(a) * sigmoid(i) + kept;
    return std::array{cell, sigmoid(o) * tanh(cell)};
  });
  const Composite name("tree_lstm");
  const std::int64_t count = 3 + std::ssize(cs);
  require_floating("tree_lstm", x.dtype());
  for (const Variable& c : cs) require_gates_for("tree_lstm", c, x, count);
  if (x.ndim() < 2 || x.shape()[1] % count != 0) {
    fail<ShapeError>("tree_lstm", "x of shape {} does not hold {} gates", x.shape(), count);
  }
  const Variables gates = split_axis(x, count, 1);
  Variable kept;
  const auto kept_so_far = [&] { return kept.defined() ? Argument(kept) : 0; };
  for (std::size_t child = 0; child < cs.size(); ++child) {
    kept = add_child(kept_so_far(), gates[3 + child], cs[child]);
  }
  auto [c, h] = step(kept_so_far(), gates[0], gates[1], gates[2]);
  return {std::move(c), std::move(h)};
}

}  // namespace catena
