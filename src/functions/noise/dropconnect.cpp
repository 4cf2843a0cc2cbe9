#include "autograd/record.h"
#include "catena/array/random.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/connection.h"
#include "catena/functions/fuse.h"
#include "catena/functions/noise.h"
#include "catena/functions/reduction.h"
#include "functions/loss/operands.h"
#include "functions/noise/drop_ratio.h"

namespace catena {

Variable simplified_dropconnect(const Variable& x, const Variable& w, const Variable& b,
                                const SimplifiedDropconnectFunctionOptions& options) {
  constexpr const char* kName = "simplified_dropconnect";
  static const auto connection = fuse(kName, [](Expr is_kept, Expr weight, Expr input) {
    return where(is_kept, weight, 0) * where(is_kept, input, 0);
  });
  const Composite name(kName);
  require_drop_ratio(kName, options.ratio);
  require_float_pair(kName, x, w);
  const Variable rows = as_feature_rows(kName, x);
  if (w.ndim() != 2 || w.shape()[1] != rows.shape()[1]) {
    fail<ShapeError>(kName, "W of shape {} does not fit x of shape {}", w.shape(), x.shape());
  }
  if (b.defined()) {
    require_float_pair(kName, x, b);
    if (b.shape() != Shape{w.shape()[0]}) {
      fail<ShapeError>(kName, "b of shape {} does not fit W of shape {}", b.shape(), w.shape());
    }
  }
  const double ratio = options.train ? options.ratio : 0;
  const Array& given = options.mask;
  if (ratio == 0 && !given.defined()) return linear(rows, w, b);

  Shape shape = w.shape();
  if (options.use_batchwise_mask) shape.insert(0, rows.shape()[0]);
  if (given.defined() && given.shape() != shape) {
    fail<ShapeError>(kName, "the mask has the shape {}, but needs {}", given.shape(), shape);
  }
  const Array is_kept =
      given.defined() ? given.astype(bool_) : uniform(shape, 0, 1, float32, x.device()) >= ratio;
  const Variable inputs = in_compute_dtype(rows);
  const Variable weights = in_compute_dtype(w) / (1 - ratio);
  const Variable y = options.use_batchwise_mask
                         ? sum(connection(is_kept, weights, expand_dims(inputs, 1)), 2)
                         : linear(inputs, where(is_kept, weights, 0));
  return as_result_of(x, b.defined() ? y + in_compute_dtype(b) : y);
}

}  // namespace catena
