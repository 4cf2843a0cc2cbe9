#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/replayer.h"
#include "static_graph/recorded_step.h"

namespace catena {

/// A recorded step, optimised, with the guards that say which calls it can serve.
class StepPlan {
 public:
  /// With `keeps_recording`, `recorded()` still has its tasks.
  StepPlan(RecordedStep step, bool keeps_recording);

  /// Null while it holds; else what has changed, for good.
  const char* outdated_by() const;
  /// Takes the arguments, which have the recorded layouts, and what is in the places. Returns
  /// false if those are of another kind, or overlap in another way. Then it has kept nothing.
  bool bind(const Variables& arguments);
  /// After `bind`, even if it throws. Returns false, with nothing changed, if it is outdated.
  bool run(plan::Workspace& workspace, detail::StepValues& results);
  void unbind() { inputs_.clear(); }

  RecordedStep& recorded() { return step_; }
  const plan::Tape& tape() const { return tape_; }
  std::int64_t eager_bytes() const { return step_.recording.eager_bytes; }
  std::int64_t launches() const { return launches_; }
  std::int64_t arena_bytes() const { return replayer_->arena_bytes(); }

 private:
  /// An outside buffer with a source.
  struct Span {
    plan::BufferId buffer;
    bool is_written = false;
    /// Whether inputs alone lie in it.
    bool moves = true;
    std::byte* start = nullptr;
  };
  struct InputSource {
    std::int32_t input;
    std::size_t span;
    std::int64_t offset;
    /// Whether it says where its span is. The others must agree.
    bool leads;
  };
  /// A result buffer.
  struct Product {
    plan::Ref whole;
    /// A place whose old array can be written again, if nothing else has it.
    const Place* reuses = nullptr;
    Array array = {};
  };

  void list_spans();
  void list_products();
  bool locate_inputs();
  bool spans_are_apart() const;
  void allocate_products();
  Array result(std::int32_t index) const;

  RecordedStep step_;
  plan::Tape tape_;
  std::int64_t launches_;
  std::optional<plan::Replayer> replayer_;
  std::vector<Span> spans_;
  std::vector<InputSource> input_sources_;
  bool are_spans_checked_ = false;
  std::vector<Product> products_;
  std::vector<std::size_t> product_of_result_;
  Arrays inputs_;
};

}  // namespace catena
