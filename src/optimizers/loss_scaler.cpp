#include "optimizers/loss_scaler.h"

#include "array/step_recording.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "optimizers/gradients.h"
#include "optimizers/totals.h"

namespace catena {
namespace {

// Between these the scale and its inverse are ordinary float32 values.
constexpr double kLeastScale = 0x1p-64;
constexpr double kMostScale = 0x1p64;

}  // namespace

LossScaler::LossScaler(const LossScalingOptions& options)
    : options_(options),
      scale_(full({}, options.scale, float32, Device())),
      streak_(zeros({}, float64, Device())) {
  if (!(options.scale >= kLeastScale && options.scale <= kMostScale)) {
    fail<ValueError>("loss_scaling", "scale must be from 2^-64 to 2^64, but is {}", options.scale);
  }
  if (options.interval < 1) {
    fail<ValueError>("loss_scaling", "interval must be at least 1, but is {}", options.interval);
  }
}

bool LossScaler::resume(const Array& scale, const Array& streak) {
  if (!(scale.item() >= kLeastScale && scale.item() <= kMostScale)) return false;
  scale_ = scale;
  streak_ = streak;
  return true;
}

void LossScaler::move_to(Device device) {
  if (device == scale_.device()) return;
  const InitializationScope once;
  scale_ = scale_.to(device);
  streak_ = streak_.to(device);
}

Variable LossScaler::scaled(const Variable& loss) {
  move_to(loss.device());
  const Dtype dtype = compute_dtype(loss.dtype());
  // The graph may outlive the next change of the scale.
  return cast(loss, dtype) * scale_.astype(dtype).copy();
}

Array LossScaler::unscale(std::span<const Parameter> params) {
  if (!params.empty() && scale_.device().is_cpu()) move_to(params[0].device());
  const Program& is_not_finite = program_of([](Expr g) { return g * 0 != 0; });
  const Program& divided = program_of([](Expr g, Expr scale) { return g / scale; });
  Array overflows = zeros({}, float32, scale_.device());
  replace_gradients(params,
                    [&](detail::MapBatch& batch, const Parameter& /*param*/, const Array& grad) {
                      add_to_totals(is_not_finite, grad, {&overflows, 1});
                      Array unscaled = empty_like(grad);
                      batch.add(divided, {grad, scale_.to(grad.device())}, {unscaled});
                      return unscaled;
                    });
  if (!options_.dynamic) return overflows;

  const Program& adapt = program_of([](Expr scale, Expr streak, Expr failures, Expr interval) {
    const Expr is_due = streak + 1 >= interval;
    const Expr next = where(failures, scale / 2, where(is_due, scale * 2, scale));
    return std::array{minimum(maximum(next, kLeastScale), kMostScale),
                      where(failures + is_due, 0, streak + 1)};
  });
  launch(primitive::Map{&adapt}, {scale_, streak_, overflows, options_.interval},
         {scale_, streak_});
  return overflows;
}

}  // namespace catena
