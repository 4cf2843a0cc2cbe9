#include "array/routines.h"

namespace catena {

Shape product_shape(const char* function, const Shape& a, const Shape& b, MatmulOptions options) {
  const auto length = [](const Shape& shape, bool last) { return shape[shape.ndim() - 2 + last]; };
  const std::int64_t a_inner = length(a, !options.transa);
  const std::int64_t b_inner = length(b, options.transb);
  const auto refuse = [&](const char* what, std::int64_t first, std::int64_t second) {
    const auto note = [](bool transposed) { return transposed ? " transposed" : ""; };
    fail<ShapeError>(function, "cannot multiply {}{} by {}{}: the {} sizes {} and {} differ", a,
                     note(options.transa), b, note(options.transb), what, first, second);
  };
  if (a_inner != b_inner) refuse("inner", a_inner, b_inner);

  const Shape& shorter = a.ndim() < b.ndim() ? a : b;
  Shape result = a.ndim() < b.ndim() ? b : a;
  for (int axis = 0; axis < shorter.ndim() - 2; ++axis) {
    std::int64_t& batch = result[result.ndim() - shorter.ndim() + axis];
    if (batch == 1) batch = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != batch) refuse("batch", batch, shorter[axis]);
  }
  result[result.ndim() - 2] = length(a, options.transa);
  result[result.ndim() - 1] = length(b, !options.transb);
  return result;
}

MatmulShapes::MatmulShapes(const Shape& left, const Shape& right, MatmulOptions given)
    : a(left), b(right), options(given) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    fail<ShapeError>("matmul", "cannot multiply {} by {}: each needs at least one axis", a, b);
  }
  if (left.ndim() == 1) {
    a.insert(0, 1);
    options.transa = false;
  }
  if (right.ndim() == 1) {
    b.push_back(1);
    options.transb = false;
  }
  result = product_shape("matmul", a, b, options);
  if (left.ndim() == 1) result.erase(-2);
  if (right.ndim() == 1) result.erase(-1);
  // A batch against one matrix is a single product.
  if (a.ndim() > 2 && b.ndim() == 2 && !options.transa) {
    const std::int64_t inner = a[a.ndim() - 1];
    a.erase(-1);
    a = {a.elements(), inner};
  }
}

Array matmul(const Array& a, const Array& b, const MatmulOptions& options) {
  const FunctionScope scope("matmul");
  require_same_dtype("matmul", a.dtype(), b.dtype());
  require_same_device("matmul", a.device(), b.device());
  require_kind("matmul", Takes::numbers, a.dtype());
  const MatmulShapes shapes(a.shape(), b.shape(), options);
  const Array out =
      allocate(product_shape("matmul", shapes.a, shapes.b, shapes.options), a.dtype(), a.device());
  launch(primitive::Gemm{shapes.options.transa, shapes.options.transb},
         {a.reshape(shapes.a), b.reshape(shapes.b)}, {out});
  return out.reshape(shapes.result);
}

}  // namespace catena
