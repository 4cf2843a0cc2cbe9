#include "catena/autograd/variable.h"

#include <ostream>

#include "array/internal.h"
#include "array/step_recording.h"
#include "autograd/node.h"
#include "core/references.h"

namespace catena {
namespace {

Variable new_leaf(Array array) {
  auto* cell = new Cell;
  cell->array = std::move(array);
  cell->order = this_thread.clock;
  return VariableAccess::adopt(cell);
}

/// The old gradient is returned, so that it is destroyed outside the lock.
Variable exchange_grad(Cell& cell, Variable grad) {
  const GradLock lock(cell);
  return std::exchange(cell.grad, std::move(grad));
}

void announce_gradient(Cell& cell, bool reads) {
  if (this_thread.step != nullptr) this_thread.step->use_gradient(cell, reads);
}

void require_no_pass(const char* function) {
  if (this_thread.in_backward) fail<GraphError>(function, "cannot cut a graph in a backward pass");
}

}  // namespace

GraphNode::GraphNode(Node* node) noexcept : node_(node) {
  if (node_ != nullptr) node_->references.fetch_add(1, std::memory_order_relaxed);
}

GraphNode::GraphNode(const GraphNode& other) noexcept : GraphNode(other.node_) {}

GraphNode::~GraphNode() {
  if (node_ != nullptr) release(node_);
}

std::string GraphNode::label() const {
  if (node_ == nullptr) fail<ValueError>("label", "a leaf or a constant has no creator");
  return node_->label();
}

std::vector<GraphNode> GraphNode::inputs() const {
  if (node_ == nullptr) fail<ValueError>("inputs", "a leaf or a constant has no creator");
  std::vector<GraphNode> creators;
  for (const Cell* input : node_->inputs) {
    creators.push_back(GraphNode(input != nullptr ? input->creator : nullptr));
  }
  return creators;
}

void Variable::retain_cell() const noexcept {
  (array_.defined() ? cell_->references : cell_->handles).fetch_add(1, std::memory_order_relaxed);
}

void Variable::release_cell() noexcept {
  if (!array_.defined()) {
    // A backward pass on another thread may be taking a handle to a leaf at this moment.
    if (cell_->creator != nullptr ? !drop_reference(cell_->handles) : --cell_->handles != 0) return;
    cell_->handles.store(0, std::memory_order_relaxed);
    cell_->array = {};
    if (cell_->grad.defined()) exchange_grad(*cell_, {});
  }
  release_edge(cell_);
}

Variable Variable::unset_leaf() { return new_leaf({}); }

Variable variable(Array array) {
  return is_floating(array.dtype()) ? new_leaf(std::move(array)) : Variable(std::move(array));
}

void Variable::set_array(Array array) {
  const Dtype dtype = array.dtype();
  if (cell_ == nullptr) {
    array_ = std::move(array);
    return;
  }
  if (cell_->creator != nullptr || array_.defined()) {
    fail<ValueError>("set_array", "only a leaf can be rebound, and this is part of a graph");
  }
  require_floating("set_array", dtype);
  const Array& old = cell_->array;
  desert("set_array", old);
  if (old.defined() &&
      (old.shape() != array.shape() || old.dtype() != dtype || old.device() != array.device())) {
    cleargrad();
    cell_->reshaped_at = ++leaf_reshapes;
  }
  cell_->array = std::move(array);
}

GraphNode Variable::creator() const {
  return GraphNode(cell_ != nullptr ? cell_->creator : nullptr);
}

bool Variable::is(const Variable& other) const {
  if (cell_ != nullptr || other.cell_ != nullptr) return cell_ == other.cell_;
  return ArrayAccess::body(array_) == ArrayAccess::body(other.array_);
}

Array Variable::grad() const {
  if (cell_ == nullptr) return {};
  announce_gradient(*cell_, true);
  const GradLock lock(*cell_);
  return cell_->grad.array();
}

Variable Variable::grad_var() const {
  if (cell_ == nullptr) return {};
  announce_gradient(*cell_, true);
  const GradLock lock(*cell_);
  return cell_->grad;
}

void Variable::set_grad(Variable grad) const {
  if (!grad.defined()) return cleargrad();
  if (cell_ == nullptr) fail<ValueError>("set_grad", "a constant has no gradient");
  require_same_shape("set_grad", shape(), grad.shape());
  require_same_dtype("set_grad", dtype(), grad.dtype());
  require_same_device("set_grad", device(), grad.device());
  announce_gradient(*cell_, false);
  // A variable that held itself would never be freed.
  exchange_grad(
      *cell_, grad.cell_ == cell_ ? VariableAccess::revive(grad.array(), cell_) : std::move(grad));
}

void Variable::cleargrad() const {
  if (cell_ == nullptr) return;
  announce_gradient(*cell_, false);
  exchange_grad(*cell_, {});
}

void Variable::unchain() const {
  require_no_pass("unchain");
  if (cell_ != nullptr && cell_->creator != nullptr)
    release(std::exchange(cell_->creator, nullptr));
}

void Variable::unchain_backward() const {
  require_no_pass("unchain_backward");
  std::vector<Node*> cut;
  const auto cut_off = [&](Cell* cell) {
    if (cell == nullptr || cell->creator == nullptr) return;
    cut.push_back(cell->creator);
    cell->creator = nullptr;
  };
  cut_off(cell_);
  while (!cut.empty()) {
    Node* node = cut.back();
    cut.pop_back();
    for (Cell* input : node->inputs) cut_off(input);
    release(node);
  }
}

std::string to_string(const Variable& x) {
  // "variable" is three letters longer than "array", and the rows stay aligned.
  std::string text = "variable";
  for (const char letter : to_string(x.array()).substr(std::string_view("array").size())) {
    if (text.back() == '\n' && letter != '\n') text += "   ";
    text += letter;
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Variable& x) { return out << to_string(x); }

}  // namespace catena
