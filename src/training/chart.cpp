#include "training/chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "training/console.h"
#include "training/number_text.h"

namespace catena::chart {
namespace {

constexpr double kPlotLeft = 58;
constexpr double kPlotRight = 540;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 262;
constexpr std::size_t kMostPointsWithDots = 60;
/// A longer series keeps the lowest and the highest point of each of this many stretches.
constexpr std::size_t kStretches = 500;
/// Positive values that span more than this get a logarithmic axis.
constexpr double kLinearSpan = 100;
/// Beyond this the arithmetic of an axis could overflow.
constexpr double kLargestPlotted = 1e300;
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
constexpr std::array kPalette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#7f7f7f", "#8c564b"};

bool is_plotted(double value) { return std::abs(value) <= kLargestPlotted; }

class Axis {
 public:
  Axis(const std::vector<Series>& all, double Point::*coordinate, double from, double to)
      : from_(from), to_(to) {
    for (const Series& series : all) {
      for (const Point& point : series.points) {
        if (!is_plotted(point.*coordinate)) continue;
        low_ = std::min(low_, point.*coordinate);
        high_ = std::max(high_, point.*coordinate);
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    is_logarithmic_ = coordinate == &Point::y && low_ > 0 && high_ > kLinearSpan * low_;
    low_ = scaled(low_);
    high_ = scaled(high_);
    const double size = std::max(std::abs(low_), std::abs(high_));
    const bool is_flat = high_ - low_ <= std::max(size * 1e-9, 1e-300);
    const double margin = is_flat ? (size > 1e-300 ? size * 0.1 : 1) : (high_ - low_) * 0.04;
    low_ -= margin;
    high_ += margin;
  }

  double position(double value) const {
    return from_ + (scaled(value) - low_) / (high_ - low_) * (to_ - from_);
  }

  /// Round values, some five of them.
  std::vector<double> ticks() const {
    const double rough = (high_ - low_) / 6;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    if (is_logarithmic_) step = std::max(step, 1.0);
    std::vector<double> values;
    for (auto count = std::llround(std::ceil(low_ / step)); count * step <= high_; ++count) {
      values.push_back(is_logarithmic_ ? std::pow(10, count * step) : count * step);
    }
    return values;
  }

 private:
  double scaled(double value) const { return is_logarithmic_ ? std::log10(value) : value; }

  double from_;
  double to_;
  double low_ = INFINITY;
  double high_ = -INFINITY;
  bool is_logarithmic_ = false;
};

/// Spikes survive, and so does a value that is not a number.
std::vector<Point> thinned(const std::vector<Point>& points) {
  if (points.size() <= 2 * kStretches) return points;
  std::vector<Point> kept{points.front()};
  const auto height = [](const Point& point) { return std::isnan(point.y) ? INFINITY : point.y; };
  for (std::size_t index = 0; index < kStretches; ++index) {
    const std::span stretch(points.data() + points.size() * index / kStretches,
                            points.data() + points.size() * (index + 1) / kStretches);
    const auto [lowest, highest] = std::ranges::minmax_element(stretch, {}, height);
    kept.push_back(*std::min(lowest, highest));
    kept.push_back(*std::max(lowest, highest));
  }
  kept.push_back(points.back());
  return kept;
}

std::string grid_of(const Axis& x, const Axis& y, const std::string& x_label) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4:.9g}</text>)",
        x.position(tick), kPlotTop, kPlotBottom, kPlotBottom + 16, tick);
  }
  for (const double tick : y.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text class="y" x="{3}" y="{0:.1f}">{4:g}</text>)",
        y.position(tick), kPlotLeft, kPlotRight, kPlotLeft - 6, tick);
  }
  return svg + fmt::format(R"(<text x="{}" y="{}">{}</text>)", (kPlotLeft + kPlotRight) / 2,
                           kPlotBottom + 33, escaped(x_label));
}

std::string pen_of(const Series& series) {
  return fmt::format(R"(color="{}"{})", kPalette[series.colour % kPalette.size()],
                     series.is_dashed ? R"( stroke-dasharray="6 4")" : "");
}

std::string curve_of(const Series& series, const Axis& x, const Axis& y) {
  std::string line;
  std::string marks;
  char command = 'M';
  for (const Point& point : thinned(series.points)) {
    if (!is_plotted(point.x)) continue;
    const double across = x.position(point.x);
    const std::string hint = fmt::format("<title>{} at {:g}</title>", value_text(point.y), point.x);
    if (!is_plotted(point.y)) {
      marks += fmt::format(R"(<text class="gap" x="{:.1f}" y="{}">&#215;{}</text>)", across,
                           kPlotTop + 5, hint);
      command = 'M';
      continue;
    }
    const double up = y.position(point.y);
    line += fmt::format("{}{:.1f} {:.1f}", std::exchange(command, 'L'), across, up);
    if (series.points.size() <= kMostPointsWithDots) {
      marks +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.8">{}</circle>)", across, up, hint);
    }
  }
  return fmt::format(R"(<g {}><path class="curve" d="{}"/>{}</g>)", pen_of(series), line, marks) +
         '\n';
}

std::string legend_row(const Series& series) {
  double lowest = NAN;
  double highest = NAN;
  for (const Point& point : series.points) {
    lowest = std::fmin(lowest, point.y);
    highest = std::fmax(highest, point.y);
  }
  return fmt::format(
      R"(<tr><td><svg class="key" viewBox="0 0 26 8" {}><path class="curve" d="M0 4H26"/></svg>)"
      "{}<td>{}<td>{}<td>{}\n",
      pen_of(series), escaped(series.label), value_text(series.points.back().y), value_text(lowest),
      value_text(highest));
}

}  // namespace

const std::string_view kChartStyle = R"(
figure { margin: 0; padding: 12px 16px; border: 1px solid #8884; border-radius: 8px; }
figcaption { font-weight: 600; overflow-wrap: anywhere; }
figure table { width: 100%; }
svg text { font-size: 12px; fill: currentColor; text-anchor: middle; opacity: .75; }
svg .y { text-anchor: end; dominant-baseline: middle; }
svg .gap { font-size: 16px; opacity: 1; }
.grid { stroke: #8883; }
.curve { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; }
circle { fill: currentColor; }
.key { width: 26px; height: 8px; margin-right: 8px; }
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : console::printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string figure(const std::string& title, const std::string& x_label,
                   const std::vector<Series>& all) {
  const Axis x(all, &Point::x, kPlotLeft, kPlotRight);
  const Axis y(all, &Point::y, kPlotBottom, kPlotTop);
  std::string curves;
  std::string legend;
  for (const Series& series : all) {
    curves += curve_of(series, x, y);
    legend += legend_row(series);
  }
  return fmt::format(
      "<figure><figcaption>{0}</figcaption>\n"
      R"(<svg viewBox="0 0 560 302" role="img" aria-label="{0}">)"
      "\n{1}\n{2}</svg>\n<table><tr><th><th>last<th>lowest<th>highest\n{3}</table></figure>\n",
      escaped(title), grid_of(x, y, x_label), curves, legend);
}

}  // namespace catena::chart
