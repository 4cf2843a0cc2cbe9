#include "catena/functions/activation.h"

#include "autograd/elementwise.h"
#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/array/random.h"
#include "catena/array/reduction.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/elementwise/alignment.h"

namespace catena {

Variable relu(const Variable& x) { return apply<Op::relu>("relu", x); }
Variable sigmoid(const Variable& x) { return apply<Op::sigmoid>("sigmoid", x); }
Variable tanh(const Variable& x) { return apply<Op::tanh>("tanh", x); }

Variable leaky_relu(const Variable& x, double slope) {
  static const auto leaky =
      fuse("leaky_relu", [](Expr v, Expr factor) { return leaky_relu(v, factor); });
  require_floating("leaky_relu", x.dtype());
  const FunctionScope scope("leaky_relu");
  return slope == 0 ? relu(x) : leaky(x, slope);
}

Variable softplus(const Variable& x, double beta) {
  if (beta == 1) return apply<Op::softplus>("softplus", x);
  // Far out the function is the identity, and `beta * x` might overflow.
  static const auto scaled = fuse("softplus", [](Expr v, Expr factor) {
    return where(factor * v > 800, v, softplus(factor * v) / factor);
  });
  require_floating("softplus", x.dtype());
  if (beta == 0) fail<ValueError>("softplus", "beta cannot be 0");
  return scaled(x, beta);
}

Variable log_sigmoid(const Variable& x) {
  static const Formula formula{"log_sigmoid", program_of([](Expr v) { return log_sigmoid(v); })};
  return apply(formula, x);
}

Variable hard_sigmoid(const Variable& x) {
  static const Formula formula{"hard_sigmoid", program_of([](Expr v) { return hard_sigmoid(v); })};
  return apply(formula, x);
}

Variable relu6(const Variable& x) {
  static const Formula formula{"relu6", program_of([](Expr v) { return relu6(v); })};
  return apply(formula, x);
}

Variable silu(const Variable& x) {
  static const Formula formula{"silu", program_of([](Expr v) { return silu(v); })};
  return apply(formula, x);
}

Variable mish(const Variable& x) {
  static const Formula formula{"mish", program_of([](Expr v) { return mish(v); })};
  return apply(formula, x);
}

Variable clipped_relu(const Variable& x, double z) {
  static const Formula formula{"clipped_relu",
                               program_of([](Expr v, Expr top) { return clipped_relu(v, top); })};
  if (!(z > 0)) fail<ValueError>("clipped_relu", "z must be over 0, not {}", z);
  return apply(formula, x, z);
}

Variable crelu(const Variable& x, Axis axis) {
  static const auto both = fuse("crelu", [](Expr v) { return std::array{relu(v), relu(-v)}; });
  const Composite name("crelu");
  require_floating("crelu", x.dtype());
  checked_axis("crelu", axis, x.ndim());
  const auto [positive, negative] = both(x);
  return concat({positive, negative}, axis);
}

Variable prelu(const Variable& x, const Variable& w) {
  static const Formula formula{"prelu", program_of([](Expr v, Expr w) { return prelu(v, w); })};
  const Composite name("prelu");
  return apply(formula, x, aligned_from_axis("prelu", w, x.shape(), 1));
}

Variable rrelu(const Variable& x, const RReLUOptions& options) {
  static const Formula formula{"rrelu", program_of([](Expr v, Expr r) { return prelu(v, r); })};
  const FunctionScope scope("rrelu");
  const auto& [l, u, r] = options;
  require_floating("rrelu", x.dtype());
  if (!(0 <= l && l <= u && u < 1)) {
    fail<ValueError>("rrelu", "needs 0 <= l <= u < 1, but l is {} and u is {}", l, u);
  }
  if (r.defined()) require_same_shape("rrelu", x.shape(), r.shape());
  if (config().train && r.defined()) {
    return apply(formula, x, r.dtype() == x.dtype() ? r : r.astype(x.dtype()));
  }
  if (!config().train || l == u) return apply(formula, x, (l + u) / 2);
  return apply(formula, x, uniform(x.shape(), l, u, x.dtype(), x.device()));
}

Variable elu(const Variable& x, double alpha) {
  static const Formula formula{"elu",
                               program_of([](Expr v, Expr factor) { return elu(v, factor); })};
  return apply(formula, x, alpha);
}

Variable selu(const Variable& x, const SeluOptions& options) {
  static const Formula formula{
      "selu", program_of([](Expr v, Expr alpha, Expr gain) { return gain * elu(v, alpha); })};
  return apply(formula, x, options.alpha, options.scale);
}

Variable gelu(const Variable& x, const GeluOptions& options) {
  return options.approximate ? apply<Op::tanh_gelu>("gelu", x) : apply<Op::gelu>("gelu", x);
}

Variable swish(const Variable& x, const Variable& beta) {
  static const Formula formula{"swish",
                               program_of([](Expr v, Expr factor) { return swish(v, factor); })};
  const Composite name("swish");
  return apply(formula, x, aligned_from_axis("swish", beta, x.shape(), 1));
}

Variable glu(const Variable& x, Axis axis) {
  static const auto gate = fuse("glu", [](Expr a, Expr b) { return a * sigmoid(b); });
  const Composite name("glu");
  require_floating("glu", x.dtype());
  if (x.shape()[checked_axis("glu", axis, x.ndim())] % 2 != 0) {
    fail<ShapeError>("glu", "axis {} of {} must have an even length", axis.value(), x.shape());
  }
  const Variables halves = split_axis(x, 2, axis);
  return gate(halves[0], halves[1]);
}

Variable maxout(const Variable& x, std::int64_t pool_size, Axis axis) {
  const Composite name("maxout");
  require_floating("maxout", x.dtype());
  const int along = checked_axis("maxout", axis, x.ndim());
  if (pool_size < 1) fail<ValueError>("maxout", "pool_size must be over 0, not {}", pool_size);
  if (x.shape()[along] % pool_size != 0) {
    fail<ShapeError>("maxout", "the length of axis {} of {} is no multiple of pool_size {}", along,
                     x.shape(), pool_size);
  }
  std::vector<std::int64_t> lengths(x.shape().begin(), x.shape().end());
  lengths[along] /= pool_size;
  lengths.insert(lengths.begin() + along + 1, pool_size);
  const Variable pools = reshape(x, Shape(lengths));
  const Array winners = expand_dims(argmax(pools.array(), along + 1), along + 1);
  return squeeze(take_along_axis(pools, winners, along + 1), along + 1);
}

}  // namespace catena
