#pragma once

#include <initializer_list>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "catena/array/array.h"

namespace catena {

namespace detail {
struct Cell;
class Node;
}  // namespace detail

/// A handle to the record of one function call in a graph.
class GraphNode {
 public:
  /// No node: what a leaf or a constant has for a creator.
  GraphNode() = default;
  GraphNode(const GraphNode& other) noexcept;
  GraphNode(GraphNode&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  GraphNode& operator=(GraphNode other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~GraphNode();

  /// Whether there is a node.
  bool defined() const { return node_ != nullptr; }
  /// "_ + _", "|_|", "_ * (-2)", "_ + constant array", "relu".
  std::string label() const;
  /// The creator of each input.
  std::vector<GraphNode> inputs() const;

  friend bool operator==(const GraphNode&, const GraphNode&) = default;

 private:
  friend class Variable;
  explicit GraphNode(detail::Node* node) noexcept;

  detail::Node* node_ = nullptr;
};

struct BackwardOptions {
  /// Keep the gradients of intermediate results and of the output too, not just of the leaves.
  bool retain_grad = false;
  /// Record the backward pass, so that `grad_var()` can be differentiated in turn.
  bool create_graph = false;
  /// Free each saved value once it is used. It lowers peak memory, and forbids a second pass.
  bool release_graph = false;
};

/// An array and its place in the graph. Copies of a Variable are the same variable.
/// There are no in-place operations: `y += 1` makes a new variable.
class Variable {
 public:
  /// No variable: what stands for an absent gradient or bias.
  Variable() = default;
  /// A constant: it shares the array and gets no gradient. See `variable` for one that does.
  Variable(Array constant) noexcept : array_(std::move(constant)) {}
  Variable(const Variable& other) noexcept : array_(other.array_), cell_(other.cell_) {
    if (cell_ != nullptr) retain_cell();
  }
  Variable(Variable&& other) noexcept
      : array_(std::move(other.array_)), cell_(std::exchange(other.cell_, nullptr)) {}
  Variable& operator=(Variable other) & noexcept {
    std::swap(array_, other.array_);
    std::swap(cell_, other.cell_);
    return *this;
  }
  ~Variable() {
    if (cell_ != nullptr) release_cell();
  }

  /// Whether it has an array. A parameter has none until its shape is known.
  bool defined() const { return array().defined(); }
  /// Its value.
  const Array& array() const { return array_.defined() || cell_ == nullptr ? array_ : shared(); }
  /// Rebinds a leaf or a constant. A gradient that no longer fits is dropped.
  void set_array(Array array);

  /// Those of its array.
  const Shape& shape() const { return array().shape(); }
  int ndim() const { return array().ndim(); }
  std::int64_t size() const { return array().size(); }
  Dtype dtype() const { return array().dtype(); }
  Device device() const { return array().device(); }
  template <Element T = double>
  T item() const {
    return array().item<T>();
  }

  /// False for a constant.
  bool requires_grad() const { return cell_ != nullptr; }
  /// The function call that made this variable.
  GraphNode creator() const;
  /// Whether both are one variable, or for constants one array handle.
  bool is(const Variable& other) const;

  /// The gradient so far; not `defined()` if there is none.
  Array grad() const;
  /// The same with its graph, after a pass with `create_graph`.
  Variable grad_var() const;
  /// Shape, dtype and device must be this variable's. Throws ValueError on a constant.
  void set_grad(Variable grad) const;
  /// Leaves no gradient, which is not the same as zeros.
  void cleargrad() const;

  /// Adds to the gradient of every leaf that this variable depends on. It starts from this
  /// variable's own gradient if one is set, and otherwise from 1, which needs a size of 1.
  /// If it throws, no gradient has changed.
  void backward(const BackwardOptions& options = {}) const;

  /// Forgets the creator, for the consumers of this variable too, which makes it a leaf.
  void unchain() const;
  /// Unchains this variable and all before it, as truncated backpropagation needs.
  void unchain_backward() const;
  /// A constant that shares the array.
  Variable detach() const { return array(); }

  /// This variable if it is on the device, else a copy there, through which gradients come back.
  Variable to(Device device) const;

  // Short forms of the functions `reshape`, `transpose` and `get_item`.
  Variable reshape(const Shape& shape) const;
  Variable transpose(const Axes& axes = all_axes) const;
  Variable T() const { return transpose(); }  // NOLINT(readability-identifier-naming): NumPy's
  Variable operator[](const Index& index) const;
  Variable operator[](std::initializer_list<Index> indices) const;

 protected:
  /// A leaf that waits for `set_array`, for parameters.
  static Variable unset_leaf();

 private:
  friend struct VariableAccess;

  // A cell starts with its array.
  const Array& shared() const { return *reinterpret_cast<const Array*>(cell_); }
  void retain_cell() const noexcept;
  void release_cell() noexcept;

  // A constant has only the array, and an ordinary variable only the cell. A value that a node
  // saved comes back with both: it keeps the cell's place in the graph, but not its contents.
  Array array_;
  detail::Cell* cell_ = nullptr;
};

/// A list of variables.
using Variables = std::vector<Variable>;

/// A leaf that shares the array and gets a gradient. An array that is not of floats gives a
/// constant.
Variable variable(Array array);

/// Its values as text.
std::string to_string(const Variable& x);
std::ostream& operator<<(std::ostream& out, const Variable& x);

}  // namespace catena
