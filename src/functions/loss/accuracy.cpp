#include "array/routines.h"
#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/functions/loss.h"
#include "functions/loss/labels.h"

namespace catena {
namespace {

Array fraction(const Array& is_right, const Array& counts, Dtype dtype) {
  return (sum(is_right & counts).astype(float64) / maximum(sum(counts), 1).astype(float64))
      .astype(dtype);
}

}  // namespace

Variable accuracy(const Variable& y, const Variable& t, const AccuracyOptions& options) {
  const FunctionScope scope("accuracy");
  check_class_labels("accuracy", y, t);
  if (y.shape()[1] == 0)
    fail<ShapeError>("accuracy", "scores of shape {} have no class", y.shape());
  const Array& labels = t.array();
  const Array counts = options.ignore_label ? labels != *options.ignore_label
                                            : ones(labels.shape(), bool_, labels.device());
  return fraction(argmax(y.array(), 1).astype(int64) == labels.astype(int64), counts,
                  raised(y.dtype()));
}

Variable binary_accuracy(const Variable& y, const Variable& t) {
  constexpr const char* kName = "binary_accuracy";
  const FunctionScope scope(kName);
  require_floating(kName, y.dtype());
  require_integer(kName, "labels", t.dtype());
  require_same_shape(kName, y.shape(), t.shape());
  require_same_device(kName, y.device(), t.device());
  const Array counts = t.array() != -1;
  return fraction((y.array() >= 0) == binary_labels(kName, t.array(), counts), counts,
                  raised(y.dtype()));
}

}  // namespace catena
