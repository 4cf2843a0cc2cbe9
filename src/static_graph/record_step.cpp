#include <algorithm>
#include <map>
#include <optional>

#include "static_graph/step_recorder.h"

namespace catena {
namespace {

/// A branch on what the first run made may make more in the second.
constexpr int kMostInitializingRuns = 2;

[[noreturn]] void refuse_changed_settings() {
  fail<RecordingError>("static_graph",
                       "the step changes an optimizer's settings from update to update, which a "
                       "replay would not. Set `hyperparam()` between the steps. A rule must use "
                       "its settings and `t` as plain numbers, or through `full`");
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
    fail<RecordingError>("static_graph",
                         "the step makes an array at its first call, and changes it at later ones. "
                         "Make the array before the first call, or keep it in a CarriedState");
  }
}

/// How often the step writes each input, and each other array that lasts but the random stream.
std::map<std::pair<std::int32_t, std::uint64_t>, std::int32_t> write_counts(
    const plan::Recording& recording) {
  std::vector<std::int32_t> writes(recording.tape.buffers.size());
  for (const plan::Task& task : recording.tape.tasks) {
    if (task.as<primitive::Random>() != nullptr) continue;
    for (const plan::Ref& output : task.outputs) ++writes[output.buffer];
  }
  std::map<std::pair<std::int32_t, std::uint64_t>, std::int32_t> counts;
  for (const plan::Source& source : recording.sources) {
    if (source.is_written)
      counts[{source.input, source.input == plan::kNone ? source.id : 0}] = writes[source.buffer];
  }
  return counts;
}

/// No plan is made of a run that initialises, so a write that only it makes would be lost.
void require_writes_repeated(const plan::Recording& initializing, const plan::Recording& next) {
  auto repeated = write_counts(next);
  for (const auto& [array, count] : write_counts(initializing)) {
    if (count <= repeated[array]) continue;
    fail<RecordingError>("static_graph",
                         "the step writes to an array at its first call only, which a replay would "
                         "leave out. Run it once without static_graph first");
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
    if (previous && !previous->recording.left_behind.empty())
      require_writes_repeated(previous->recording, recording);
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
                             "{}. Make what changes outside the step, and pass it as an argument",
                             *found);
      }
    }
    previous = std::move(step);
  }
}

}  // namespace catena
