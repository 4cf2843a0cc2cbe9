#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "catena/autograd/variable.h"
#include "core/memory.h"
#include "core/small_vector.h"

// Who owns what: a variable's handles own its cell, a cell owns its creator, and a node owns the
// cells of its inputs as edges. An edge keeps a cell's place in the graph but neither its array
// nor its gradient, and a node saves arrays, never variables. So there are no cycles, even when a
// gradient has a graph of its own.
namespace catena {

class Backward;

struct detail::Cell : memory::Pooled {
  /// First, for Variable::array(). It is dropped with the last handle, as is `grad`.
  Array array;
  std::atomic<std::uint32_t> handles{1};
  /// Edges, and one more while there are handles.
  std::atomic<std::uint32_t> references{1};
  Node* creator = nullptr;
  std::uint32_t output = 0;
  std::atomic<bool> grad_locked{false};
  /// Lower than the creation number of every consumer.
  std::uint64_t order = 0;
  Variable grad;
  /// The value of `leaf_reshapes` when this leaf last changed its shape, dtype or device.
  std::uint64_t reshaped_at = 0;
};

/// How often any leaf has changed its shape, dtype or device. Consumers from before the change
/// would give it gradients that do not fit.
extern constinit std::atomic<std::uint64_t> leaf_reshapes;

/// The record of one function call.
class detail::Node : public memory::Pooled {
 public:
  /// A value kept for the backward pass.
  struct Saved {
    Array array;
    std::uint64_t version;
    /// Input i, or output `~i`.
    std::int32_t source;
  };

  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  virtual std::string label() const = 0;
  virtual void backward(Backward& pass) = 0;

  void save_input(std::size_t index, const Array& array);
  void save_output(std::size_t index, const Array& array);

  std::atomic<std::uint32_t> references{0};
  std::uint32_t output_count = 0;
  union {
    /// The creation number: higher than that of every node before it in the graph.
    std::uint64_t order = 0;
    Node* next_to_destroy;
  };
  /// The public function that this node is a part of, if it is not the whole.
  const char* composite = nullptr;
  /// The outermost function that was running, to which a profiler charges the gradient.
  const char* function = nullptr;
  std::uint64_t reshapes_seen = leaf_reshapes.load(std::memory_order_relaxed);
  /// Null for an input that needs no gradient.
  SmallVector<Cell*, 2> inputs;
  SmallVector<Saved, 2> saved;
};

using detail::Cell;
using detail::Node;

/// Drop one reference. Whatever dies is destroyed from a work list, without recursion.
void release(Node* node) noexcept;
void release_edge(Cell* cell) noexcept;

/// A new cell for an output of the node, with one handle. The caller counts its reference.
inline Cell* new_output_cell(Array array, Node& creator, std::size_t output) {
  auto* cell = new Cell;
  cell->array = std::move(array);
  cell->creator = &creator;
  cell->output = static_cast<std::uint32_t>(output);
  cell->order = creator.order;
  return cell;
}

/// A handle to the cell, or a variable without one if its last is gone.
Variable try_handle(Cell& cell);

/// Guards a cell's gradient, to which several threads may add.
class GradLock {
 public:
  explicit GradLock(Cell& cell);
  GradLock(const GradLock&) = delete;
  GradLock& operator=(const GradLock&) = delete;
  ~GradLock() { cell_.grad_locked.store(false, std::memory_order_release); }

 private:
  Cell& cell_;
};

struct VariableAccess {
  /// Moves the array out of a constant.
  static Array take_array(Variable& constant) { return std::move(constant.array_); }

  static Cell* cell(const Variable& variable) { return variable.cell_; }

  /// Takes over one of the cell's handles.
  static Variable adopt(Cell* cell) {
    Variable variable;
    variable.cell_ = cell;
    return variable;
  }

  /// A saved value at its old place in the graph.
  static Variable revive(const Array& array, Cell* cell) {
    Variable variable(array);
    cell->references.fetch_add(1, std::memory_order_relaxed);
    variable.cell_ = cell;
    return variable;
  }
};

}  // namespace catena
