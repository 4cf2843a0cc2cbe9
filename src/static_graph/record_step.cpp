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

std::optional<std::string> difference_of_runs(const RecordedStep& first,
                                              const RecordedStep& second) {
  std::optional<std::string> found = difference(first.recording, second.recording);
  if (found || (first.returned == second.returned && first.returned_words == second.returned_words))
    return found;
  return "it returned other numbers or lengths";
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
    } else if (previous) {
      const std::optional<std::string> found = difference_of_runs(*previous, step);
      if (!found) {
        const std::vector<std::uint64_t> numbers = recording.numbers.values();
        if (numbers != previous->recording.numbers.values() || !HostTurn(step).advance() ||
            numbers != recording.numbers.values()) {
          refuse_changed_settings();
        }
        return step;
      }
      // A run that initialises may do more than the others.
      if (previous->recording.left_behind.empty()) {
        fail<RecordingError>("static_graph",
                             "the step differs from one call to the next, and a replay would not: "
                             "{}. Make what changes "
                             "outside the step, and pass it as an argument",
                             *found);
      }
    }
    previous = std::move(step);
  }
}

}  // namespace catena
