// Arithmetic, mathematical functions, activations and noise.

#include "bindings.h"
#include "catena/array/random.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/noise.h"

namespace catena::python {
namespace {

using Any = In<AnyOperand>;

template <Variable (*Function)(const Argument&, const Argument&)>
Variable on_operands(Any a, Any b) {
  return Function(a, b);
}

Variable product_of(Any a, Any b) {
  if (!a.variable.defined() || !b.variable.defined()) {
    fail<DtypeError>("matmul", "an operand of @ cannot be a number");
  }
  if (!a.is_variable) return matmul(a.variable.array(), b.variable);
  return b.is_variable ? matmul(a.variable, b.variable) : matmul(a.variable, b.variable.array());
}

void add_mathematics(const Table& table) {
  table.unary("absolute", absolute);
  table.unary("square", square);
  table.unary("sqrt", sqrt);
  table.unary("rsqrt", rsqrt);
  table.unary("exp", exp);
  table.unary("expm1", expm1);
  table.unary("log", log);
  table.unary("log1p", log1p);
  table.unary("log2", log2);
  table.unary("log10", log10);
  table.unary("sin", sin);
  table.unary("cos", cos);
  table.unary("tan", tan);
  table.unary("arcsin", arcsin);
  table.unary("arccos", arccos);
  table.unary("arctan", arctan);
  table.unary("sinh", sinh);
  table.unary("cosh", cosh);
  table.unary("arcsinh", arcsinh);
  table.unary("arccosh", arccosh);
  table.unary("arctanh", arctanh);
  table.unary("sign", sign);
  table.unary("floor", floor);
  table.unary("ceil", ceil);
  table.unary("fix", fix);
  table.unary("round", round);
  table.unary("erf", erf);
  table.unary("erfc", erfc);
  table.unary("erfcx", erfcx);
  table.unary("erfinv", erfinv);
  table.unary("erfcinv", erfcinv);
  table.unary("ndtr", ndtr);
  table.unary("log_ndtr", log_ndtr);
  table.unary("ndtri", ndtri);
  table.unary("lgamma", lgamma);
  table.unary("digamma", digamma);
  table.binary("arctan2", arctan2);
  table.binary("hypot", hypot);
  table.binary("maximum", maximum);
  table.binary("minimum", minimum);
  table.add("add", kAdd);
  table.add("add_all", [](In<Variables> xs) { return add(xs); });
  table.add("fmod", [](V x, Any divisor) { return fmod(x, divisor); });
  table.add("clip", [](V x, std::optional<double> low, std::optional<double> high) {
    return clip(x, low, high);
  });
  table.add("linear_interpolate", [](Any p, V x, V y) { return linear_interpolate(p, x, y); });
  table.add("polygamma", [](Any n, V x) { return polygamma(n, x); });
  table.add("zeta", [](Any x, V q) { return zeta(x, q); });
  table.add("bias", bias);
  table.add("scale", scale);
  table.add("identity", [](In<Variables> xs) { return identity(xs); });
  table.add("where", [](V condition, Any a, Any b) { return where(condition, a, b); });
}

void add_activations(const Table& table) {
  table.unary("relu", relu);
  table.unary("sigmoid", sigmoid);
  table.unary("tanh", tanh);
  table.unary("log_sigmoid", log_sigmoid);
  table.unary("hard_sigmoid", hard_sigmoid);
  table.unary("relu6", relu6);
  table.unary("silu", silu);
  table.unary("mish", mish);
  table.binary("prelu", prelu);
  table.binary("swish", swish);
  table.add("leaky_relu", [](V x, double slope) { return leaky_relu(x, slope); });
  table.add("softplus", [](V x, double beta) { return softplus(x, beta); });
  table.add("clipped_relu", [](V x, double z) { return clipped_relu(x, z); });
  table.add("elu", [](V x, double alpha) { return elu(x, alpha); });
  table.add("selu", [](V x, double alpha, double factor) { return selu(x, {alpha, factor}); });
  table.add("gelu", [](V x, bool approximate) { return gelu(x, {approximate}); });
  table.add("crelu", crelu);
  table.add("glu", glu);
  table.add("maxout", maxout);
  table.add("softmax", softmax);
  table.add("log_softmax", log_softmax);
}

void add_noise(const Table& table) {
  table.add("rrelu", [](V x, double l, double u, In<Array> r) { return rrelu(x, {l, u, r}); });
  table.add("dropout", [](V x, double ratio, In<Array> mask) { return dropout(x, ratio, {mask}); });
  table.add("zoneout", zoneout);
  table.add("gaussian",
            [](V mean, V ln_var, In<Array> eps) { return gaussian(mean, ln_var, {eps}); });
  table.add("gumbel_softmax", gumbel_softmax);
  table.add("simplified_dropconnect",
            [](V x, V w, V b, double ratio, bool train, In<Array> mask, bool batchwise) {
              return simplified_dropconnect(x, w, b, {ratio, train, mask, batchwise});
            });
  table.add("uniform", [](In<Shape> shape, double low, double high, Dtype dtype, Device device) {
    return Variable(uniform(shape, low, high, dtype, device));
  });
  table.add("normal", [](In<Shape> shape, double mean, double stddev, Dtype dtype, Device device) {
    return Variable(normal(shape, mean, stddev, dtype, device));
  });
}

}  // namespace

const Operation kAdd("add", on_operands<add>);
const Operation kSubtract("subtract", on_operands<subtract>);
const Operation kMultiply("multiply", on_operands<multiply>);
const Operation kDivide("divide", on_operands<divide>);
const Operation kFloorDivide("floor_divide", on_operands<floor_divide>);
const Operation kPower("power", on_operands<power>);
const Operation kMatrixProduct("matmul", product_of);
const Operation kNegative(
    "negative", +[](V x) { return -x; });
const Operation kAbsolute(
    "absolute", +[](V x) { return absolute(x); });

void add_elementwise_functions(nb::module_& module) {
  add_mathematics(Table(module));
  add_activations(Table(module));
  add_noise(Table(module, Kind::random));
}

}  // namespace catena::python
