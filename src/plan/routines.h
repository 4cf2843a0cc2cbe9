#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "plan/tape.h"

namespace catena::plan {

/// The routines of one plan. Tasks that differ only in where their arrays are share one, so the
/// steps of an unrolled recurrence run the same few from the cache.
class Routines {
 public:
  struct Entry {
    std::unique_ptr<Routine> routine;
    /// For the profiler.
    const char* primitive;
    Device device;
    std::int64_t bytes;
  };

  /// `rows` is as for TaskLaunch. For each array, `first_alike` is the first that starts at the
  /// same address.
  const Entry& of(const Task& task, std::int64_t rows, std::span<const std::int32_t> first_alike);
  const Entry& of_ended_product(const Task& product, const Task& ending);

 private:
  struct Key {
    Primitive primitive;
    std::vector<std::uint64_t> words;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  std::unordered_map<Key, Entry, Hash> shared_;
  std::vector<std::unique_ptr<Entry>> single_;
  Key wanted_;
};

}  // namespace catena::plan
