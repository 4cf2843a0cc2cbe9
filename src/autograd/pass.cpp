#include "autograd/pass.h"

#include <algorithm>
#include <functional>

#include "autograd/basic_functions.h"
#include "autograd/debug.h"
#include "autograd/hook_list.h"
#include "autograd/pass_manners.h"
#include "core/denormals.h"

namespace catena {
namespace {

/// A heap's order. Nodes of different threads may share a creation number.
constexpr auto kIsOlder = [](const auto& a, const auto& b) {
  return a.order != b.order ? a.order < b.order : std::less()(a.cell->creator, b.cell->creator);
};

/// Whether a hook could change this gradient in place without touching anything else.
bool is_unshared(const Variable& gradient) {
  const Cell* cell = VariableAccess::cell(gradient);
  return is_exclusive(gradient.array()) && (cell == nullptr || cell->handles == 1);
}

/// A graph outgrows the cache, and a small node's work is shorter than the wait for its memory.
void prefetch(const Node& next, const Node& after_next) {
  for (const Node::Saved& value : next.saved) {
    const auto* body = reinterpret_cast<const std::byte*>(ArrayAccess::body(value.array));
    for (int line = 0; body != nullptr && line < 3; ++line) __builtin_prefetch(body + 64 * line);
  }
  for (int line = 0; line < 2; ++line) {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(&after_next) + 64 * (line + 1));
  }
}

}  // namespace

inline void Pass::follow(Cell* cell) {
  const auto target = static_cast<std::uint32_t>(targets_.size());
  targets_.emplace_back(kNone);
  if (cell == nullptr) return;
  if (cell->creator == nullptr) {
    leaf_edges_.emplace_back(cell->order, cell, target);
    return;
  }
  frontier_.emplace_back(cell->order, cell, target);
  if (frontier_.size() > 1) std::push_heap(frontier_.begin(), frontier_.end(), kIsOlder);
}

// All edges to one node leave the heap together, so no table of nodes is needed.
void Pass::list_nodes(std::uint64_t oldest_order) {
  const Node* previous = nullptr;
  while (!frontier_.empty()) {
    std::pop_heap(frontier_.begin(), frontier_.end(), kIsOlder);
    const Edge edge = frontier_.back();
    frontier_.pop_back();
    Node* node = edge.cell->creator;
    if (node != previous) {
      previous = node;
      const bool is_followed = node->order > oldest_order;
      steps_.emplace_back(node, static_cast<std::uint32_t>(slots_.size()),
                          is_followed ? static_cast<std::uint32_t>(targets_.size()) : kNone);
      slots_.resize(slots_.size() + node->output_count);
      if (is_followed) {
        for (Cell* input : node->inputs) {
          if (input != nullptr && input->reshaped_at > node->reshapes_seen) {
            fail<GraphError>(
                node->label(),
                "an input was given another shape, dtype or device after the forward pass");
          }
          follow(input);
        }
      }
    }
    targets_[edge.target] = steps_.back().first_slot + edge.cell->output;
    if (keeps_ == Keeps::everything) leaf_edges_.emplace_back(edge);
  }
}

// With retain_grad the edges to results are in the list too, and have their slots already.
void Pass::list_leaves() {
  std::ranges::sort(leaf_edges_, [](const Edge& a, const Edge& b) {
    return a.cell != b.cell ? std::less()(a.cell, b.cell) : a.target < b.target;
  });
  SmallVector<Edge, 32> first_edges;
  for (const Edge& edge : leaf_edges_) {
    const bool is_first = first_edges.empty() || first_edges.back().cell != edge.cell;
    if (is_first) first_edges.emplace_back(edge);
    if (edge.cell->creator != nullptr) continue;
    if (is_first) slots_.emplace_back();
    targets_[edge.target] = static_cast<std::uint32_t>(slots_.size() - 1);
  }
  if (keeps_ == Keeps::wanted) return;
  // Addresses must not decide the order of any launch.
  std::ranges::sort(first_edges, {}, &Edge::target);
  for (const Edge& edge : first_edges) {
    if (edge.cell->handles.load(std::memory_order_relaxed) != 0 ||
        pass_manners.serves_dead_leaves) {
      keep(edge.cell, targets_[edge.target]);
    }
  }
}

