#include "conformance/runner/binding.h"

namespace conformance {
namespace {

template <class F>
Outputs with_operand(const Value& operand, F use) {
  if (operand.holds<ct::Variable>()) return use(operand.as<ct::Variable>());
  if (operand.holds<ct::Array>()) return use(operand.as<ct::Array>());
  if (operand.holds<std::int64_t>()) return use(operand.as<std::int64_t>());
  if (operand.holds<double>()) return use(operand.as<double>());
  return use(operand.as<std::string>().c_str());
}

/// An operator between a variable and an operand of any type, which C++ sees as that type.
template <class F>
Binding<Outputs> infix(F operation) {
  const auto apply = [operation](const auto& left, const auto& right) -> Outputs {
    if constexpr (requires { operation(left, right); }) {
      return operation(left, right);
    } else {
      throw IllFormed();
    }
  };
  return {"left right", [apply](Arguments& a) {
            const Value left = a["left"];
            const Value right = a["right"];
            if (left.holds<ct::Variable>()) {
              const auto x = left.as<ct::Variable>();
              return with_operand(right, [&](const auto& other) { return apply(x, other); });
            }
            const auto x = right.as<ct::Variable>();
            return with_operand(left, [&](const auto& other) { return apply(other, x); });
          }};
}

template <class F>
Binding<Outputs> product(F function) {
  return {"a b transa transb", [function](Arguments& a) {
            ct::MatmulOptions options;
            a.read("transa", options.transa);
            a.read("transb", options.transb);
            return function(a.variable("a"), a.variable("b"), options);
          }};
}

Functions arithmetic_functions() {
  return {
      {"add", {"*xs", positional<ct::Variables>(OVERLOADS(add))}},
      {"batch_matmul", product(OVERLOADS(batch_matmul))},
      {"matmul", product(OVERLOADS(matmul))},
      {"operator_abs", unary(ct::abs)},
      {"operator_add", infix(std::plus())},
      {"operator_floordiv", infix(OVERLOADS(floor_divide))},
      {"operator_matmul", infix(OVERLOADS(matmul))},
      {"operator_mul", infix(std::multiplies())},
      {"operator_neg", {"x", positional<ct::Variable>(std::negate())}},
      {"operator_pow", infix(OVERLOADS(pow))},
      {"operator_sub", infix(std::minus())},
      {"operator_truediv", infix(std::divides())},
  };
}

const Registration kArithmeticFunctions(arithmetic_functions());

}  // namespace
}  // namespace conformance
