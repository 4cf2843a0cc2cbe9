#include "catena/functions/bilinear.h"

#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "functions/loss/operands.h"

namespace catena {

Variable bilinear(const Variable& e1, const Variable& e2, const Variable& w, const Variable& v1,
                  const Variable& v2, const Variable& b) {
  constexpr const char* kName = "bilinear";
  const Composite name(kName);
  require_float_pair(kName, e1, e2);
  require_ndim(kName, "W", w.shape(), 3);
  if (v1.defined() != b.defined() || v2.defined() != b.defined()) {
    fail<ValueError>(kName, "needs all of V1, V2 and b, or none");
  }
  const Variable left = in_compute_dtype(as_feature_rows(kName, e1));
  const Variable right = in_compute_dtype(as_feature_rows(kName, e2));
  const std::int64_t batch = left.shape()[0];
  if (right.shape()[0] != batch) {
    fail<ShapeError>(kName, "the batch sizes of {} and {} differ", e1.shape(), e2.shape());
  }
  const auto checked = [&](const char* what, const Variable& weight, const Shape& shape) {
    require_float_pair(kName, e1, weight);
    if (weight.shape() != shape) {
      fail<ShapeError>(kName, "{} has the shape {}, but inputs of shapes {} and {} need {}", what,
                       weight.shape(), e1.shape(), e2.shape(), shape);
    }
    return in_compute_dtype(weight);
  };
  const std::int64_t j = left.shape()[1];
  const std::int64_t k = right.shape()[1];
  const std::int64_t l = w.shape()[2];
  const Variable matrix = reshape(checked("W", w, {j, k, l}), {j * k, l});
  Variable y =
      matmul(reshape(expand_dims(left, 2) * expand_dims(right, 1), {batch, j * k}), matrix);
  if (b.defined()) {
    y = add({y, matmul(left, checked("V1", v1, {j, l})), matmul(right, checked("V2", v2, {k, l})),
             checked("b", b, {l})});
  }
  return as_result_of(e1, y);
}

}  // namespace catena
