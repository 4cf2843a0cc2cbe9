#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "catena/array/index.h"
#include "core/function_scope.h"

namespace catena {
namespace {

constexpr std::int64_t kMostShown = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;
constexpr std::size_t kLineWidth = 88;
constexpr std::string_view kOpening = "array(";

std::string element_text(const Array& element) {
  const Dtype dtype = element.dtype();
  if (dtype == bool_) return element.item<bool>() ? "true" : "false";
  if (!is_floating(dtype)) return std::to_string(element.item<std::int64_t>());
  const double value = element.item();
  if (std::isnan(value)) return "nan";
  const int digits = dtype == float64 ? 8 : dtype == float32 ? 6 : 4;
  const std::string text = fmt::format("{:.{}g}", value, digits);
  return text.find_first_of(".en") == std::string::npos ? text + "." : text;
}

/// Writes nested lists. A first run finds the width of the widest element, and a second pads to it.
class Printer {
 public:
  explicit Printer(const Array& array)
      : shortens_(array.size() > kMostShown), array_(shortens_ ? array : array.to(Device())) {}

  std::string text() {
    for (int run = 0; run < 2; ++run) {
      text_ = kOpening;
      write(array_);
    }
    return text_;
  }

  bool shortens() const { return shortens_; }

 private:
  void write(const Array& part) {  // NOLINT(misc-no-recursion): at most kMaxDims deep
    if (part.ndim() == 0) {
      const std::string element = element_text(part);
      width_ = std::max(width_, element.size());
      text_.append(width_ - element.size(), ' ').append(element);
      return;
    }
    const std::int64_t length = part.shape()[0];
    text_ += '[';
    for (std::int64_t index = 0; index < length; ++index) {
      if (index != 0) separate(part.ndim());
      if (shortens_ && index == kShownAtEachEnd && length > 2 * kShownAtEachEnd) {
        text_ += "...";
        index = length - kShownAtEachEnd - 1;
      } else {
        write(part[index]);
      }
    }
    text_ += ']';
  }

  void separate(int ndim) {
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    const int line_breaks = ndim > 1 ? ndim - 1 : column + width_ + 3 > kLineWidth ? 1 : 0;
    text_.append(",").append(line_breaks, '\n');
    text_.append(line_breaks == 0 ? 1 : kOpening.size() + 1 + array_.ndim() - ndim, ' ');
  }

  bool shortens_;
  Array array_;
  std::size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string to_string(const Array& array) {
  const FunctionScope scope("to_string");
  if (!array.defined()) return "array(undefined)";
  Printer printer(array);
  std::string text = array.size() == 0 ? "array([]" : printer.text();
  if (array.size() == 0 || printer.shortens()) text += ", shape=" + to_string(array.shape());
  text += ", dtype=" + to_string(array.dtype());
  return text + (array.device().is_cpu() ? "" : ", device=" + to_string(array.device())) + ")";
}

std::ostream& operator<<(std::ostream& out, const Array& array) { return out << to_string(array); }

}  // namespace catena
