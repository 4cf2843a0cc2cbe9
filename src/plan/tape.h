#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/launch.h"
#include "kernels/profile.h"
#include "plan/block.h"
#include "plan/layouts.h"

// A step as data: launches whose operands lie in numbered buffers. The recorder makes a tape, the
// passes rewrite it, and a replayer runs it.
namespace catena::plan {

using BufferId = std::int32_t;
inline constexpr std::int32_t kNone = -1;

/// Memory that no other buffer overlaps, if either is written.
struct Buffer {
  enum class Kind : std::uint8_t {
    /// Made and used up by the step. It lies in the arena.
    temporary,
    /// Made by the step for its caller, who says where.
    result,
    /// There before the step, which may change it. The caller says where.
    outside,
    constant,
  };

  Kind kind = Kind::temporary;
  Device device;
  std::int64_t bytes = 0;
  /// Of a constant.
  std::shared_ptr<const Block> contents = {};
};

/// An operand: part of a buffer, or a number.
struct Ref {
  BufferId buffer = kNone;
  /// In bytes, of the element at index (0, 0, ...).
  std::int64_t offset = 0;
  const Layout* layout = nullptr;
  Scalar number = {};

  bool is_array() const { return buffer != kNone; }
  friend bool operator==(const Ref& a, const Ref& b) {
    return a.buffer == b.buffer && a.offset == b.offset && a.layout == b.layout &&
           a.number.is_integer() == b.number.is_integer() && a.number_bits() == b.number_bits();
  }
  std::uint64_t number_bits() const {
    return number.is_integer() ? number.to_int64()
                               : std::bit_cast<std::uint64_t>(number.to_double());
  }
};

/// One launch. After `normalize_maps` no Map accumulates, and all its arrays have one shape,
/// without lengths of 1: an input repeats where it is broadcast, and an output where it is summed.
struct Task {
  Primitive primitive;
  std::vector<Ref> inputs;
  std::vector<Ref> outputs;
  Origin origin = {};
  /// Whether this Map takes the rows of the product before it as they are finished.
  bool ends_product = false;
  /// Whether it is in a region and sums over the rows. Each chunk then writes its part of a sum
  /// after that of the chunk before.
  bool sums_rows = false;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&primitive);
  }
  const Ref& output() const { return outputs[0]; }
  /// Where its first output is.
  Device device() const { return output().layout->device; }

  template <class Visit>
  void for_each_read(const Visit& visit) const {
    for (const Ref& input : inputs) {
      if (input.is_array()) visit(input);
    }
  }
  template <class Visit>
  void for_each_array(const Visit& visit) const {
    for_each_read(visit);
    for (const Ref& output : outputs) visit(output);
  }
};

/// Tasks in which each of `rows` rows depends on itself alone. They run a chunk of rows at a time.
struct Region {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::int64_t rows = 0;
  std::int64_t chunk = 0;
  int threads = 1;
};

/// A part of the random stream that the host hands to a GPU before each run.
struct Draw {
  /// The stream, on the CPU.
  Ref state;
  std::int64_t blocks;
};

struct Tape {
  std::shared_ptr<Layouts> layouts = std::make_shared<Layouts>();
  std::vector<Buffer> buffers;
  std::vector<Task> tasks;
  std::vector<Region> regions;
  std::vector<Draw> draws;
  /// Gets the key and the first block of each draw.
  BufferId drawn = kNone;

  BufferId add(Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(buffers.size() - 1);
  }
  /// All of a new temporary.
  Ref add_temporary(const Layout* layout) {
    return {add({.device = layout->device, .bytes = extent_of(*layout).end}), 0, layout};
  }

  bool is(BufferId buffer, Buffer::Kind kind) const { return buffers[buffer].kind == kind; }
  bool is_temporary(BufferId buffer) const { return is(buffer, Buffer::Kind::temporary); }
  bool covers(const Ref& ref) const {
    return distinct_bytes(*ref.layout) == buffers[ref.buffer].bytes;
  }
  /// Whether nothing that an output's buffer held before the task is left after it.
  bool replaces(const Task& task, const Ref& output) const;
  bool writes_outside(const Task& task) const;
};

/// Whether it builds on what its outputs hold.
bool updates(const Task& task);

inline bool checks_indices(const Task& task) {
  return task.as<primitive::Gather>() != nullptr || task.as<primitive::Scatter>() != nullptr;
}

/// Whether it can throw for its values, which must come before any later change to the outside.
inline bool may_refuse(const Task& task) {
  const auto* factorize = task.as<primitive::Factorize>();
  return checks_indices(task) || (factorize != nullptr && factorize->function != nullptr);
}

/// A Map's dtype of computation.
Dtype compute_dtype_of(const Task& task);

/// How the tasks use one buffer. An update counts as a write alone.
struct Use {
  std::int32_t reads = 0;
  std::int32_t writes = 0;
  // Positions on the tape.
  std::int32_t first_read = kNone;
  std::int32_t last_read = kNone;
  std::int32_t last_write = kNone;
};

class Uses {
 public:
  explicit Uses(const Tape& tape);

  const Use& operator[](BufferId buffer) const { return uses_[buffer]; }
  /// Whether it is a temporary that one task fills and none changes.
  bool is_value(BufferId buffer) const { return is_value_[buffer]; }
  /// Whether nothing from this position on writes what the task reads.
  bool inputs_last(const Task& task, std::int32_t position) const;

 private:
  std::vector<Use> uses_;
  std::vector<bool> is_value_;
};

/// Makes every operand in buffer b lie at `moves[b]` instead, where that is an array.
void move_buffers(Task& task, const std::vector<Ref>& moves);

}  // namespace catena::plan