void Pass::keep(Cell* cell, std::uint32_t slot) {
  results_.emplace_back(cell, Variable());
  result_slots_.emplace_back(slot);
  if (slot != kNone) slots_[slot].is_needed = slots_[slot].is_kept = true;
}

void Pass::prune() {
  for (std::size_t index = steps_.size(); index-- > 0;) {
    Step& step = steps_[index];
    if (step.first_target == kNone) continue;
    bool runs = false;
    for (std::uint32_t& slot : std::span(&targets_[step.first_target], step.node->inputs.size())) {
      if (slot != kNone && !slots_[slot].is_needed) slot = kNone;
      runs |= slot != kNone;
    }
    if (!runs) step.first_target = kNone;
    for (std::uint32_t output = 0; runs && output < step.node->output_count; ++output) {
      slots_[step.first_slot + output].is_needed = true;
    }
  }
}

void Pass::run_watched(Node& node, Backward& view) {
  const HookTurn turn;
  const std::string label = node.label();
  BackwardCall call{.function = node.function != nullptr ? node.function : "", .label = label};
  for (std::size_t output = 0; output < node.output_count; ++output) {
    call.grad_outputs.push_back(view.grad(output).array());
  }
  turn.each([&](FunctionHook& hook) { hook.backward_preprocess(call); });
  node.backward(view);
  for (const std::uint32_t slot : std::span(view.targets_, node.inputs.size())) {
    if (slot != kNone) settle(slot);
  }
  for (const std::uint32_t slot : std::span(view.targets_, node.inputs.size())) {
    call.grad_inputs.push_back(slot != kNone ? gradients_[slot].array() : Array());
  }
  turn.each([&](FunctionHook& hook) { hook.backward_postprocess(call); });
}

void Pass::run_step(const Step& step) {
  if (pass_manners.poll != nullptr) pass_manners.poll();
  Node& node = *step.node;
  const std::span grads(&gradients_[step.first_slot], node.output_count);
  // The node may use up its gradients, so it must not get the only handle to one that is kept.
  SmallVector<std::pair<std::uint32_t, Variable>, 2> kept;
  bool has_gradient = false;
  for (std::uint32_t slot = step.first_slot; const Variable& gradient : grads) {
    if (slots_[slot].deferred != kNone) settle(slot);
    if (slots_[slot].is_kept) kept.emplace_back(slot, gradient);
    has_gradient |= gradient.defined();
    ++slot;
  }
  if (!has_gradient) return;

  const std::uint32_t* targets = &targets_[step.first_target];
  const ConfigScope name(this_thread.function, node.function);
  Backward view(*this, node, grads.data(), targets, creates_graph_);
  if (this_thread.watcher == nullptr) [[likely]] {
    node.backward(view);
  } else {
    run_watched(node, view);
  }
  for (Variable& gradient : grads) gradient = {};
  for (auto& [slot, gradient] : kept) gradients_[slot] = std::move(gradient);
  if (releases_graph_) {
    for (Node::Saved& value : node.saved) value.array = {};
  }
  for (std::size_t input = 0; this_thread.config.debug && input < node.inputs.size(); ++input) {
    if (targets[input] == kNone) continue;
    settle(targets[input]);
    check_gradient(node, input, gradients_[targets[input]]);
  }
}

constinit thread_local LeafListener* LeafListener::next = nullptr;

