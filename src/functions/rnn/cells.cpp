#include "functions/rnn/cells.h"

#include <span>
#include <vector>

#include "catena/functions/fuse.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

using CellValues = std::vector<Expr>;

struct CellOperands {
  CellOperands(std::span<const Expr> all, std::size_t gates)
      : from_x(all.first(gates)),
        from_h(all.subspan(gates, gates)),
        h(all[2 * gates]),
        extra(all[2 * gates + 1]) {}

  Expr sum(std::size_t gate) const { return from_x[gate] + from_h[gate]; }

  std::span<const Expr> from_x, from_h;
  Expr h, extra;
};

Expr through_sigmoid(Expr g, Expr y) { return g * y * (1 - y); }
Expr through_tanh(Expr g, Expr y) { return g * (1 - y * y); }

// The gradients compute the gates again, which costs less than storing them.

struct TanhStep {
  explicit TanhStep(const CellOperands& in) : h(tanh(in.sum(0))) {}
  CellValues state() const { return {h}; }
  CellValues gradients(Expr gh, Expr /*carry*/) const { return {through_tanh(gh, h)}; }

  Expr h;
};

struct ReluStep {
  explicit ReluStep(const CellOperands& in) : h(relu(in.sum(0))) {}
  CellValues state() const { return {h}; }
  CellValues gradients(Expr gh, Expr /*carry*/) const {
    return {operation(Op::if_positive, h, gh)};
  }

  Expr h;
};

struct GruStep {
  explicit GruStep(const CellOperands& in)
      : old(in.h),
        reset(sigmoid(in.sum(0))),
        update(sigmoid(in.sum(1))),
        recalled(in.from_h[2] + in.extra),
        candidate(tanh(in.from_x[2] + reset * recalled)) {}
  CellValues state() const { return {(1 - update) * candidate + update * old}; }
  CellValues gradients(Expr gh, Expr carry) const {
    const Expr g = gh + carry;
    const Expr inner = through_tanh(g * (1 - update), candidate);
    return {through_sigmoid(inner * recalled, reset),
            through_sigmoid(g * (old - candidate), update), inner * reset, inner, g * update};
  }

  Expr old, reset, update, recalled, candidate;
};

struct LstmStep {
  explicit LstmStep(const CellOperands& in)
      : old(in.extra),
        input(sigmoid(in.sum(0))),
        forget(sigmoid(in.sum(1))),
        candidate(tanh(in.sum(2))),
        output(sigmoid(in.sum(3))),
        c(input * candidate + forget * old),
        squashed(tanh(c)) {}
  CellValues state() const { return {output * squashed, c}; }
  CellValues gradients(Expr gh, Expr carry) const {
    const Expr gc = carry + through_tanh(gh * output, squashed);
    return {through_sigmoid(gc * candidate, input), through_sigmoid(gc * old, forget),
            through_tanh(gc * input, candidate), through_sigmoid(gh * squashed, output),
            gc * forget};
  }

  Expr old, input, forget, candidate, output, c, squashed;
};

template <class Step>
RecurrentCell traced_cell(const char* name, std::size_t gates, bool has_c, bool resets) {
  const std::size_t operands = 2 * gates + 2;
  const bool has_carry = has_c || resets;
  const auto step = [&](std::span<const Expr> all) { return Step({all, gates}).state(); };
  const auto step_and_save = [&](std::span<const Expr> all) {
    const CellValues state = step(all);
    const auto old = all.subspan(2 * gates, state.size());
    CellValues outputs(old.begin(), old.end());
    outputs.push_back(state[0]);
    outputs.insert(outputs.end(), state.begin(), state.end());
    for (std::size_t gate = 0; gate < gates - (resets ? 1 : 0); ++gate) {
      outputs.push_back(CellOperands(all, gates).sum(gate));
    }
    return outputs;
  };
  const auto step_back = [&](std::span<const Expr> all) {
    return Step({all, gates}).gradients(all[operands] + all[operands + 1], all.back());
  };
  return {gates,
          has_c,
          resets,
          detail::name_formula(name, detail::trace(operands, step)),
          detail::trace(operands, step_and_save),
          detail::trace(operands + (has_carry ? 3 : 2), step_back)};
}

}  // namespace

const RecurrentCell& tanh_cell() {
  static const RecurrentCell cell = traced_cell<TanhStep>("rnn_step", 1, false, false);
  return cell;
}

const RecurrentCell& relu_cell() {
  static const RecurrentCell cell = traced_cell<ReluStep>("rnn_step", 1, false, false);
  return cell;
}

const RecurrentCell& gru_cell() {
  static const RecurrentCell cell = traced_cell<GruStep>("gru_step", 3, false, true);
  return cell;
}

const RecurrentCell& lstm_cell() {
  static const RecurrentCell cell = traced_cell<LstmStep>("lstm_step", 4, true, false);
  return cell;
}

}  // namespace catena
