// The fast path: a step is one product and one Map, forward and backward, on any device.

#include <algorithm>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/autograd/grad.h"
#include "core/rounding.h"
#include "functions/rnn/recurrence.h"

namespace catena {
namespace {

/// A smaller matrix stays in the cache, where its layout matters little and a plan can share the
/// sequences out among threads.
constexpr std::int64_t kLeastPackedElements = 32768;

/// The right factor of the products of all steps.
class RepeatedFactor {
 public:
  /// The parts are joined along the axis.
  RepeatedFactor(const Arrays& parts, int axis) {
    Shape shape = parts[0].shape();
    shape[axis] *= std::ssize(parts);
    const Device device = parts[0].device();
    if (device.is_cpu() && shape.elements() >= kLeastPackedElements) {
      factor_ = allocate({round_up(shape[1], primitive::kPackedColumns), shape[0]},
                         parts[0].dtype(), device);
      std::vector<Operand> inputs;
      for (const Array& part : parts) inputs.emplace_back(view_of(part));
      const View* output = &view_of(factor_);
      const Launch packing{primitive::PackFactor{axis}, inputs, {&output, 1}};
      is_packed_ = supports(packing);
      if (is_packed_) launch(packing);
    }
    if (is_packed_) return;
    factor_ = !device.is_cpu() && parts.size() == 1 ? parts[0] : concatenate(parts, axis);
  }

  void multiply(const Array& left, const Array& out) const {
    if (is_packed_) return launch(primitive::PackedProduct{}, {left, factor_}, {out});
    launch(primitive::Gemm{}, {left, factor_}, {out});
  }

 private:
  Array factor_;
  bool is_packed_ = false;
};

struct RowRange {
  std::int64_t first, count;

  Array of(const Array& x) const {
    return restride(x, {count, x.shape()[1]}, x.strides(), first * x.strides()[0]);
  }
  /// The same rows of a state, which has those of one step.
  Array of_state(const Array& state) const { return RowRange{0, count}.of(state); }
};

/// The rows of each step, in the order in which the steps are taken.
std::vector<RowRange> rows_by_turn(const Recurrence& how) {
  std::vector<RowRange> turns;
  for (std::int64_t first = 0; const std::int64_t count : how.batches) {
    turns.push_back({first, count});
    first += count;
  }
  if (how.is_reversed) std::ranges::reverse(turns);
  return turns;
}

Arrays column_blocks(const Array& x, std::size_t count) {
  const std::int64_t width = x.shape()[1] / static_cast<std::int64_t>(count);
  Arrays blocks;
  for (std::int64_t left = 0; blocks.size() < count; left += width) {
    blocks.push_back(restride(x, {x.shape()[0], width}, x.strides(), left));
  }
  return blocks;
}

/// An absent input stands for zeros.
void launch_cell(const Program& program, const Arrays& inputs, const Arrays& outputs) {
  SmallVector<Operand, 16> operands;
  for (const Array& input : inputs) {
    operands.emplace_back(input.defined() ? Operand(view_of(input)) : Operand(Scalar(0)));
  }
  SmallVector<const View*, 16> results;
  for (const Array& output : outputs) results.emplace_back(&view_of(output));
  launch({primitive::Map{&program}, operands, results});
}

/// A state that the steps overwrite, with the values of `start` or else zeros.
Array running_state(const Variable& start, std::int64_t sequences, const Array& like) {
  Array state = allocate({sequences, like.shape()[1]}, like.dtype(), like.device());
  start.defined() ? state.assign(start.array()) : state.fill(0);
  return state;
}

/// The operands of the cell at all steps. A step leaves the sums of the summed gates in `from_h`,
/// so that the backward pass has less to read.
struct CellHistory {
  Arrays from_x;
  /// All gates side by side.
  Array from_h;
  Array old_h;
  Array extra;