void Pass::run_steps_for(LeafListener& listener) {
  // For each slot, how many steps must run before it is complete.
  std::vector<std::size_t> steps_before(slots_.size());
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    if (step.first_target == kNone) continue;
    for (const std::uint32_t slot :
         std::span(&targets_[step.first_target], step.node->inputs.size())) {
      if (slot != kNone) steps_before[slot] = index + 1;
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> turns;
  for (std::size_t result = 0; result < results_.size(); ++result) {
    turns.emplace_back(steps_before[result_slots_[result]], result);
  }
  std::ranges::sort(turns);
  std::vector<const Cell*> leaves(turns.size());
  std::ranges::transform(turns, leaves.begin(),
                         [&](auto turn) { return results_[turn.second].cell; });
  listener.expect(leaves);

  std::size_t done = 0;
  for (const auto& [needed, result] : turns) {
    for (; done < needed; ++done) {
      if (steps_[done].first_target != kNone) run_step(steps_[done]);
    }
    settle(result_slots_[result]);
    listener.take(*results_[result].cell, gradients_[result_slots_[result]]);
  }
}

void Pass::defer(std::uint32_t slot, CombineTerms combine, Term term, double weight) {
  std::uint32_t index = slots_[slot].deferred;
  while (index != kNone && deferred_[index].combine != combine) index = deferred_[index].next;
  if (index == kNone) {
    index = static_cast<std::uint32_t>(deferred_.size());
    deferred_.push_back(
        {combine, this_thread.function, {}, 0, std::exchange(slots_[slot].deferred, index)});
  }
  Deferred& waiting = deferred_[index];
  waiting.terms.push_back(std::move(term));
  waiting.weight += weight;
  if (waiting.weight >= 1) this->combine(waiting, slot);
}

void Pass::combine(Deferred& waiting, std::uint32_t slot) {
  const ConfigScope name(this_thread.function, waiting.function);
  if (!waiting.terms.empty()) waiting.combine(waiting.terms, gradients_[slot]);
  waiting.terms.clear();
  waiting.weight = 0;
}

void Pass::settle(std::uint32_t slot) {
  for (std::uint32_t index = slots_[slot].deferred; index != kNone; index = deferred_[index].next) {
    combine(deferred_[index], slot);
  }
}

std::span<Pass::Result> Pass::run(std::span<Cell* const> roots, std::span<Variable> seeds,
                                  std::span<Cell* const> wanted, std::uint64_t floor) {
  // No node older than every wanted cell can lead to one.
  std::uint64_t oldest_order = keeps_ == Keeps::wanted ? UINT64_MAX : 0;
  for (Cell* cell : roots) follow(cell);
  for (Cell* cell : wanted) {
    follow(cell);
    if (cell != nullptr) oldest_order = std::min(oldest_order, cell->order);
  }
  list_nodes(std::max(oldest_order, floor));
  list_leaves();
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    keep(wanted[index], targets_[roots.size() + index]);
  }
  prune();
  gradients_.resize(slots_.size());

  const ConfigScope recording(this_thread.config.enable_backprop, creates_graph_);
  const ConfigScope in_backward(this_thread.in_backward, true);
  const auto as_recorded = using_config(&Config::product_dtype, std::nullopt);
  const DenormalScope flushed(true);
  for (std::size_t index = 0; index < roots.size(); ++index) {
    if (targets_[index] == kNone) continue;
    Variable& seed = seeds[index];
    if (!creates_graph_ && seed.requires_grad()) seed = seed.detach();
    accumulate(gradients_[targets_[index]], std::move(seed));
  }
  if (keeps_ == Keeps::leaves && LeafListener::next != nullptr) {
    run_steps_for(*std::exchange(LeafListener::next, nullptr));
  } else {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (index + 2 < steps_.size()) prefetch(*steps_[index + 1].node, *steps_[index + 2].node);
      if (steps_[index].first_target != kNone) run_step(steps_[index]);
    }
  }

  for (std::size_t index = 0; index < results_.size(); ++index) {
    const std::uint32_t slot = result_slots_[index];
    if (slot == kNone) continue;
    settle(slot);
    results_[index].gradient = gradients_[slot];
  }
  gradients_.clear();
  for (Result& result : results_) {
    Variable& gradient = result.gradient;
    if (gradient.defined() && !is_unshared(gradient)) gradient = copy_of(gradient);
  }
  return results_;
}

}  // namespace catena
