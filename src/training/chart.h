#pragma once

#include <string>
#include <string_view>
#include <vector>

// Line charts as HTML with inline SVG, for a page that has `kChartStyle`.
namespace catena::chart {

struct Point {
  double x;
  double y;
};

struct Series {
  std::string label;
  /// Counts through a palette.
  std::size_t colour = 0;
  bool is_dashed = false;
  /// In the order of x. Those that are not finite are marked at the top.
  std::vector<Point> points = {};
};

extern const std::string_view kChartStyle;

/// Text that stays text in an element or an attribute.
std::string escaped(std::string_view text);

/// The chart, and below it a legend with the last, lowest and highest value of each series.
std::string figure(const std::string& title, const std::string& x_label,
                   const std::vector<Series>& all);

}  // namespace catena::chart
