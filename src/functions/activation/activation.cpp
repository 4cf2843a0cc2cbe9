#include "catena/functions/activation.h"

#include "autograd/elementwise.h"
#include "catena/functions/fuse.h"

namespace catena {

Variable relu(const Variable& x) { return apply<Op::relu>("relu", x); }
Variable sigmoid(const Variable& x) { return apply<Op::sigmoid>("sigmoid", x); }
Variable tanh(const Variable& x) { return apply<Op::tanh>("tanh", x); }

Variable leaky_relu(const Variable& x, double slope) {
  static const auto leaky =
      fuse("leaky_relu", [](Expr v, Expr factor) { return where(v > 0, v, factor * v); });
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

}  // namespace catena
