#include "array/routines.h"
#include "autograd/record.h"
#include "catena/array/random.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "functions/loss/operands.h"
#include "functions/noise/drop_ratio.h"

namespace catena {

Variable dropout(const Variable& x, double ratio, const DropoutOptions& options) {
  static const auto drop = fuse(
      "dropout", [](Expr v, Expr is_kept, Expr scale) { return where(is_kept, v * scale, 0); });
  static const auto scale_by =
      fuse("dropout", [](Expr v, Expr by) { return where(by, v * by, 0); });
  const FunctionScope scope("dropout");
  require_floating("dropout", x.dtype());
  require_drop_ratio("dropout", ratio);
  if (options.mask.defined()) require_same_shape("dropout", x.shape(), options.mask.shape());
  if (!config().train) return x;
  if (options.mask.defined()) return scale_by(x, options.mask.astype(x.dtype()));
  if (ratio == 0) return x;
  return drop(x, uniform(x.shape(), 0, 1, float32, x.device()) >= ratio, 1 / (1 - ratio));
}

Variable zoneout(const Variable& h, const Variable& x, double ratio) {
  constexpr const char* kName = "zoneout";
  const Composite name(kName);
  require_matching_floats(kName, h, x);
  if (!(ratio >= 0 && ratio <= 1)) {
    fail<ValueError>(kName, "the ratio must be from 0 to 1, not {}", ratio);
  }
  if (!config().train || ratio == 0) return x;
  return where(uniform(x.shape(), 0, 1, float32, x.device()) >= ratio, x, h);
}

}  // namespace catena
