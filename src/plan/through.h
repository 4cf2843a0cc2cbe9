#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "plan/tape.h"

// Looking through a buffer to the Map that filled it.
namespace catena::plan {

/// A Map computed each element of `made`, which covers its buffer, from the same position of
/// `source`. Returns the elements of `source` behind a view of that buffer, if they form a view.
std::optional<Ref> seen_through(Layouts& layouts, const Ref& view, const Ref& made,
                                const Ref& source);

/// Walks a tape, and knows the Map behind each value.
class Producers {
 public:
  explicit Producers(Tape& tape)
      : tape_(tape), uses_(tape), written_at_(tape.buffers.size(), kNone) {}

  struct Found {
    const Task& map;
    std::size_t output;
    std::int32_t position;
  };

  const Uses& uses() const { return uses_; }

  /// The Map that filled an input of the reader, if that could be computed again in the reader's
  /// place.
  std::optional<Found> behind(const Ref& input, const Task& reader) const;
  /// Walks the whole tape, and makes each Map compute those of its inputs itself that
  /// `wants(position, input, producer)` picks, where it can.
  void compute_inside_readers(
      const std::function<bool(std::int32_t, const Ref&, const Found&)>& wants);
  /// Call it after each task.
  void pass(std::int32_t position);

 private:
  bool compute_inside(std::int32_t position, std::size_t input, const Found& producer);

  Tape& tape_;
  Uses uses_;
  std::vector<std::int32_t> written_at_;
};

}  // namespace catena::plan
