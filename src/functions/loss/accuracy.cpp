#include "array/routines.h"
#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/loss.h"
#include "functions/loss/labels.h"

namespace catena {
namespace {

Array fraction(const Array& right, const Array& counted, Dtype dtype) {
  return (right.astype(float64) / maximum(counted, 1).astype(float64)).astype(dtype);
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
  const Array is_right = argmax(y.array(), 1).astype(int64) == labels.astype(int64);
  return fraction(sum(is_right & counts), sum(counts), raised(y.dtype()));
}

Variable binary_accuracy(const Variable& y, const Variable& t) {
  constexpr const char* kName = "binary_accuracy";
  const FunctionScope scope(kName);
  require_floating(kName, y.dtype());
  require_integer(kName, "labels", t.dtype());
  require_same_shape(kName, y.shape(), t.shape());
  require_same_device(kName, y.device(), t.device());
  if (t.size() != 0) {
    // If any label is bad, one of these two is.
    const Array extremes = stack_arrays({min(t.array()), max(t.array())});
    binary_labels(kName, extremes, extremes != -1);
  }
  const Array right = allocate({}, compute_dtype(y.dtype()), y.device());
  const Array counted = empty_like(right);
  const Program& counts = program_of([](Expr score, Expr label) {
    return std::array{(score >= 0) == label, label != -1};
  });
  launch(primitive::Map{&counts, 0, true}, {y.array(), t.array()}, {right, counted});
  return fraction(right, counted, raised(y.dtype()));
}

}  // namespace catena
