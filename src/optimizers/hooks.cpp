#include "catena/optimizers/hooks.h"

#include <algorithm>
#include <cmath>

#include "optimizers/gradients.h"
#include "optimizers/totals.h"

namespace catena {
namespace {

// Squares are taken in float64, where those of narrower types always fit. Those of float64 values
// may not, so they are also summed at a larger and at a smaller scale, and the total picks one.
constexpr double kUp = 0x1p600;
constexpr double kDown = 0x1p-600;
constexpr double kSafeTotal = 0x1p900;

/// Plain, enlarged and shrunk, on the first parameter's device.
std::array<Array, 3> sum_squares(std::span<const Parameter> params) {
  const bool rescale =
      std::ranges::any_of(params, [](const Parameter& param) { return param.dtype() == float64; });
  const Program& once = program_of([](Expr g) { return g * g; });
  const Program& thrice = program_of([](Expr g) {
    return std::array{g * g, square(g * kUp), square(g * kDown)};
  });
  std::array<Array, 3> sums;
  for (Array& sum : sums) sum = zeros({}, float64, params[0].device());
  for (const Parameter& param : params) {
    const Array grad = param.grad();
    if (grad.defined())
      add_to_totals(rescale ? thrice : once, grad, std::span(sums).first(rescale ? 3 : 1));
  }
  return sums;
}

}  // namespace

WeightDecay::WeightDecay(double rate) : rate_(rate) {
  if (!std::isfinite(rate)) fail<ValueError>("WeightDecay", "rate must be finite, but is {}", rate);
}

void WeightDecay::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("WeightDecay");
  const Program& decayed = program_of([](Expr p, Expr g, Expr rate) { return rate * p + g; });
  replace_gradients(params,
                    [&](detail::MapBatch& batch, const Parameter& param, const Array& grad) {
                      Array result = empty_like(param.array());
                      batch.add(decayed, {param.array(), grad, rate_}, {result});
                      return result;
                    });
}

GradientClipping::GradientClipping(double threshold) : threshold_(threshold) {
  if (!(threshold > 0)) {
    fail<ValueError>("GradientClipping", "threshold must be positive, but is {}", threshold);
  }
}

void GradientClipping::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("GradientClipping");
  if (params.empty()) return;
  const std::array sums = sum_squares(params);
  // The factor comes in two parts, since their product may underflow.
  const Array unit = empty_like(sums[0]);
  const Array ratio = empty_like(sums[0]);
  const Program& factor = program_of([](Expr plain, Expr enlarged, Expr shrunk, Expr threshold) {
    const Expr is_huge = plain > kSafeTotal;
    const Expr is_tiny = plain < 1 / kSafeTotal;
    const Expr scale = where(is_huge, kDown, where(is_tiny, kUp, 1));
    const Expr norm = sqrt(where(is_huge, shrunk, where(is_tiny, enlarged, plain)));
    const Expr is_short = norm <= threshold * scale;
    return std::array{where(is_short, 1, scale), where(is_short, 1, threshold / norm)};
  });
  launch(primitive::Map{&factor}, {sums[0], sums[1], sums[2], threshold_}, {unit, ratio});

  const Program& scaled = program_of([](Expr g, Expr a, Expr b) { return (g * a) * b; });
  replace_gradients(
      params, [&](detail::MapBatch& batch, const Parameter& /*param*/, const Array& grad) {
        Array result = empty_like(grad);
        batch.add(scaled, {grad, unit.to(grad.device()), ratio.to(grad.device())}, {result});
        return result;
      });
}

}  // namespace catena
