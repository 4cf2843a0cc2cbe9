#include "kernels/derivative.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>
#include <optional>

#include "core/checks.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

using Gradient = std::optional<Expr>;

/// `exp(-a^2)`.
Expr bell(Expr a) { return exp(-multiply_or_zero(a, a)); }

Expr normal_density(Expr a) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(multiply_or_zero(-0.5 * a, a));
}

/// Far out the plain form cancels, and erfcx's continued fraction takes its place.
Expr erfcx_remainder_slope(Expr a, Expr y) {
  constexpr double kFar = 10;
  const Expr far = maximum(a, kFar);
  Expr fraction = far;
  for (int k = 9; k > 2; --k) fraction = far + 0.5 * k / fraction;
  return where(a > kFar, 2 * y * (y - 1 / fraction), 2 * multiply_or_zero(y, a + y) - 1);
}

/// The density over ndtr, both of which vanish on the left.
Expr log_ndtr_slope(Expr a) {
  const Expr left = -minimum(a, 0);
  const Expr right = maximum(a, 0);
  const Expr remainder = operation(Op::erfcx_remainder, left * (1 / std::numbers::sqrt2));
  return where(a < 0, left + std::numbers::sqrt2 * remainder, normal_density(right) / ndtr(right));
}

/// The second derivative of `a sigmoid(u)`, where u is the cubic of the approximate GELU.
Expr tanh_gelu_curvature(Expr a) {
  constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715 * kLinear;
  const Expr x = clip(a, -40, 40);
  const Expr cubic = kCubic * square(x);
  const Expr u = x * (kLinear + cubic);
  const Expr rate = kLinear + 3 * cubic;
  return sigmoid(u) * sigmoid(-u) * (2 * rate + 6 * cubic - x * square(rate) * tanh(0.5 * u));
}

/// The gradients of the operands of `y = op(a, b, c)`, given y's gradient g.
///
/// A rule reads y rather than an operand where it can, since the next function often keeps y
/// anyway. Where a slope can be infinite it multiplies or divides "or zero": a masked element, and
/// the vanishing factor in a derivative of `x ** 2` at 0, then add exactly nothing.
std::array<Gradient, 3> rule(Op op, Expr a, Expr b, Expr y, Expr g) {
  const auto times = multiply_or_zero;
  const auto over = divide_or_zero;
  constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;
  switch (op) {
    case Op::negate: return {-g};
    case Op::abs: return {g * operation(Op::sign, a)};
    case Op::square: return {2 * (g * a)};
    case Op::relu: return {operation(Op::if_positive, y, g)};
    case Op::sqrt: return {over(g, y + y)};
    case Op::rsqrt: return {-0.5 * over(times(g, y), a)};
    case Op::exp: return {times(g, y)};
    case Op::log: return {over(g, a)};
    case Op::tanh: return {g * (1 - y * y)};
    case Op::sigmoid: return {g * y * (1 - y)};
    case Op::softplus: return {g * sigmoid(a)};
    case Op::sin: return {g * cos(a)};
    case Op::cos: return {-g * sin(a)};
    case Op::tan: return {g * (1 + y * y)};
    case Op::arcsin: return {over(g, sqrt((1 - a) * (1 + a)))};
    case Op::arccos: return {over(-g, sqrt((1 - a) * (1 + a)))};
    case Op::arctan: return {over(g, 1 + times(a, a))};
    case Op::sinh: return {times(g, cosh(a))};
    case Op::cosh: return {times(g, sinh(a))};
    case Op::arcsinh: return {over(g, hypot(a, 1))};
    case Op::arccosh: return {over(over(g, sqrt(a - 1)), sqrt(a + 1))};
    case Op::arctanh: return {over(g, (1 - a) * (1 + a))};
    case Op::expm1: return {times(g, exp(a))};
    case Op::log1p: return {over(g, 1 + a)};
    case Op::log2: return {over(std::numbers::log2e * g, a)};
    case Op::log10: return {over(std::numbers::log10e * g, a)};
    case Op::erf: return {times(kErfSlope * g, bell(a))};
    case Op::erfc: return {times(-kErfSlope * g, bell(a))};
    case Op::erfcx: return {times(-2 * g, times(operation(Op::erfcx_remainder, a), y))};
    case Op::erfcx_remainder: return {times(g, erfcx_remainder_slope(a, y))};
    case Op::erfinv: return {times(1 / kErfSlope * g, exp(times(y, y)))};
    case Op::ndtr: return {times(g, normal_density(a))};
    case Op::log_ndtr: return {times(g, log_ndtr_slope(a))};
    case Op::gelu: return {g * operation(Op::gelu_slope, a)};
    case Op::gelu_slope: return {g * times(normal_density(a), 2 - times(a, a))};
    case Op::tanh_gelu: return {g * operation(Op::tanh_gelu_slope, a)};
    case Op::tanh_gelu_slope: return {g * tanh_gelu_curvature(a)};
    case Op::lgamma: return {times(g, digamma(a))};
    case Op::polygamma: return {Gradient(), times(g, polygamma(a + 1, b))};
    case Op::zeta:
      return {times(g, std::numeric_limits<double>::quiet_NaN()), times(-g * a, zeta(a + 1, b))};
    case Op::fmod: return {g, times(-g, round((a - y) / b))};
    case Op::hypot: return {times(g, over(a, y)), times(g, over(b, y))};
    case Op::arctan2: {
      const Expr radius = hypot(a, b);
      return {times(over(g, radius), over(b, radius)), times(over(-g, radius), over(a, radius))};
    }
    case Op::add: return {g, g};
    case Op::subtract: return {g, -g};
    case Op::multiply: return {g * b, g * a};
    case Op::multiply_or_zero: return {times(g, b), times(g, a)};
    case Op::divide:
    case Op::divide_or_zero: return {over(g, b), -times(over(g, b), y)};
    case Op::pow: return {times(times(g, b), pow(a, b - 1)), times(times(g, y), log(a))};
    case Op::maximum: return {where(a < b, 0, g), where(a < b, g, 0)};
    case Op::minimum: return {where(b < a, 0, g), where(b < a, g, 0)};
    case Op::if_positive: return {Gradient(), operation(Op::if_positive, a, g)};
    case Op::where: return {Gradient(), where(a, g, 0), where(a, 0, g)};
    default: return {};  // constant between its steps
  }
}

