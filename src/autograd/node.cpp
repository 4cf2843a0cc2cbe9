#include "autograd/node.h"

#include <thread>
#include <utility>

#include "array/internal.h"
#include "core/references.h"

namespace catena {
namespace {

constinit thread_local Node* to_destroy = nullptr;
constinit thread_local bool is_destroying = false;

}  // namespace

constinit std::atomic<std::uint64_t> leaf_reshapes{0};

void Node::save_input(std::size_t index, const Array& array) {
  saved.emplace_back(array, version_of(array), static_cast<std::int32_t>(index));
}

void Node::save_output(std::size_t index, const Array& array) {
  saved.emplace_back(array, version_of(array), ~static_cast<std::int32_t>(index));
}

void release(Node* node) noexcept {
  if (!drop_reference(node->references)) return;
  node->next_to_destroy = std::exchange(to_destroy, node);
  if (std::exchange(is_destroying, true)) return;
  while (to_destroy != nullptr) {
    Node* dead = std::exchange(to_destroy, to_destroy->next_to_destroy);
    for (Cell* input : dead->inputs) {
      if (input != nullptr) release_edge(input);
    }
    delete dead;
  }
  is_destroying = false;
}

void release_edge(Cell* cell) noexcept {
  if (!drop_reference(cell->references)) return;
  Node* creator = cell->creator;
  delete cell;
  if (creator != nullptr) release(creator);
}

Variable try_handle(Cell& cell) {
  std::uint32_t count = cell.handles.load(std::memory_order_relaxed);
  while (count != 0) {
    if (cell.handles.compare_exchange_weak(count, count + 1)) return VariableAccess::adopt(&cell);
  }
  return {};
}

GradLock::GradLock(Cell& cell) : cell_(cell) {
  while (cell.grad_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

}  // namespace catena
