#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/arena.h"
#include "plan/routines.h"

namespace catena::plan {

/// A tape's tasks as calls of routines, with each address as an offset from one of a few bases.
class CallList {
 public:
  /// `base_of` gives each buffer's base. That of a temporary is its device's arena.
  CallList(const Tape& tape, const Arena& arena, const std::vector<std::int32_t>& base_of);

  void run(std::byte* const* bases) const;
  /// The same, reporting each call. In a region it times the first thread.
  void run(std::byte* const* bases, Profile& profile) const;

 private:
  enum Counter : std::uint32_t { by_row, by_chunk, by_thread };
  struct Address {
    std::int32_t base;
    /// What `step` is multiplied by.
    Counter counter;
    std::int64_t offset;
    std::int64_t step;
  };
  struct Call {
    const Routine* routine;
    std::size_t arrays;
  };
  struct Label {
    Origin origin;
    const Routines::Entry* entry;
  };
  /// A region, or the tasks between two as a region of one row.
  struct Stretch {
    Region region;
    std::size_t first_address = 0;
    std::vector<Call> calls = {};
    /// For a last chunk that is shorter.
    std::vector<Call> last_calls = {};
    std::vector<Label> labels = {};
  };

  void add(const Tape& tape, const Region& region, const Arena& arena,
           const std::vector<std::int32_t>& base_of);
  template <class RunCall>
  void run_part(const Stretch& stretch, std::byte* const* bases, int thread,
                const RunCall& run_call) const;

  Routines routines_;
  std::vector<Stretch> stretches_;
  std::vector<Address> addresses_;
  std::size_t most_arrays_ = 0;
};

}  // namespace catena::plan
