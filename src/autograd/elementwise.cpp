#include "autograd/elementwise.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>

#include "autograd/debug.h"
#include "autograd/hook_list.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "kernels/derivative.h"

namespace catena {
namespace {

using Role = Derivative::Role;

void run(const Formula& formula, const Program& program, std::span<const Argument> inputs,
         std::span<Variable> outputs, Dtype dtype);

std::string number_text(Scalar number) {
  std::string text = number.is_integer() ? std::to_string(number.to_int64())
                                         : fmt::format("{}", number.to_double());
  if (!number.is_integer() && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text[0] == '-' ? "(" + text + ")" : text;
}

std::string label_of(const Formula& formula, const Program& program, std::string left,
                     std::string right) {
  const auto [symbol, label] = formula.notation;
  if (&program != &formula.program) return std::string(formula.name) + "_grad";
  if (symbol == nullptr) return label != nullptr ? label : formula.name;
  // Where the order does not matter, the constant is written last.
  const std::string_view written = symbol;
  if (right == "_" && (written == "+" || written == "*")) std::swap(left, right);
  return left + " " + symbol + " " + right;
}

/// Each order of derivative has more inputs than the last, so past a size it is recorded one
/// operation at a time.
bool fits_one_node(const Program& program) {
  return program.input_count() <= detail::kMaxFormulaOperands &&
         program.output_count() <= detail::kMaxFormulaOperands &&
         program.definition().values.size() <= 256;
}

void run_unfused(const Formula& formula, const Program& program, std::span<const Argument> inputs,
                 std::span<Variable> outputs, Dtype dtype) {
  // An operation on numbers alone has no array to take its device from.
  const auto has_array = [](const Argument& input) { return input.array() != nullptr; };
  const Device device = std::ranges::find_if(inputs, has_array)->array()->device();
  const auto on_device = using_device(device);
  std::vector<Argument> values(inputs.begin(), inputs.end());
  std::deque<Variable> results;
  for (const Value& value : std::span(program.definition().values).subspan(inputs.size())) {
    if (value.op == Op::literal) {
      values.emplace_back(std::bit_cast<double>(value.literal_bits));
      continue;
    }
    std::vector<Argument> operands;
    operands.reserve(value.operands.size());
    for (int k = 0; k < operand_count(value.op); ++k) operands.push_back(values[value.operands[k]]);
    run(formula, program_of(value.op), operands, {&results.emplace_back(), 1}, dtype);
    values.emplace_back(results.back());
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    outputs[index] = *values[program.definition().outputs[index]].variable();
  }
}

class ElementwiseNode final : public Node {
 public:
  [[gnu::always_inline]] ElementwiseNode(const Formula& formula, const Program& program,
                                         std::span<const Argument> inputs,
                                         std::span<const Variable> outputs)
      : formula_(formula), program_(program) {
    const Shape& shape = outputs[0].shape();
    std::uint32_t wanted = 0;
    for (std::uint32_t index = 0; index < inputs.size(); ++index) {
      const Argument& input = inputs[index];
      if (input.array() == nullptr) {
        extras().numbers.emplace_back(input.scalar());
        number_inputs_ |= 1U << index;
      } else if (input.variable() == nullptr) {
        array_inputs_ |= 1U << index;
      } else if (input.variable()->requires_grad()) {
        wanted |= 1U << index;
        if (input.array()->shape() == shape) continue;
        extras().shapes.emplace_back(input.array()->shape());
        broadcast_inputs_ |= 1U << index;
      }
    }
    const std::uint32_t all_outputs = (1U << outputs.size()) - 1;
    for (const auto [role, index] : derivative_of(program, wanted, all_outputs).sources) {
      if (role == Role::output) save_output(index, outputs[index].array());
      if (role == Role::input && !has_bit(number_inputs_, index)) {
        save_input(index, *inputs[index].array());
      }
    }
  }

  std::string label() const override {
    const auto text = [&](std::uint32_t input) -> std::string {
      if (has_bit(number_inputs_, input)) return number_text(number(input));
      return has_bit(array_inputs_, input) ? "constant array" : "_";
    };
    return label_of(formula_, program_, text(0), text(1));
  }

  void backward(Backward& pass) override {
    std::uint32_t wanted = 0;
    std::uint32_t seeded = 0;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      wanted |= bit_if(pass.needs(input), static_cast<int>(input));
    }
    for (std::uint32_t output = 0; output < output_count; ++output) {
      seeded |= bit_if(pass.grad(output).defined(), static_cast<int>(output));
    }
    const Derivative& derivative = derivative_of(program_, wanted, seeded);
    if (derivative.program != nullptr) {
      pass.creates_graph() ? record_gradients(pass, derivative)
                           : launch_gradients(pass, derivative);
    }
    for (const Derivative::Passed& passed : derivative.passed) {
      const bool is_last = &passed == &derivative.passed.back();
      add(pass, passed.input, is_last ? pass.take_grad(passed.output) : pass.grad(passed.output));
    }
  }

 private:
  /// Of the inputs that the masks name, in order. They are apart to keep the usual node small.
  struct Extras : memory::Pooled {
    Extras() {}  // NOLINT(modernize-use-equals-default): leaves the buffers unwritten
    SmallVector<Scalar, 2> numbers;
    SmallVector<Shape, 2> shapes;
  };

  Extras& extras() {
    if (extras_ == nullptr) extras_ = std::make_unique<Extras>();
    return *extras_;
  }

  static int rank_in(std::uint32_t mask, std::size_t bit) {
    return __builtin_popcount(mask & ((1U << bit) - 1));
  }
  Scalar number(std::size_t input) const {
    return extras_->numbers[rank_in(number_inputs_, input)];
  }
  const Shape& shape_of(std::size_t input) const {
    return extras_->shapes[rank_in(broadcast_inputs_, input)];
  }

  void add(Backward& pass, std::size_t input, Variable gradient) const {
    if (!has_bit(broadcast_inputs_, input)) return pass.add(input, std::move(gradient));
    pass.add_summed(input, std::move(gradient), shape_of(input));
  }

  void record_gradients(Backward& pass, const Derivative& derivative) const {
    SmallVector<Variable, 8> values(derivative.sources.size());
    SmallVector<Argument, 8> arguments;
    for (const auto [role, index] : derivative.sources) {
      if (role == Role::input && has_bit(number_inputs_, index)) {
        arguments.emplace_back(number(index));
        continue;
      }
      Variable& value = values[arguments.size()];
      value = role == Role::input    ? pass.input(index)
              : role == Role::output ? pass.output(index)
                                     : pass.grad(index);
      arguments.emplace_back(value);
    }
    SmallVector<Variable, 4> gradients(derivative.targets.size());
    const Dtype dtype = pass.grad(std::countr_zero(derivative.seeded)).dtype();
    (fits_one_node(*derivative.program) ? run : run_unfused)(formula_, *derivative.program,
                                                             arguments, gradients, dtype);
    for (std::size_t index = 0; index < gradients.size(); ++index) {
      add(pass, derivative.targets[index], std::move(gradients[index]));
    }
  }

  /// One launch also sums over broadcast axes and adds to the gradients so far.
  void launch_gradients(Backward& pass, const Derivative& derivative) const {
    const int first_seed = std::countr_zero(derivative.seeded);
    const View& seed = view_of(pass.grad(first_seed).array());
    const View* model = &seed;
    SmallVector<Operand, 8> operands;
    for (const auto [role, index] : derivative.sources) {
      if (role == Role::input && has_bit(number_inputs_, index)) {
        operands.emplace_back(number(index));
        continue;
      }
      const View& view = view_of(role == Role::input    ? pass.input_array(index)
                                 : role == Role::output ? pass.output_array(index)
                                                        : pass.grad(index).array());
      if (!model->dense && view.dense && view.shape == seed.shape) model = &view;
      operands.emplace_back(view);
    }

    primitive::Map how{derivative.program};
    bool may_overwrite_seed = derivative.passed.empty() && writable(pass.grad(first_seed));
    SmallVector<Variable, 4> made(derivative.targets.size());
    SmallVector<const View*, 4> outputs;
    for (const std::uint8_t input : derivative.targets) {
      const Array* output = pass.accumulator(input);
      if (output != nullptr) {
        how.accumulate |= 1U << outputs.size();
      } else {
        Variable& gradient = made[outputs.size()];
        if (has_bit(broadcast_inputs_, input)) {
          gradient = allocate(shape_of(input), seed.dtype, seed.device);
        } else if (std::exchange(may_overwrite_seed, false)) {
          gradient = pass.take_grad(first_seed);
        } else {
          gradient = allocate_like(*model, seed.dtype);
        }
        output = &gradient.array();
      }
      how.sums |= outputs.emplace_back(&view_of(*output))->size != seed.size;
    }
    launch({how, operands, outputs});
    for (std::size_t index = 0; index < made.size(); ++index) {
      if (made[index].defined()) pass.add(derivative.targets[index], std::move(made[index]));
    }
  }

  const Formula& formula_;
  const Program& program_;
  std::uint32_t number_inputs_ = 0;
  std::uint32_t array_inputs_ = 0;
  std::uint32_t broadcast_inputs_ = 0;
  std::unique_ptr<Extras> extras_;
};

[[gnu::cold]] void check_elementwise(const Formula& formula, const Program& program,
                                     std::span<const Argument> inputs, InputList variables,
                                     std::span<const Variable> outputs) {
  std::string label = ElementwiseNode(formula, program, inputs, outputs).label();
  if (is_forward_watched()) {
    Arrays arrays;
    for (const Argument& input : inputs) {
      arrays.push_back(input.array() != nullptr ? *input.array() : Array());
    }
    show_forward(label, std::move(arrays), outputs);
  }
  if (label != formula.name) label = formula.name + (" [" + label + "]");
  check_outputs(label, variables, outputs);
}

[[gnu::always_inline]] inline void run_inline(const Formula& formula, const Program& program,
                                              std::span<const Argument> inputs,
                                              std::span<Variable> outputs, Dtype dtype) {
  SmallVector<Operand, detail::kMaxFormulaOperands> operands;
  std::array<const Variable*, detail::kMaxFormulaOperands> sources;
  std::array<const View*, detail::kMaxFormulaOperands> results;
  for (const Argument& input : inputs) {
    sources[operands.size()] = input.variable();
    if (input.array() != nullptr) {
      operands.emplace_back(view_of(*input.array()));
    } else {
      operands.emplace_back(input.scalar());
    }
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Array result = index == 0 ? allocate_result(formula.name, operands, dtype)
                              : allocate_like(*results[0], dtype);
    results[index] = &view_of(result);
    outputs[index] = std::move(result);
  }
  launch({primitive::Map{&program}, operands, {results.data(), outputs.size()}});

  const InputList variables(sources.data(), inputs.size());
  if (is_forward_checked()) check_elementwise(formula, program, inputs, variables, outputs);
  if (is_recorded(variables)) {
    connect(std::unique_ptr<Node>(new ElementwiseNode(formula, program, inputs, outputs)),
            variables, outputs);
  }
}

// The usual counts get copies of their own, in which every loop is unrolled.
void run(const Formula& formula, const Program& program, std::span<const Argument> inputs,
         std::span<Variable> outputs, Dtype dtype) {
  if (outputs.size() == 1 && inputs.size() == 1) {
    run_inline(formula, program, inputs.first(1), outputs.first(1), dtype);
  } else if (outputs.size() == 1 && inputs.size() == 2) {
    run_inline(formula, program, inputs.first(2), outputs.first(1), dtype);
  } else {
    run_inline(formula, program, inputs, outputs, dtype);
  }
}

[[gnu::noinline]] void apply_promoted(const Formula& formula, std::span<const Argument> inputs,
                                      std::span<Variable> outputs, Dtype first, Dtype second) {
  require_mixable(formula.name, first, second);
  std::deque<Variable> wide;
  std::vector<Argument> arguments(inputs.begin(), inputs.end());
  for (Argument& each : arguments) {
    if (each.array() == nullptr || !is_lowered(each.array()->dtype())) continue;
    each = wide.emplace_back(raised(each.variable() != nullptr ? *each.variable() : *each.array()));
  }
  apply_all(formula, arguments, outputs);
}

}  // namespace

void apply_all(const Formula& formula, std::span<const Argument> inputs,
               std::span<Variable> outputs) {
  const FunctionScope scope(formula.name);
  std::optional<Dtype> dtype;
  for (const Argument& input : inputs) {
    if (input.array() == nullptr) continue;
    const Dtype own = input.array()->dtype();
    if (own == bool_ && formula.takes_masks) continue;
    if (dtype.value_or(own) != own) return apply_promoted(formula, inputs, outputs, *dtype, own);
    dtype = own;
  }
  if (!dtype) fail<ValueError>(formula.name, "needs at least one array of numbers");
  require_kind(formula.name, formula.takes, *dtype);
  run(formula, formula.program, inputs, outputs, *dtype);
}

}  // namespace catena