  Arrays at(RowRange rows, const RecurrentCell& cell) const {
    Arrays operands;
    for (const Array& gate : from_x) operands.push_back(gate.defined() ? rows.of(gate) : gate);
    for (Array& gate : column_blocks(rows.of(from_h), cell.gates)) {
      operands.push_back(std::move(gate));
    }
    operands.push_back(rows.of(old_h));
    operands.push_back(cell.has_c ? rows.of(extra) : extra);
    return operands;
  }
};

// The places of the node's inputs. The weights follow the terms from x.
constexpr std::size_t kFirstH = 0;
constexpr std::size_t kFirstC = 1;
constexpr std::size_t kResetBias = 2;
constexpr std::size_t kFirstFromX = 3;

class RecurrenceNode final : public Node {
 public:
  RecurrenceNode(Recurrence how, InputList given, const CellHistory& history)
      : how_(std::move(how)) {
    for (const Variable* input : given) {
      if (input->defined()) save_input(is_given_.size(), input->array());
      is_given_.push_back(input->defined());
    }
    // As further inputs they are released with the graph.
    save_input(given.size(), history.from_h);
    save_input(given.size() + 1, history.old_h);
    if (history.extra.defined()) save_input(given.size() + 2, history.extra);
  }
  std::string label() const override { return how_.function; }

  void backward(Backward& pass) override {
    pass.creates_graph() ? differentiate_composed(pass) : differentiate_arrays(pass);
  }

 private:
  std::size_t first_weight() const { return kFirstFromX + how_.cell->gates; }

  void differentiate_composed(Backward& pass) const {
    // Inputs may depend on each other. Through aliases each gets only its direct gradient.
    Variables aliases(inputs.size());
    Variables wanted(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (!is_given_[index]) continue;
      const Variable input = pass.input(index);
      aliases[index] = record("identity", {&input}, input.array(), {},
                              [](Backward& outer) { outer.add(0, outer.take_grad()); });
      if (pass.needs(index)) wanted[index] = aliases[index];
    }
    const auto weights = aliases.begin() + static_cast<std::ptrdiff_t>(first_weight());
    const Variables all = composed_recurrence(how_, {{aliases.begin() + kFirstFromX, weights},
                                                     {weights, aliases.end()},
                                                     aliases[kFirstH],
                                                     aliases[kFirstC],
                                                     aliases[kResetBias]});
    Variables used;
    GradOptions options{.create_graph = true};
    for (std::size_t output = 0; output < all.size(); ++output) {
      if (!pass.grad(output).defined()) continue;
      used.push_back(all[output]);
      options.grad_outputs.push_back(pass.grad(output));
    }
    Variables gradients = grad(used, wanted, options);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (gradients[index].defined()) pass.add(index, std::move(gradients[index]));
    }
  }

  CellHistory history(const Backward& pass) const {
    CellHistory saved{{}, pass.input_array(inputs.size()), pass.input_array(inputs.size() + 1), {}};
    saved.from_x.resize(how_.cell->gates);
    if (how_.cell->resets) saved.from_x.back() = pass.input_array(first_weight() - 1);
    if (how_.cell->has_carry()) saved.extra = pass.input_array(inputs.size() + 2);
    return saved;
  }

  void differentiate_arrays(Backward& pass) const {
    const RecurrentCell& cell = *how_.cell;
    const CellHistory saved = history(pass);
    Arrays weights;
    for (std::size_t index = first_weight(); index < inputs.size(); ++index) {
      weights.push_back(pass.input_array(index));
    }
    const Array g_from_h = empty_like(saved.from_h);
    Arrays g_terms = column_blocks(g_from_h, cell.gates);
    if (cell.resets) g_terms.push_back(empty_like(saved.old_h));
    Array gh = running_state(pass.grad(1), how_.sequences, saved.old_h);
    Array carry;
    if (cell.has_carry()) {
      carry = running_state(cell.has_c ? pass.grad(2) : Variable(), how_.sequences, saved.old_h);
    }

    const std::vector<RowRange> turns = rows_by_turn(how_);
    {
      const RepeatedFactor factor(weights, 0);
      for (std::size_t turn = turns.size(); turn-- > 0;) {
        const RowRange rows = turns[turn];
        Arrays operands = saved.at(rows, cell);
        operands.push_back(pass.grad().defined() ? rows.of(pass.grad().array()) : Array());
        operands.push_back(rows.of_state(gh));
        Arrays results;
        for (const Array& term : g_terms) results.push_back(rows.of(term));
        if (carry.defined()) results.push_back(operands.emplace_back(rows.of_state(carry)));
        launch_cell(cell.step_back, operands, results);
        if (turn > 0 || pass.needs(kFirstH)) factor.multiply(rows.of(g_from_h), rows.of_state(gh));
      }
    }

    add_weight_gradients(pass, column_blocks(g_from_h, weights.size()), saved.old_h, turns[0]);
    if (pass.needs(kFirstH) && cell.resets) pass.add(kFirstH, carry);
    if (pass.needs(kFirstH)) pass.add(kFirstH, std::move(gh));
    if (pass.needs(kFirstC)) pass.add(kFirstC, std::move(carry));
    if (pass.needs(kResetBias)) pass.add_summed(kResetBias, g_terms[2], saved.extra.shape());
    if (cell.resets) g_terms[2] = g_terms[3];
    for (std::size_t gate = 0; gate < cell.gates; ++gate) {
      if (pass.needs(kFirstFromX + gate)) pass.add(kFirstFromX + gate, g_terms[gate]);
    }
  }

