// einsum and tensordot, as transposes and matrix products.

#include "catena/functions/contraction.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"

namespace catena {
namespace {

/// The labels of the axes that `...` stands for, aligned at the end.
constexpr std::string_view kEllipsisLabels = "01234567";
static_assert(kEllipsisLabels.size() == kMaxDims);

bool has_label(std::string_view labels, char label) {
  return labels.find(label) != std::string::npos;
}

/// Those of `labels` that are, or are not, among the others.
std::string labels_among(std::string labels, std::string_view others, bool are_among = true) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != are_among; });
  return labels;
}

/// An operand with a label for each axis.
struct LabeledOperand {
  Shape shape_of(std::string_view some) const {
    Shape shape;
    for (const char label : some)
      shape.push_back(value.shape()[static_cast<int>(labels.find(label))]);
    return shape;
  }

  /// With the axes in this order, and then at this shape.
  Variable arranged(std::string_view order, const Shape& shape) const {
    if (order == labels) return reshape(value, shape);
    std::vector<int> axes;
    for (const char label : order) axes.push_back(static_cast<int>(labels.find(label)));
    return reshape(transpose(value, Axes(axes)), shape);
  }

  void take_diagonals() {
    for (std::size_t first = 0; first < labels.size();) {
      const std::size_t second = labels.find(labels[first], first + 1);
      if (second == std::string::npos) {
        ++first;
        continue;
      }
      if (value.shape()[static_cast<int>(first)] != value.shape()[static_cast<int>(second)]) {
        fail<ShapeError>("einsum", "the axes '{}' of {} differ", labels[first], value.shape());
      }
      value = diagonal(value, 0, first, second);
      labels.push_back(labels[first]);
      labels.erase(second, 1).erase(first, 1);
    }
  }

  /// Afterwards nothing needs to broadcast.
  void drop_unit_axes() {
    std::string kept = labels;
    std::erase_if(kept, [&](char label) { return shape_of({&label, 1})[0] == 1; });
    *this = {reshape(value, shape_of(kept)), kept};
  }

  void sum_all_but(std::string_view needed) {
    std::vector<int> axes;
    for (int axis = 0; axis < value.ndim(); ++axis) {
      if (!has_label(needed, labels[axis])) axes.push_back(axis);
    }
    if (axes.empty()) return;
    *this = {sum(cast(value, compute_dtype(value.dtype())), Axes(axes)),
             labels_among(labels, needed)};
  }

  Variable value;
  std::string labels;
};

/// Sums over the labels that both have, except those that are still needed.
LabeledOperand contracted_pair(const LabeledOperand& a, const LabeledOperand& b,
                               std::string_view needed) {
  const std::string shared = labels_among(a.labels, b.labels);
  const std::string batch = labels_among(shared, needed);
  const std::string inner = labels_among(shared, needed, false);
  const std::string left = labels_among(a.labels, shared, false);
  const std::string right = labels_among(b.labels, shared, false);
  const auto matrices = [&](const LabeledOperand& x, const std::string& rows,
                            const std::string& columns) {
    Shape shape{x.shape_of(rows).elements(), x.shape_of(columns).elements()};
    if (!batch.empty()) shape.insert(0, x.shape_of(batch).elements());
    const Variable result = x.arranged(batch + rows + columns, shape);
    return a.value.dtype() == b.value.dtype() ? result : cast(result, float32);
  };
  const Variable first = matrices(a, left, inner);
  const Variable second = matrices(b, inner, right);
  Shape shape = a.shape_of(batch + left);
  for (const std::int64_t length : b.shape_of(right)) shape.push_back(length);
  return {reshape(inner.empty() ? first * second : matmul(first, second), shape),
          batch + left + right};
}

