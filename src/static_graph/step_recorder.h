#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/recorder.h"
#include "static_graph/recorded_step.h"

namespace catena {

/// The values that a step gave when it really ran.
struct EagerOutcome {
  struct Write {
    Array target;
    Array before;
    Array after;
  };

  Arrays results;
  /// To arrays that were there before, in order.
  std::vector<Write> writes;
};

/// Records one run of a step, and leaves the host as it found it, whether or not the step throws.
class StepRecorder final : public StepRecording, public LaunchSink {
 public:
  /// With an outcome to fill, the launches run too, and their writes are undone at the end.
  explicit StepRecorder(std::shared_ptr<plan::Layouts> layouts, EagerOutcome* outcome = nullptr)
      : layouts_(*layouts), recorder_(std::move(layouts)), outcome_(outcome) {}

  RecordedStep record(const detail::StepBody& body, const detail::StepValues& arguments);

 private:
  void run(const Launch& work) override;
  void reach(const Array& array) override;
  bool is_captured(const Array& array) const override {
    return recorder_.is_captured(*view_of(array).storage);
  }
  void check_host_access(const char* function, const Array& array, bool writes) override;
  void check_rebinding(const char* function, const Array& old) override;
  void refuse(const char* function, const char* reason, const char* way_out) override;
  void use_gradient(Cell& cell, bool reads) override;
  void use_state(const std::shared_ptr<Variable>& state, bool reads) override;
  void watch(const void* subject, const char* change,
             const std::function<std::size_t()>& fingerprint) override;
  void repeat(std::unique_ptr<HostWork> work, const std::function<void()>& launches) override;
  bool set_immediate(bool immediate) override { return std::exchange(is_immediate_, immediate); }

  /// What a place held at the start, and what the step was given for it.
  struct Start {
    Variable value;
    Array given;
  };

  void listen_to(const detail::StepBody& body, const detail::StepValues& arguments);
  Array stand_in(const Array& array);
  void use(Place place, bool reads);
  std::int32_t add_result(const Array& array);
  void collect_places();
  void restore_host();

  plan::Layouts& layouts_;
  plan::Recorder recorder_;
  EagerOutcome* outcome_;
  LaunchSink* outer_ = this_thread.sink;
  RecordedStep step_;
  std::int32_t input_count_ = 0;
  bool is_immediate_ = false;
  bool has_live_numbers_ = false;
  std::vector<Start> starts_;
  std::unordered_set<const Cell*> used_cells_;
  /// Kept, so that no new state takes the address of one that is gone.
  std::unordered_map<const Variable*, std::weak_ptr<Variable>> used_states_;
  std::unordered_set<const void*> watched_;
};

}  // namespace catena
