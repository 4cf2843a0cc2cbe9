#include <algorithm>
#include <optional>

#include "static_graph/step_recorder.h"

namespace catena {
namespace {

/// A branch on what the first run made may make more in the second.
constexpr int kMostInitializingRuns = 2;

[[noreturn]] void refuse_changed_settings() {
  fail<RecordingError>(
      "static_graph",
      "the step changes an optimizer's settings, or its rule does not repeat itself, and a replay "
      "would do neither. Set `hyperparam()` between the steps");
}

void require_repetition(const RecordedStep& first, const RecordedStep& second) {
  std::optional<std::string> found = difference(first.recording, second.recording);
  if (!found &&
      (first.returned != second.returned || first.returned_words != second.returned_words)) {
    found = "it returned other numbers or lengths";
  }
  if (found) {
    fail<RecordingError>(
        "static_graph",
        "the step differs from one call to the next, and a replay would not: {}. Make what changes "
        "outside the step, and pass it as an argument",
        *found);
  }
  if (first.recording.numbers.values() != second.recording.numbers.values())
    refuse_changed_settings();
}

/// What an earlier run computed and left would otherwise count once too often.
void require_unwritten(const plan::Recording& recording, const std::vector<std::uint64_t>& left) {
  for (const plan::Source& source : recording.sources) {
    if (!source.is_written || std::ranges::count(left, source.id) == 0) continue;
    fail<RecordingError>(
        "static_graph",
        "the step makes an array at its first call, and changes it at later ones. Make the array "
        "before the first call, or keep it in a CarriedState");
  }
}

}  // namespace

RecordedStep record_step(const detail::StepBody& body, const detail::StepValues& arguments) {
  const auto layouts = std::make_shared<plan::Layouts>();
  std::optional<RecordedStep> previous;
  std::vector<std::uint64_t> left;
  for (int initializing_runs = 0;;) {
    RecordedStep step = StepRecorder(layouts).record(body, arguments);
    const plan::Recording& recording = step.recording;
    require_unwritten(recording, left);
    if (!recording.left_behind.empty()) {
      if (++initializing_runs > kMostInitializingRuns)
        plan::refuse_left_behind(recording.left_behind[0]);
      left.insert(left.end(), recording.computed_and_left.begin(),
                  recording.computed_and_left.end());
      previous.reset();
    } else if (!previous) {
      previous = std::move(step);
    } else {
      require_repetition(*previous, step);
      const std::vector<std::uint64_t> recorded = recording.numbers.values();
      if (!HostTurn(step).advance() || recording.numbers.values() != recorded)
        refuse_changed_settings();
      return step;
    }
  }
}

}  // namespace catena
