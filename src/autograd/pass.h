#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "autograd/backward.h"
#include "autograd/leaf_listener.h"
#include "core/small_vector.h"

namespace catena {

/// One backward pass. It first lists the nodes in falling order of creation, with a slot for the
/// gradient of each output and leaf, and then runs those that lead to a gradient that is asked for.
/// Nothing is stored in the graph, so passes may nest, and may share nodes across threads.
class Pass {
 public:
  enum class Keeps : std::uint8_t { wanted, leaves, everything };

  struct Result {
    Cell* cell;
    /// Absent if the roots do not depend on the cell. Else nothing shares its memory.
    Variable gradient;
  };

  Pass(Keeps keeps, bool creates_graph, bool releases_graph)
      : keeps_(keeps), creates_graph_(creates_graph), releases_graph_(releases_graph) {}

  /// The caller keeps the roots alive. Results come for the wanted cells in order, some of which
  /// may be null, or else for the cells that `keeps` names. Nodes whose creation numbers are at
  /// most `floor` do not run.
  std::span<Result> run(std::span<Cell* const> roots, std::span<Variable> seeds,
                        std::span<Cell* const> wanted, std::uint64_t floor = 0);

 private:
  friend class Backward;
  static constexpr std::uint32_t kNone = Backward::kUnneeded;

  struct Step {
    Node* node;
    std::uint32_t first_slot;
    /// In `targets_`, or kNone if the node does not run.
    std::uint32_t first_target;
  };

  struct Slot {
    bool is_needed = false;
    bool is_kept = false;
    std::uint32_t deferred = kNone;
  };

  /// An edge whose slot is not yet known, and the place in `targets_` to write it to.
  struct Edge {
    std::uint64_t order;
    Cell* cell;
    std::uint32_t target;
  };

  /// The terms that wait for one slot. `next` chains those of another kind.
  struct Deferred {
    CombineTerms combine;
    /// The function that left the first term, to which a profiler charges them all.
    const char* function;
    std::vector<Term> terms;
    double weight = 0;
    std::uint32_t next = kNone;
  };

  void follow(Cell* cell);
  void list_nodes(std::uint64_t oldest_order);
  void list_leaves();
  void keep(Cell* cell, std::uint32_t slot);
  void prune();
  void run_step(const Step& step);
  void run_steps_for(LeafListener& listener);
  [[gnu::cold]] void run_watched(Node& node, Backward& view);
  void defer(std::uint32_t slot, CombineTerms combine, Term term, double weight);
  void combine(Deferred& waiting, std::uint32_t slot);
  void settle(std::uint32_t slot);

  Keeps keeps_;
  bool creates_graph_;
  bool releases_graph_;
  SmallVector<Edge, 64> frontier_;
  SmallVector<Edge, 64> leaf_edges_;
  SmallVector<Step, 64> steps_;
  /// The slot of each root, wanted cell and input of a step.
  SmallVector<std::uint32_t, 128> targets_;
  SmallVector<Slot, 64> slots_;
  SmallVector<Variable, 64> gradients_;
  std::vector<Deferred> deferred_;
  SmallVector<Result, 16> results_;
  SmallVector<std::uint32_t, 16> result_slots_;
};

}  // namespace catena
