// Indexing, and its adjoint: adding items to their places in an array of zeros.

#include "functions/manipulation/selecting.h"

#include <algorithm>
#include <vector>

#include "array/routines.h"
#include "autograd/record.h"
#include "autograd/used_rows.h"
#include "catena/array/creation.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

/// Saves positions like further inputs, so that a change to them is noticed.
void watch_positions(Node& node, const Selection& selection) {
  for (const Array& positions : selection.positions)
    node.save_input(1 + node.saved.size(), positions);
}

void check_positions(const Node& node, const Backward& pass) {
  for (std::size_t index = 0; index < node.saved.size(); ++index) pass.input_array(1 + index);
}

class PlaceNode final : public Node {
 public:
  PlaceNode(const char* name, std::vector<Selection> selections)
      : name_(name), selections_(std::move(selections)) {
    for (const Selection& selection : selections_) watch_positions(*this, selection);
  }
  std::string label() const override { return name_; }

  void backward(Backward& pass) override {
    check_positions(*this, pass);
    for (std::size_t input = 0; input < selections_.size(); ++input) {
      if (pass.needs(input)) pass.add(input, selected("get_item", pass.grad(), selections_[input]));
    }
  }

 private:
  const char* name_;
  std::vector<Selection> selections_;
};

/// Adds each of the items at its selection of `zeros`, which may be of a wider dtype.
Variable placed(const char* function, const Array& zeros, InputList items,
                std::vector<Selection> selections) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    selections[index].put(zeros, items[index]->array(), true);
  }
  Variable y = zeros.astype(items[0]->dtype());
  if (is_forward_checked()) check_forward(function, items, {&y, 1});
  if (is_recorded(items)) {
    connect(std::make_unique<PlaceNode>(function, std::move(selections)), items, {&y, 1});
  }
  return y;
}

class SelectNode final : public Node {
 public:
  SelectNode(const char* name, const Array& x, Selection selection)
      : name_(name), shape_(x.shape()), selection_(std::move(selection)) {
    watch_positions(*this, selection_);
  }
  std::string label() const override { return name_; }

  void backward(Backward& pass) override {
    check_positions(*this, pass);
    const Variable& gradient = pass.grad();
    // A scatter into a half type widens the whole array, which one lookup in a loop cannot afford.
    const bool widens = item_size(gradient.dtype()) < 4 && !selection_.positions.empty();
    if (!pass.creates_graph() && !widens) {
      UsedRows* used = UsedRows::current;
      if (used != nullptr && used->try_add(pass, shape_, selection_)) return;
      selection_.put(pass.make_accumulator(0, shape_, gradient.array()), gradient.array(), true);
      return;
    }
    // Nothing can be added in place, so the items wait until they are worth an array of zeros.
    const auto share = static_cast<double>(gradient.size()) /
                       static_cast<double>(std::max<std::int64_t>(shape_.elements(), 1));
    pass.defer(0, place_together, {pass.take_grad(), {}, this}, share);
  }

 private:
  static void place_together(std::span<const Term> terms, Variable& gradient) {
    std::vector<const Variable*> items;
    std::vector<Selection> selections;
    for (const Term& term : terms) {
      items.push_back(&term.first);
      selections.push_back(static_cast<const SelectNode*>(term.source)->selection_);
    }
    const Shape& shape = static_cast<const SelectNode*>(terms[0].source)->shape_;
    const Array target = zeros(shape, compute_dtype(items[0]->dtype()), items[0]->device());
    accumulate(gradient, placed("get_item_grad", target, items, std::move(selections)));
  }

  const char* name_;
  Shape shape_;
  Selection selection_;
};

Variable item_of(const Variable& x, std::span<const Index> indices) {
  const FunctionScope scope("get_item");
  return selected("get_item", x, select_items("get_item", x.shape(), indices));
}

}  // namespace

Variable selected(const char* function, const Variable& x, Selection selection) {
  Variable y = selection.take(x.array());
  const std::array input{&x};
  if (is_forward_checked()) check_forward(function, input, {&y, 1});
  if (is_recorded(input)) {
    connect(std::make_unique<SelectNode>(function, x.array(), std::move(selection)), input,
            {&y, 1});
  }
  return y;
}

Variable get_item(const Variable& x, const std::vector<Index>& indices) {
  return item_of(x, indices);
}

Variable Variable::operator[](const Index& index) const { return item_of(*this, {&index, 1}); }

Variable Variable::operator[](std::initializer_list<Index> indices) const {
  return item_of(*this, indices);
}

Variable take_along_axis(const Variable& x, const Array& indices, Axis axis) {
  constexpr const char* kName = "take_along_axis";
  const FunctionScope scope(kName);
  return selected(
      kName, x, select_along_axis(kName, x.shape(), indices, checked_axis(kName, axis, x.ndim())));
}

Variable scatter_along_axis(const Variable& x, const Array& indices, Axis axis,
                            std::int64_t length) {
  constexpr const char* kName = "scatter_along_axis";
  const FunctionScope scope(kName);
  const int along = checked_axis(kName, axis, x.ndim());
  if (length < 0) fail<ShapeError>(kName, "the length {} is negative", length);
  std::vector<Selection> selections;
  const Selection& selection =
      selections.emplace_back(select_along_axis(kName, x.shape(), indices, along));
  if (selection.items != x.shape()) {
    fail<ShapeError>(kName, "indices of shape {} do not fit {} along axis {}", indices.shape(),
                     x.shape(), along);
  }
  Shape shape = x.shape();
  shape[along] = length;
  Array target = allocate(shape, strides_like(shape, x.array().strides()), x.dtype(), x.device());
  target.fill(0);
  return placed(kName, target, std::array{&x}, std::move(selections));
}

}  // namespace catena