class Einsum {
 public:
  Einsum(std::string_view subscripts, const Variables& operands) : subscripts_(subscripts) {
    std::string text(subscripts);
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    std::string_view inputs = std::string_view(text).substr(0, arrow);
    if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
      fail<ValueError>("einsum", "'{}' is not for {} operands", subscripts, operands.size());
    }
    lengths_.fill(1);
    for (const Variable& x : operands) {
      add_operand(x, inputs.substr(0, inputs.find(',')));
      inputs.remove_prefix(inputs.find(',') + 1);
    }
    output_ = arrow == std::string::npos ? implied_output() : given_output(text.substr(arrow + 2));
  }

  /// Half types give float32 after more than one step, so that no partial result overflows.
  Variable evaluate() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      Variable& value = operands_[i].value;
      if (operands_.size() > 2) value = cast(value, compute_dtype(value.dtype()));
      operands_[i].sum_all_but(needed_beyond(i, i));
    }
    while (operands_.size() > 1) {
      const auto [i, j] = cheapest_pair();
      operands_[i] = contracted_pair(operands_[i], operands_[j], needed_beyond(i, j));
      operands_.erase(operands_.begin() + static_cast<std::ptrdiff_t>(j));
    }
    Shape shape;
    for (const char label : output_) shape.push_back(length_of(label));
    return operands_[0].arranged(labels_among(output_, operands_[0].labels), shape);
  }

 private:
  std::int64_t& length_of(char label) { return lengths_[static_cast<unsigned char>(label)]; }

  /// A term's labels, where its `...` stands for so many axes.
  std::string labels_of(std::string_view term, std::int64_t unnamed) const {
    const std::size_t dots = term.find("...");
    std::string labels(term);
    if (dots != std::string::npos) labels.erase(dots, 3);
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    if (!std::ranges::all_of(labels, is_letter)) {
      fail<ValueError>("einsum", "cannot read '{}' in '{}'", term, subscripts_);
    }
    if (dots != std::string::npos && unnamed > 0)
      labels.insert(dots, kEllipsisLabels.substr(kMaxDims - unnamed));
    return labels;
  }

  void add_operand(const Variable& x, std::string_view term) {
    LabeledOperand& operand = operands_.emplace_back(
        LabeledOperand{x, labels_of(term, x.ndim() - std::ssize(labels_of(term, 0)))});
    if (std::ssize(operand.labels) != x.ndim()) {
      fail<ShapeError>("einsum", "'{}' does not fit the shape {}", term, x.shape());
    }
    all_labels_ += operand.labels;
    operand.take_diagonals();
    operand.drop_unit_axes();
    for (int axis = 0; const char label : operand.labels) {
      const std::int64_t length = operand.value.shape()[axis++];
      if (length_of(label) != 1 && length_of(label) != length) {
        fail<ShapeError>("einsum", "in '{}', '{}' has the lengths {} and {}", subscripts_,
                         has_label(kEllipsisLabels, label) ? "..." : std::string{label},
                         length_of(label), length);
      }
      length_of(label) = length;
    }
  }

  std::string unnamed_labels() const {
    return labels_among(std::string(kEllipsisLabels), all_labels_);
  }

  std::string implied_output() const {
    std::string letters = labels_among(all_labels_, kEllipsisLabels, false);
    std::erase_if(letters, [&](char label) { return std::ranges::count(all_labels_, label) > 1; });
    std::ranges::sort(letters);
    return unnamed_labels() + letters;
  }

  std::string given_output(std::string_view term) const {
    std::string labels = labels_of(term, std::ssize(unnamed_labels()));
    if (labels_among(labels, kEllipsisLabels) != unnamed_labels()) {
      fail<ValueError>("einsum", "the result of '{}' needs '...'", subscripts_);
    }
    for (const char label : labels) {
      if (has_label(all_labels_, label) && std::ranges::count(labels, label) == 1) continue;
      fail<ValueError>("einsum", "the result of '{}' repeats or invents '{}'", subscripts_, label);
    }
    return labels;
  }

  /// The labels of the result, and of all operands but these.
  std::string needed_beyond(std::size_t i, std::size_t j) const {
    std::string needed = output_;
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (other != i && other != j) needed += operands_[other].labels;
    }
    return needed;
  }

  /// The pair whose product saves the most elements.
  std::array<std::size_t, 2> cheapest_pair() {
    std::array<std::size_t, 2> best{0, 1};
    double least = 0x1p1000;
    for (std::size_t j = 1; j < operands_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const LabeledOperand& a = operands_[i];
        const LabeledOperand& b = operands_[j];
        const std::string both = a.labels + labels_among(b.labels, a.labels, false);
        double growth = 1;
        for (const char label : labels_among(both, needed_beyond(i, j))) {
          growth *= static_cast<double>(length_of(label));
        }
        growth -= static_cast<double>(a.value.size() + b.value.size());
        if (growth < least) best = {i, j};
        least = std::min(least, growth);
      }
    }
    return best;
  }

  std::string_view subscripts_;
  std::vector<LabeledOperand> operands_;
  std::string all_labels_;
  std::string output_;
  std::array<std::int64_t, 128> lengths_{};
};

void require_like_factors(const char* function, const Variable& a, const Variable& b) {
  require_floating(function, a.dtype());
  require_mixable(function, a.dtype(), b.dtype());
  require_same_device(function, a.device(), b.device());
}

}  // namespace

Variable einsum(std::string_view subscripts, const Variables& operands) {
  const Composite name("einsum");
  for (const Variable& x : operands) require_like_factors("einsum", operands[0], x);
  const Variable y = Einsum(subscripts, operands).evaluate();
  return is_mixed_precision() && raised(operands[0].dtype()) == float32
             ? y
             : cast(y, operands[0].dtype());
}

Variable tensordot(const Variable& a, const Variable& b, int axes) {
  if (axes < 0 || axes > std::min(a.ndim(), b.ndim())) {
    fail<AxisError>("tensordot", "cannot sum over {} axes of {} and {}", axes, a.shape(),
                    b.shape());
  }
  std::vector<int> last;
  std::vector<int> first;
  for (int axis = 0; axis < axes; ++axis) {
    last.push_back(axis - axes);
    first.push_back(axis);
  }
  return tensordot(a, b, Axes(last), Axes(first));
}

Variable tensordot(const Variable& a, const Variable& b, const Axes& a_axes, const Axes& b_axes) {
  constexpr const char* kName = "tensordot";
  const Composite name(kName);
  require_like_factors(kName, a, b);
  checked_axes(kName, a_axes, a.ndim());
  checked_axes(kName, b_axes, b.ndim());
  const auto refuse = [&] {
    fail<ShapeError>(kName, "cannot pair the axes {} of {} with {} of {}", a_axes.list(), a.shape(),
                     b_axes.list(), b.shape());
  };
  if (a_axes.list().ndim() != b_axes.list().ndim()) refuse();
  const LabeledOperand left{a, std::string("abcdefgh", a.ndim())};
  LabeledOperand right{b, std::string("ABCDEFGH", b.ndim())};
  for (int pair = 0; pair < a_axes.list().ndim(); ++pair) {
    const int from = checked_axis(kName, a_axes.list()[pair], a.ndim());
    const int to = checked_axis(kName, b_axes.list()[pair], b.ndim());
    if (a.shape()[from] != b.shape()[to]) refuse();
    right.labels[to] = left.labels[from];
  }
  return contracted_pair(left, right, "").value;
}

}  // namespace catena
