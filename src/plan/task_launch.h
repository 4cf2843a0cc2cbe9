#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plan/tape.h"

namespace catena::plan {

/// A task as an ordinary launch, which any back end runs.
class TaskLaunch final : public Routine {
 public:
  static constexpr std::int64_t kAllRows = 0;

  /// A Map must be normalised. With `rows`, the task has rows, and this takes so many of them.
  explicit TaskLaunch(const Task& task, std::int64_t rows = kAllRows);

  void run(std::byte* const* arrays) const override { run(primitive_, arrays); }
  void run(const Primitive& primitive, std::byte* const* arrays) const;
  /// For a Map: some positions of its first axis.
  void run_rows(std::byte* const* arrays, std::int64_t first, std::int64_t count) const;

  /// The back end's own routine, or null. Equal addresses mark arrays that start at one place.
  std::unique_ptr<Routine> prepare(std::byte* const* arrays, bool may_use_threads) const;
  std::int64_t bytes_moved() const;
  std::size_t array_count() const { return views_.size(); }

 private:
  template <class Change, class Use>
  auto with_launch(const Primitive& primitive, const Change& change, const Use& use) const;

  Primitive primitive_;
  /// The arrays among the inputs, and then the outputs.
  std::vector<View> views_;
  std::vector<Ref> inputs_;
};

/// A product, and a Map that takes its rows as they are finished.
class EndedProduct final : public Routine {
 public:
  EndedProduct(const Task& product, const Task& ending)
      : gemm_(*product.as<primitive::Gemm>()), product_(product), ending_(ending) {}

  /// Takes the arrays of both.
  void run(std::byte* const* arrays) const override;

 private:
  primitive::Gemm gemm_;
  TaskLaunch product_;
  TaskLaunch ending_;
};

}  // namespace catena::plan
