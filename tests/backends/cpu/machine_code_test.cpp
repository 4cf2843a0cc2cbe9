// Machine code must give the bits of the interpreter, which short launches use.

#include "backends/cpu/machine_code.h"

#include <limits>

#include "array/routines.h"
#include "catena/core/runtime.h"
#include "kernels/tracer.h"
#include "support/arrays.h"
#include "support/property.h"

namespace catena::test {
namespace {

constexpr std::int64_t kShortLaunch = 1000;

/// Every triple of awkward values, over and over, up to a length that ends inside a register.
Arrays awkward_operands() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Array values =
      array<float>({0.F, -0.F, 1.F, -1.F, 0.3F, -2.7F, 3e38F, 1e-30F, kInfinity, -kInfinity, NAN});
  Arrays operands;
  for (const int period : {1, 11, 121}) {
    std::vector<int> picks(9 * kShortLaunch + 3);
    for (std::size_t i = 0; i < picks.size(); ++i) picks[i] = static_cast<int>(i / period % 11);
    operands.push_back(values[array(picks)]);
  }
  return operands;
}

Verdict is_as_interpreted(const Program& program, const Arrays& x) {
  const Array whole = map("test", program, {x[0], x[1], x[2], 0.7}, float32);
  const Array pieces = empty_like(whole);
  for (std::int64_t start = 0; start < whole.size(); start += kShortLaunch) {
    const Slice part = slice(std::min(start, whole.size() - kShortLaunch), start + kShortLaunch);
    pieces[part].assign(map("test", program, {x[0][part], x[1][part], x[2][part], 0.7}, float32));
  }
  // Which NaN results is left open. The inverses tell the zeros apart.
  const Verdict verdict = matches(whole, pieces);
  return verdict ? matches(1 / whole, 1 / pieces) : verdict;
}

TEST(MachineCode, OfEachOperation) {
  const Arrays operands = awkward_operands();
  int compiled = 0;
  for (std::size_t row = 0; row < static_cast<std::size_t>(Op::add_product); ++row) {
    const Program& program = detail::trace(4, [&](std::span<const Expr> in) {
      const auto op = static_cast<Op>(row);
      return std::vector{-Tracer::current().operation(op, in.first(operand_count(op)))};
    });
    EXPECT_TRUE(is_as_interpreted(program, operands)) << "row " << row;
    compiled += cpu::machine_code_for(program, {32, 0, false}) != nullptr ? 1 : 0;
  }
  if (instruction_set() != "baseline") {
    EXPECT_GE(compiled, 18);
  }
}

TEST(MachineCode, OfRandomFormulas) {
  const Arrays operands = awkward_operands();
  for_all(40, [&] {
    const Program& program = detail::trace(4, [](std::span<const Expr> in) {
      constexpr std::array kOps{Op::add,      Op::subtract,       Op::multiply,
                                Op::multiply, Op::divide_or_zero, Op::maximum,
                                Op::where,    Op::square};
      std::vector<Expr> values(in.begin(), in.end());
      for (std::int64_t left = draw(2, 60); left > 0; --left) {
        const Op op = draw_from(kOps);
        const std::array picked{draw_from(values),
                                draw_bool() ? Expr(draw(1, 30)) : draw_from(values),
                                draw_from(values)};
        values.push_back(
            Tracer::current().operation(op, std::span(picked).first(operand_count(op))));
      }
      Expr total = values.back();
      for (std::int64_t terms = draw(0, 30); terms > 0; --terms)
        total = minimum(total, draw_from(values));
      return std::vector{total};
    });
    require(is_as_interpreted(program, operands));
  });
}

}  // namespace
}  // namespace catena::test
