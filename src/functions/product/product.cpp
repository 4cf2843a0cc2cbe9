// Matrix products: matmul, batch_matmul and linear.

#include <algorithm>
#include <array>
#include <vector>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/connection.h"
#include "catena/functions/manipulation.h"
#include "functions/manipulation/joining.h"

namespace catena {
namespace {

/// A gradient that is a product over so few rows is bound by its pass over the result. Such
/// products, as a weight gets at each step of a recurrence, wait and are taken as one.
constexpr std::int64_t kMostRowsDeferred = 16;
constexpr std::int64_t kFewestElementsDeferred = 1024;
constexpr double kRowsTakenTogether = 256;

Variable product(const char* function, const Variable& a, const Variable& b, MatmulOptions options,
                 const Variable& bias = {});

int inner_axis(const Variable& operand, bool is_last) { return operand.ndim() - (is_last ? 1 : 2); }

void add_product(const Array& total, const Variable& a, const Variable& b, MatmulOptions options) {
  launch(primitive::Gemm{options.transa, options.transb, true}, {a.array(), b.array()}, {total});
}

template <bool TransA, bool TransB>
void add_products(std::span<const Term> terms, Variable& gradient) {
  const auto join = [&](Variable Term::*operand, bool is_last) {
    if (terms.size() == 1) return terms[0].*operand;
    SmallVector<const Variable*, 32> parts;
    for (const Term& term : terms) parts.emplace_back(&(term.*operand));
    return joined("concat", parts, inner_axis(*parts[0], is_last));
  };
  const Variable a = join(&Term::first, !TransA);
  const Variable b = join(&Term::second, TransB);
  const Array* total = a.requires_grad() || b.requires_grad() ? nullptr : writable(gradient);
  if (total != nullptr && total->is_contiguous())
    return add_product(*total, a, b, {TransA, TransB});
  accumulate(gradient, product("matmul", a, b, {TransA, TransB}));
}

bool has_batch_of(const Shape& operand, const Shape& shape) {
  return operand.ndim() == shape.ndim() &&
         std::equal(shape.begin(), shape.end() - 2, operand.begin());
}

/// Adds the product of a and b to the gradient of an input of this shape.
void add_gradient(Backward& pass, std::size_t input, const Shape& shape, Variable a, Variable b,
                  MatmulOptions options) {
  if (!has_batch_of(a.shape(), shape) || !has_batch_of(b.shape(), shape)) {
    return pass.add_summed(input, product("matmul", a, b, options), shape);
  }
  const std::int64_t rows = a.shape()[inner_axis(a, !options.transa)];
  const std::int64_t height = shape[shape.ndim() - 2];
  const std::int64_t width = shape[shape.ndim() - 1];
  if (rows <= kMostRowsDeferred && height * width >= kFewestElementsDeferred &&
      std::min(height, width) >= 4 * rows) {
    constexpr std::array<CombineTerms, 4> kCombine{
        add_products<false, false>, add_products<false, true>, add_products<true, false>,
        add_products<true, true>};
    return pass.defer(input, kCombine[(options.transa ? 2 : 0) + (options.transb ? 1 : 0)],
                      {std::move(a), std::move(b)}, static_cast<double>(rows) / kRowsTakenTogether);
  }
  const Array* total = pass.accumulator(input);
  if (total != nullptr && total->is_contiguous()) return add_product(*total, a, b, options);
  pass.add(input, product("matmul", a, b, options));
}

/// Both operands have two or more axes.
Variable product(const char* function, const Variable& a, const Variable& b, MatmulOptions options,
                 const Variable& bias) {
  if (is_mixed_precision()) {
    const std::array operands{lowered(a), lowered(b), lowered(bias)};
    const auto as_given = using_config(&Config::product_dtype, std::nullopt);
    return product(function, operands[0], operands[1], options, operands[2]);
  }
  Array y = allocate(product_shape(function, a.shape(), b.shape(), options), a.dtype(), a.device());
  const primitive::Gemm gemm{options.transa, options.transb};
  if (bias.defined()) {
    launch(gemm, {a.array(), b.array(), bias.array()}, {y});
  } else {
    launch(gemm, {a.array(), b.array()}, {y});
  }
  const Keep keep{.inputs = bit_if(b.requires_grad(), 0) | bit_if(a.requires_grad(), 1)};
  return record(function, {&a, &b, &bias}, std::move(y), keep,
                [options, a_shape = a.shape(), b_shape = b.shape()](Backward& pass) {
                  const auto [transa, transb] = options;
                  const Variable& g = pass.grad();
                  if (pass.needs(0) && transa) {
                    add_gradient(pass, 0, a_shape, pass.input(1), g, {transb, true});
                  } else if (pass.needs(0)) {
                    add_gradient(pass, 0, a_shape, g, pass.input(1), {false, !transb});
                  }
                  if (pass.needs(1) && transb) {
                    add_gradient(pass, 1, b_shape, g, pass.input(0), {true, transa});
                  } else if (pass.needs(1)) {
                    add_gradient(pass, 1, b_shape, pass.input(0), g, {!transa, false});
                  }
                  if (pass.needs(2)) {
                    const Shape row{g.shape()[g.ndim() - 1]};
                    pass.add_summed(2, pass.take_grad(), row);
                  }
                });
}

void check_operands(const char* function, const Variable& a, const Variable& b) {
  require_floating(function, a.dtype());
  require_mixable(function, a.dtype(), b.dtype());
  require_same_device(function, a.device(), b.device());
}

}  // namespace

Variable matmul(const Variable& a, const Variable& b, const MatmulOptions& options) {
  const FunctionScope scope("matmul");
  check_operands("matmul", a, b);
  if (a.ndim() >= 2 && b.ndim() >= a.ndim()) return product("matmul", a, b, options);
  const MatmulShapes shapes(a.shape(), b.shape(), options);
  return reshape(product("matmul", reshape(a, shapes.a), reshape(b, shapes.b), shapes.options),
                 shapes.result);
}

Variable matmul(const Variable& a, const Array& b, const MatmulOptions& options) {
  const FunctionScope scope("matmul");
  return matmul(a, Variable(b.astype(a.dtype())), options);
}

Variable matmul(const Array& a, const Variable& b, const MatmulOptions& options) {
  const FunctionScope scope("matmul");
  return matmul(Variable(a.astype(b.dtype())), b, options);
}

Variable batch_matmul(const Variable& a, const Variable& b, const MatmulOptions& options) {
  const FunctionScope scope("batch_matmul");
  check_operands("batch_matmul", a, b);
  const auto is_batch = [](const Variable& x) { return x.ndim() == 2 || x.ndim() == 3; };
  if (!is_batch(a) || !is_batch(b) || a.shape()[0] != b.shape()[0]) {
    fail<ShapeError>("batch_matmul",
                     "cannot multiply {} by {}: each needs 2 or 3 axes, the first equally long",
                     a.shape(), b.shape());
  }
  if (a.ndim() == 3 && b.ndim() == 3) return product("batch_matmul", a, b, options);
  const auto matrices = [](const Variable& x) { return x.ndim() == 3 ? x : expand_dims(x, 2); };
  return product("batch_matmul", matrices(a), matrices(b), options);
}

Variable linear(const Variable& x, const Variable& w, const Variable& b,
                const LinearFunctionOptions& options) {
  const FunctionScope scope("linear");
  check_operands("linear", x, w);
  require_ndim("linear", "W", w.shape(), 2);
  const int batch_axes = options.n_batch_axes;
  if (batch_axes < 1 || batch_axes >= x.ndim()) {
    fail<ShapeError>("linear", "x of shape {} cannot have {} batch axes and some more", x.shape(),
                     batch_axes);
  }
  if (b.defined() || b.requires_grad()) {
    check_operands("linear", x, b);
    if (b.ndim() != 1 || b.shape()[0] != w.shape()[0]) {
      fail<ShapeError>("linear", "b of shape {} does not fit W of shape {}", b.shape(), w.shape());
    }
  }
  if (x.ndim() == 2) return product("linear", x, w, {.transb = true}, b);

  const AxisMask batch = (1U << batch_axes) - 1;
  Shape shape = reduced_shape(x.shape(), ~batch, false);
  const Shape rows{shape.elements(), reduced_shape(x.shape(), batch, false).elements()};
  shape.push_back(w.shape()[0]);
  return reshape(product("linear", reshape(x, rows), w, {.transb = true}, b), shape);
}

}  // namespace catena
