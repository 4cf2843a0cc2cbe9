#include "catena/optimizers/hooks.h"

#include <algorithm>

#include "catena/array/random.h"
#include "optimizers/gradients.h"
#include "optimizers/require.h"
#include "optimizers/totals.h"

namespace catena {
namespace {

// Squares are taken in float64, where those of narrower types always fit. Those of float64 values
// may not, so they are also summed at a larger and at a smaller scale, and the total picks one.
constexpr double kUp = 0x1p600;
constexpr double kDown = 0x1p-600;
constexpr double kSafeTotal = 0x1p900;

/// Plain, enlarged and shrunk.
std::array<Array, 3> sum_squares(std::span<const Array> arrays, Device device) {
  const bool rescale = std::ranges::count(arrays, float64, &Array::dtype) != 0;
  const Program& once = program_of([](Expr g) { return g * g; });
  const Program& thrice = program_of([](Expr g) {
    return std::array{g * g, square(g * kUp), square(g * kDown)};
  });
  std::array<Array, 3> sums;
  for (Array& sum : sums) sum = zeros({}, float64, device);
  for (const Array& array : arrays) {
    add_to_totals(rescale ? thrice : once, array, std::span(sums).first(rescale ? 3 : 1));
  }
  return sums;
}

/// The L2 norm times `scale`, from those three sums.
struct ScaledNorm {
  ScaledNorm(Expr plain, Expr enlarged, Expr shrunk)
      : scale(where(plain > kSafeTotal, kDown, where(plain < 1 / kSafeTotal, kUp, 1))),
        norm(sqrt(where(scale < 1, shrunk, where(scale > 1, enlarged, plain)))) {}

  Expr scale;
  Expr norm;
};

/// Replaces each gradient by the program's result for the parameter, the gradient and a number.
void add_penalty(const Program& program, std::span<const Parameter> params, double rate) {
  replace_gradients(params,
                    [&](detail::MapBatch& batch, const Parameter& param, const Array& grad) {
                      Array result = empty_like(param.array());
                      batch.add(program, {param.array(), grad, rate}, {result});
                      return result;
                    });
}

}  // namespace

WeightDecay::WeightDecay(double rate) : rate_(rate) {
  RequireSetting{"WeightDecay"}.finite("rate", rate);
}

void WeightDecay::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("WeightDecay");
  add_penalty(program_of([](Expr p, Expr g, Expr rate) { return rate * p + g; }), params, rate_);
}

Lasso::Lasso(double rate) : rate_(rate) { RequireSetting{"Lasso"}.finite("rate", rate); }

void Lasso::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("Lasso");
  // What is neither side of 0 is 0 or NaN, and is its own sign.
  const Program& pulled = program_of(
      [](Expr p, Expr g, Expr rate) { return rate * where(p > 0, 1, where(p < 0, -1, p)) + g; });
  add_penalty(pulled, params, rate_);
}

GradientClipping::GradientClipping(double threshold) : threshold_(threshold) {
  RequireSetting{"GradientClipping"}.that(threshold > 0, "threshold", "positive", threshold);
}

void GradientClipping::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("GradientClipping");
  if (params.empty()) return;
  SmallVector<Array, 32> grads;
  for (const Parameter& param : params) {
    if (Array grad = param.grad(); grad.defined()) grads.emplace_back(std::move(grad));
  }
  const std::array sums = sum_squares(grads, params[0].device());
  grads.clear();
  // The factor comes in two parts, since their product may underflow.
  const Array unit = empty_like(sums[0]);
  const Array ratio = empty_like(sums[0]);
  const Program& factor = program_of([](Expr plain, Expr enlarged, Expr shrunk, Expr threshold) {
    const auto [scale, norm] = ScaledNorm(plain, enlarged, shrunk);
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

GradientHardClipping::GradientHardClipping(double lower_bound, double upper_bound)
    : lower_bound_(lower_bound), upper_bound_(upper_bound) {
  if (!(lower_bound <= upper_bound)) {
    fail<ValueError>("GradientHardClipping", "[{}, {}] is not a range", lower_bound, upper_bound);
  }
}

void GradientHardClipping::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("GradientHardClipping");
  const Program& clipped =
      program_of([](Expr g, Expr lower, Expr upper) { return minimum(maximum(g, lower), upper); });
  replace_gradients(params,
                    [&](detail::MapBatch& batch, const Parameter& /*param*/, const Array& grad) {
                      Array result = empty_like(grad);
                      batch.add(clipped, {grad, lower_bound_, upper_bound_}, {result});
                      return result;
                    });
}

GradientLARS::GradientLARS(const GradientLARSOptions& options) : options_(options) {
  const RequireSetting require{"GradientLARS"};
  require.finite("threshold", options.threshold);
  require.not_negative("weight_decay", options.weight_decay);
  require.not_negative("eps", options.eps);
}

void GradientLARS::operator()(std::span<const Parameter> params) const {
  const OriginScope origin("GradientLARS");
  // The rate may be out of the dtype's range, so its root is applied twice.
  const Program& root_of_rate = program_of([](Expr p0, Expr p1, Expr p2, Expr g0, Expr g1, Expr g2,
                                              Expr threshold, Expr decay, Expr eps) {
    const ScaledNorm p(p0, p1, p2);
    const ScaledNorm g(g0, g1, g2);
    const Expr length = p.norm / p.scale;
    const Expr divisor = eps + g.norm / g.scale + decay * length;
    return where((length > threshold) * (divisor != 0), sqrt(length) / sqrt(divisor), 1);
  });
  const Program& scaled = program_of(
      [](Expr p, Expr g, Expr decay, Expr root) { return ((decay * p + g) * root) * root; });
  replace_gradients(
      params, [&](detail::MapBatch& batch, const Parameter& param, const Array& grad) {
        const auto [p0, p1, p2] = sum_squares({&param.array(), 1}, grad.device());
        const auto [g0, g1, g2] = sum_squares({&grad, 1}, grad.device());
        const auto [threshold, decay, eps] = options_;
        const Array root =
            map("GradientLARS", root_of_rate, {p0, p1, p2, g0, g1, g2, threshold, decay, eps},
                compute_dtype(grad.dtype()));
        Array result = empty_like(param.array());
        batch.add(scaled, {param.array(), grad, decay, root}, {result});
        return result;
      });
}

GradientNoise::GradientNoise(double eta, const GradientNoiseOptions& options)
    : eta_(eta), options_(options) {
  RequireSetting{"GradientNoise"}.not_negative("eta", eta);
  RequireSetting{"GradientNoise"}.finite("gamma", options.gamma);
}

void GradientNoise::operator()(std::span<const Parameter> params, const Array& t) const {
  const OriginScope origin("GradientNoise");
  const Program& spread = program_of(
      [](Expr count, Expr eta, Expr gamma) { return sqrt(eta / pow(count + 1, gamma)); });
  const Array deviation = map("GradientNoise", spread, {t, eta_, options_.gamma}, float32);
  const Program& noisy = program_of([](Expr g, Expr noise, Expr by) { return by * noise + g; });
  replace_gradients(
      params, [&](detail::MapBatch& batch, const Parameter& /*param*/, const Array& grad) {
        const Array noise = normal(grad.shape(), 0, 1, compute_dtype(grad.dtype()), grad.device());
        Array result = empty_like(grad);
        batch.add(noisy, {grad, noise, deviation.to(grad.device())}, {result});
        return result;
      });
}

}  // namespace catena
