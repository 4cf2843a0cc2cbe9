#include "conformance/runner/binding.h"

namespace conformance {
namespace {

template <bool Inverse>
Outputs call_fourier(Arguments& a) {
  const auto x = a["x"].as<ct::Variables>();
  const auto [real, imag] = Inverse ? ct::ifft({x.at(0), x.at(1)}) : ct::fft({x.at(0), x.at(1)});
  return ct::Variables{real, imag};
}

Outputs call_einsum(Arguments& a) {
  const auto given = a["operands"].as<std::vector<Value>>();
  const Value operands(Value::List(given.begin() + 1, given.end()));
  return einsum(given.at(0).as<std::string>(), operands.as<ct::Variables>());
}

Outputs call_tensordot(Arguments& a) {
  if (!a.has("axes")) return tensordot(a.variable("a"), a.variable("b"));
  const Value axes = a["axes"];
  if (!axes.holds<Value::List>())
    return tensordot(a.variable("a"), a.variable("b"), axes.as<int>());
  const auto lists = axes.as<std::vector<ct::Axes>>();
  return tensordot(a.variable("a"), a.variable("b"), lists.at(0), lists.at(1));
}

Outputs call_sparse_matmul(Arguments& a) {
  const auto coo = [](const Value& value) {
    const auto parts = value.as<std::vector<Value>>();
    return ct::CooMatrix{parts.at(0).as<ct::Variable>(), parts.at(1).as<ct::Array>(),
                         parts.at(2).as<ct::Array>(), parts.at(3).as<ct::Shape>()};
  };
  ct::MatmulOptions options;
  a.read("transa", options.transa);
  a.read("transb", options.transb);
  if (a["a"].holds<Value::List>()) return sparse_matmul(coo(a["a"]), a.variable("b"), options);
  return sparse_matmul(a.variable("a"), coo(a["b"]), options);
}

Functions linear_algebra_functions() {
  using ct::Axis, ct::Variable;
  return {
      {"batch_det", unary(ct::batch_det)},
      {"batch_inv", unary(ct::batch_inv)},
      {"cholesky", unary(ct::cholesky)},
      {"det", unary(ct::det)},
      {"diagonal",
       {"x offset axis1 axis2",
        positional<Variable, std::int64_t, Axis, Axis>(OVERLOADS(diagonal))}},
      {"einsum", {"*operands", call_einsum}},
      {"fft", {"x", call_fourier<false>}},
      {"ifft", {"x", call_fourier<true>}},
      {"inv", unary(ct::inv)},
      {"sparse_matmul", {"a b transa transb", call_sparse_matmul}},
      {"tensordot", {"a b axes", call_tensordot}},
  };
}

const Registration kLinearAlgebraFunctions(linear_algebra_functions());

}  // namespace
}  // namespace conformance
