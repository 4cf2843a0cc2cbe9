#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/accelerator.h"
#include "plan/call_list.h"
#include "plan/workspace.h"

namespace catena::plan {

/// Runs a tape, whose Maps are normalised, again and again. One that is all on a GPU runs there as
/// one graph from the second time on.
class Replayer {
 public:
  Replayer(const Tape& tape, const Arena& arena);

  /// Says where a result or an outside buffer starts, until it is said again.
  void bind(BufferId buffer, std::byte* address) {
    if (base_of_[buffer] != kNone) bases_[base_of_[buffer]] = address;
  }
  void run(Workspace& workspace);

  std::int64_t arena_bytes() const { return arena_bytes_; }

 private:
  /// What a graph, whose addresses are fixed, must know of a base.
  struct Base {
    Buffer buffer;
    bool is_written = false;
    /// Where the graph has it once it has been seen to move. Each run copies it there and back.
    std::unique_ptr<Block> home = {};
  };

  void draw_random_numbers();
  void run_graph();

  std::vector<std::int32_t> base_of_;
  std::vector<std::byte*> bases_;
  /// The arenas come first.
  std::vector<Base> base_details_;
  std::size_t arena_count_ = 0;
  std::int64_t arena_bytes_ = 0;
  std::optional<CallList> calls_;

  std::vector<Draw> draws_;
  std::unique_ptr<Block> drawn_;

  /// Set if everything runs there.
  std::optional<Device> gpu_;
  std::vector<std::byte*> graph_bases_;
  std::unique_ptr<LaunchGraph> graph_;
};

}  // namespace catena::plan
