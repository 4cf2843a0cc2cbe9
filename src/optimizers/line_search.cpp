#include "optimizers/line_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace catena {
namespace {

constexpr double kWolfeDecrease = 1e-4;
constexpr double kWolfeCurvature = 0.9;

/// Where in [low, high] the cubic through both points is least, or else the middle.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double low, double high) {
  const double mixed = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step);
  const double root = std::copysign(std::sqrt(mixed * mixed - a.slope * b.slope), b.step - a.step);
  const double step =
      b.step - (b.step - a.step) * (b.slope + root - mixed) / (b.slope - a.slope + 2 * root);
  return std::isnan(step) ? (low + high) / 2 : std::clamp(step, low, high);
}

class WolfeSearch {
 public:
  WolfeSearch(const std::function<LinePoint(double)>& evaluate, const LinePoint& origin,
              LineSearchLimits limits)
      : evaluate_(evaluate), origin_(origin), limits_(limits) {}

  /// Lengthens the step until it is good, or a good one must lie before it.
  LinePoint widen(double first_step) {
    LinePoint previous = origin_;
    LinePoint point = evaluate_(first_step);
    while (true) {
      if (!is_low_enough(point) || point.loss >= previous.loss) return narrow(previous, point);
      if (is_flat_enough(point)) return point;
      if (point.slope >= 0) return narrow(point, previous);
      if (limits_.trials-- <= 0) return point;
      const double least = point.step + (point.step - previous.step) / 100;
      LinePoint next = evaluate_(cubic_minimum(previous, point, least, 10 * point.step));
      previous = std::exchange(point, std::move(next));
    }
  }

 private:
  bool is_low_enough(const LinePoint& point) const {
    return std::isfinite(point.loss) && std::isfinite(point.slope) &&
           point.loss <= origin_.loss + kWolfeDecrease * point.step * origin_.slope;
  }

  bool is_flat_enough(const LinePoint& point) const {
    return std::abs(point.slope) <= -kWolfeCurvature * origin_.slope;
  }

  /// A good step lies between the two, and `best` is the lowest point that is low enough.
  LinePoint narrow(LinePoint best, LinePoint other) {
    bool was_near_end = false;
    while (limits_.trials-- > 0 && std::abs(other.step - best.step) >= limits_.resolution) {
      const double low = std::min(best.step, other.step);
      const double high = std::max(best.step, other.step);
      const double margin = (high - low) / 10;
      double step = cubic_minimum(best, other, low, high);
      // Trials that keep to one end would hardly shrink the range.
      const double inside = std::clamp(step, low + margin, high - margin);
      const bool must_move = inside != step && (was_near_end || step == low || step == high);
      was_near_end = inside != step && !must_move;
      if (must_move) step = inside;

      LinePoint point = evaluate_(step);
      if (!is_low_enough(point) || point.loss >= best.loss) {
        other = std::move(point);
        continue;
      }
      if (is_flat_enough(point)) return point;
      if (point.slope * (other.step - best.step) >= 0) other = best;
      best = std::move(point);
    }
    return best;
  }

  const std::function<LinePoint(double)>& evaluate_;
  const LinePoint& origin_;
  LineSearchLimits limits_;
};

}  // namespace

LinePoint strong_wolfe_search(const std::function<LinePoint(double step)>& evaluate,
                              const LinePoint& origin, double first_step, LineSearchLimits limits) {
  return WolfeSearch(evaluate, origin, limits).widen(first_step);
}

}  // namespace catena
