#include "autograd/backward.h"

#include "array/routines.h"
#include "autograd/basic_functions.h"
#include "autograd/pass.h"
#include "autograd/pass_manners.h"
#include "catena/array/creation.h"

namespace catena {

constinit thread_local PassManners pass_manners;

void report_changed_value(const Node& node, const char* role, int index, const Shape& shape) {
  const std::string message = fmt::format(
      "{}: {} {}, of shape {}, was changed in place (by an optimizer, a load or an assignment) "
      "after the forward pass saved it for the gradient",
      node.label(), role, index, to_string(shape));
  if (pass_manners.on_changed_value == nullptr) throw GraphError(message);
  pass_manners.on_changed_value(message);
}

const Array* writable(const Variable& gradient) {
  const bool is_free =
      !gradient.requires_grad() && gradient.defined() && is_exclusive(gradient.array());
  return is_free ? &gradient.array() : nullptr;
}

void accumulate(Variable& total, Variable gradient) {
  if (!total.defined()) {
    total = std::move(gradient);
  } else if (writable(total) != nullptr && !gradient.requires_grad()) {
    add_into(total.array(), gradient.array());
  } else if (writable(gradient) != nullptr && !total.requires_grad()) {
    add_into(gradient.array(), total.array());
    total = std::move(gradient);
  } else {
    total = sum_of(total, gradient);
  }
}

const Array& Backward::saved(int source) const {
  const char* role = source < 0 ? "output" : "input";
  const int index = source < 0 ? ~source : source;
  for (const Node::Saved& value : node_.saved) {
    if (value.source != source) continue;
    if (!value.array.defined()) {
      fail<GraphError>(node_.label(),
                       "{} {} was released by an earlier backward pass (minimize or "
                       "release_graph); cut a graph that goes on with unchain_backward",
                       role, index);
    }
    if (version_of(value.array) != value.version) {
      report_changed_value(node_, role, index, value.array.shape());
    }
    return value.array;
  }
  fail<GraphError>(node_.label(), "{} {} was not retained in the forward pass", role, index);
}

Variable Backward::input(std::size_t index) const {
  const Array& array = input_array(index);
  Cell* cell = creates_graph_ ? node_.inputs[index] : nullptr;
  return cell != nullptr ? VariableAccess::revive(array, cell) : Variable(array);
}

Variable Backward::output(std::size_t index) const {
  const Array& array = output_array(index);
  if (!creates_graph_ || !is_floating(array.dtype())) return array;
  Cell* cell = new_output_cell(array, node_, index);
  node_.references.fetch_add(1, std::memory_order_relaxed);
  return VariableAccess::adopt(cell);
}

void Backward::add(std::size_t input, Variable gradient) {
  accumulate(pass_.gradients_[targets_[input]], std::move(gradient));
}

void Backward::add_summed(std::size_t input, Variable gradient, const Shape& shape) {
  if (gradient.shape() == shape) return add(input, std::move(gradient));
  if (const Array* total = accumulator(input)) return add_into(*total, gradient.array());
  add(input, summed_to(gradient, shape));
}

const Array* Backward::accumulator(std::size_t input) {
  return creates_graph_ ? nullptr : writable(pass_.gradients_[targets_[input]]);
}

const Array& Backward::make_accumulator(std::size_t input, const Shape& shape, const Array& like) {
  Variable& total = pass_.gradients_[targets_[input]];
  if (writable(total) == nullptr) {
    total = total.defined() ? copy_of(total) : zeros(shape, like.dtype(), like.device());
  }
  return total.array();
}

void Backward::defer(std::size_t input, CombineTerms combine, Term term, double weight) {
  pass_.defer(targets_[input], combine, std::move(term), weight);
}

}  // namespace catena