/// Each value of the formula in the derivative's trace. An output is read, not computed again.
std::vector<Expr> retrace(const Definition& formula, std::span<const std::int32_t> saved,
                          Tracer& tracer) {
  std::vector<Expr> values;
  for (const Value& value : formula.values) {
    const auto index = static_cast<std::int32_t>(values.size());
    const auto output = std::ranges::find(saved, index);
    if (value.op == Op::input) {
      values.push_back(tracer.input(index));
    } else if (value.op == Op::literal) {
      values.push_back(tracer.literal(std::bit_cast<double>(value.literal_bits)));
    } else if (output != saved.end()) {
      values.push_back(tracer.input(formula.input_count + (output - saved.begin())));
    } else {
      std::vector<Expr> operands;
      operands.reserve(value.operands.size());
      for (int k = 0; k < operand_count(value.op); ++k) {
        operands.push_back(values[value.operands[k]]);
      }
      values.push_back(tracer.operation(value.op, operands));
    }
  }
  return values;
}

/// The gradient of each value, by the rules.
std::vector<Gradient> pull_back(const Definition& formula, std::uint32_t seeded, Tracer& tracer) {
  const std::size_t first_seed = formula.input_count + formula.outputs.size();
  const std::vector<Expr> values = retrace(formula, formula.outputs, tracer);
  std::vector<Gradient> gradients(values.size());
  const auto add = [&](std::int32_t index, Gradient term) {
    if (term) gradients[index] = gradients[index] ? *gradients[index] + *term : *term;
  };
  for (std::size_t output = 0; output < formula.outputs.size(); ++output) {
    if (has_bit(seeded, output)) add(formula.outputs[output], tracer.input(first_seed + output));
  }
  for (std::size_t index = values.size(); index-- > formula.input_count;) {
    const auto& [op, operands, literal] = formula.values[index];
    if (!gradients[index]) continue;
    const auto terms =
        rule(op, values[operands[0]], values[operands[1]], values[index], *gradients[index]);
    for (int k = 0; k < operand_count(op); ++k) add(operands[k], terms[k]);
  }
  return gradients;
}

/// The gradient of each input, by a user's derivative.
std::vector<Gradient> apply_slopes(const Definition& slopes, Tracer& tracer) {
  const std::vector<Expr> values = retrace(slopes, {}, tracer);
  const Expr seed = tracer.input(slopes.input_count + 1);
  std::vector<Gradient> gradients;
  gradients.reserve(slopes.outputs.size());
  for (const std::int32_t slope : slopes.outputs) gradients.emplace_back(seed * values[slope]);
  return gradients;
}

void differentiate(const Definition& formula, Derivative& result) {
  const std::size_t inputs = formula.input_count;
  const std::size_t outputs = formula.outputs.size();
  const std::size_t first_seed = inputs + outputs;
  Tracer tracer(first_seed + outputs);
  const std::vector<Gradient> gradients = formula.slopes != nullptr
                                              ? apply_slopes(formula.slopes->definition(), tracer)
                                              : pull_back(formula, result.seeded, tracer);

  const auto narrow = [](std::size_t index) { return static_cast<std::uint8_t>(index); };
  std::vector<Expr> computed;
  for (std::size_t input = 0; input < inputs; ++input) {
    if (!has_bit(result.wanted, input) || !gradients[input]) continue;
    const auto position = static_cast<std::size_t>(tracer.position(*gradients[input]));
    if (position >= first_seed && position < first_seed + outputs) {
      result.passed.push_back({narrow(input), narrow(position - first_seed)});
    } else {
      result.targets.push_back(narrow(input));
      computed.push_back(*gradients[input]);
    }
  }
  if (computed.empty()) return;

  std::vector<std::size_t> used;
  result.program = &tracer.finish(computed, used);
  for (const std::size_t index : used) {
    using Role = Derivative::Role;
    if (index < inputs) {
      result.sources.push_back({Role::input, narrow(index)});
    } else if (index < first_seed) {
      result.sources.push_back({Role::output, narrow(index - inputs)});
    } else {
      result.sources.push_back({Role::gradient, narrow(index - first_seed)});
    }
  }
}

}  // namespace

const Derivative& make_derivative(const Program& program, std::uint32_t wanted,
                                  std::uint32_t seeded) {
  Derivative made;
  made.wanted = wanted;
  made.seeded = seeded;
  differentiate(program.definition(), made);
  // Two threads may both add the same derivative, which is harmless.
  auto* kept = new Derivative(std::move(made));
  kept->next = program.derivatives.load();
  while (!program.derivatives.compare_exchange_weak(kept->next, kept)) {
  }
  return *kept;
}

}  // namespace catena