  void add_weight_gradients(Backward& pass, const Arrays& g_blocks, const Array& old_h,
                            RowRange first_turn) const {
    RowRange rows{0, old_h.shape()[0]};
    if (!is_given_[kFirstH]) {  // the first step adds nothing
      rows = {how_.is_reversed ? 0 : first_turn.count, rows.count - first_turn.count};
    }
    for (std::size_t input = first_weight(); const Array& block : g_blocks) {
      if (pass.needs(input)) {
        Array gw = allocate({block.shape()[1], old_h.shape()[1]}, block.dtype(), block.device());
        launch(primitive::Gemm{.transpose_a = true}, {rows.of(block), rows.of(old_h)}, {gw});
        pass.add(input, std::move(gw));
      }
      ++input;
    }
  }

  Recurrence how_;
  std::vector<bool> is_given_;
};

}  // namespace

Variables whole_recurrence(const Recurrence& how, const RecurrenceInputs& in) {
  const RecurrentCell& cell = *how.cell;
  const Array& like = in.from_x[0].array();
  const auto for_all_rows = [&](std::size_t blocks) {
    return allocate({like.shape()[0], like.shape()[1] * static_cast<std::int64_t>(blocks)},
                    like.dtype(), like.device());
  };
  CellHistory history{{}, for_all_rows(cell.gates), for_all_rows(1), {}};
  if (cell.has_carry()) history.extra = cell.has_c ? for_all_rows(1) : in.reset_bias.array();
  for (const Variable& gate : in.from_x) history.from_x.push_back(gate.array());
  Arrays transposed;
  for (const Variable& weight : in.weights) transposed.push_back(swapaxes(weight.array(), 0, 1));
  const RepeatedFactor factor(transposed, 1);

  Variables outputs{for_all_rows(1), running_state(in.h, how.sequences, like)};
  if (cell.has_c) outputs.emplace_back(running_state(in.c, how.sequences, like));
  for (bool is_h_zero = !in.h.defined(); const RowRange rows : rows_by_turn(how)) {
    if (std::exchange(is_h_zero, false)) {
      rows.of(history.from_h).fill(0);
    } else {
      factor.multiply(rows.of_state(outputs[1].array()), rows.of(history.from_h));
    }
    // The cell reads the running states, and copies them to their places in the history.
    Arrays operands = history.at(rows, cell);
    const auto states = std::span(operands).subspan(2 * cell.gates, outputs.size() - 1);
    Arrays results(states.begin(), states.end());
    results.push_back(rows.of(outputs[0].array()));
    for (std::size_t part = 0; part < states.size(); ++part) {
      results.push_back(states[part] = rows.of_state(outputs[1 + part].array()));
    }
    for (std::size_t gate = 0; gate < cell.summed_gates(); ++gate) {
      results.push_back(operands[cell.gates + gate]);
    }
    launch_cell(cell.step_and_save, operands, results);
  }

  std::vector<const Variable*> inputs{&in.h, &in.c, &in.reset_bias};
  for (const Variable& gate : in.from_x) inputs.push_back(&gate);
  for (const Variable& weight : in.weights) inputs.push_back(&weight);
  if (this_thread.config.debug) check_forward(how.function, inputs, outputs);
  if (is_recorded(inputs)) {
    connect(std::make_unique<RecurrenceNode>(how, inputs, history), inputs, outputs);
  }
  return outputs;
}

}  // namespace catena
