#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "plan/replayer.h"
#include "plan/tape.h"

namespace catena::plan {

/// Numbers that the host works out anew for each run, as an optimizer does from its settings and
/// its count of steps. The code that made the launches is run again, and only their numbers are
/// kept.
class LiveNumbers {
 public:
  /// Launches that one piece of host code makes, by their places among all that were adopted.
  struct Section {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// Its `end` is `size()` once its launches are adopted.
  Section begin_section();
  /// Makes a Map read its numbers from memory. `lasting` has the identity of each array's storage
  /// if that outlives the step, and else 0.
  void adopt(Tape& tape, Task& task, const std::vector<std::uint64_t>& lasting);
  std::size_t size() const { return launches_.size(); }

  /// Takes the numbers from the launches that the function makes, which do not run. Returns false
  /// if they differ in anything else from the section's.
  bool refresh(Section section, const std::function<void()>& launches);
  /// All of the numbers, as they stand.
  std::vector<std::uint64_t> values() const;
  /// Puts them where the replayer's next run reads them.
  void hand_to(Replayer& replayer);

 private:
  class Listener;

  /// The numbers for one device, 8 bytes each.
  struct Table {
    Device device;
    BufferId buffer;
    std::vector<std::uint64_t> words = {};
    std::unique_ptr<Block> on_device = {};
  };
  /// What a launch must have in one place.
  struct Expected {
    enum class Kind : std::uint8_t { array, live_number, repeated_number, fixed_number };
    Kind kind;
    /// The identity of an array's storage, the place of a live number, or a fixed number's bits.
    std::uint64_t value = 0;
    const Layout* layout = nullptr;
    /// Of an array that lasts, from its storage's `data`.
    std::int64_t offset = 0;
    /// The first array of the section that starts at the same place.
    std::size_t first_alike = 0;
  };
  struct Adopted {
    Primitive primitive;
    std::size_t table;
    Dtype dtype;
    std::vector<Expected> operands = {};
  };

  std::size_t table_on(Tape& tape, Device device);

  std::vector<Table> tables_;
  std::vector<Adopted> launches_;
  // Of the newest section.
  std::size_t array_count_ = 0;
  std::map<std::pair<BufferId, std::int64_t>, std::size_t> first_at_;
};

}  // namespace catena::plan
