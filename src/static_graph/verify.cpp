#include "static_graph/verify.h"

#include <algorithm>
#include <limits>

#include "array/routines.h"
#include "static_graph/step_recorder.h"

namespace catena {
namespace {

/// Values under this may be all rounding, like a gradient that should be zero.
constexpr double kLeastMagnitude = 1e-2;
/// One rounding to bfloat16 is some four times the default tolerance.
constexpr double kHalfSlack = 32;

void require_agreement(const char* what, const Array& replayed, const Array& eager,
                       double tolerance) {
  if (eager.size() == 0) return;
  const Program& measure = program_of([](Expr got, Expr want) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Expr gap = abs(got - want);
    const Expr is_same =
        (got == want) + (got != got) * (want != want);  // NOLINT(misc-redundant-expression)
    return std::array{where(is_same, 0, where(gap < kInfinity, gap, kInfinity)),
                      where(abs(want) < kInfinity, abs(want), 0)};
  });
  const Array gaps = allocate(eager.shape(), float64, eager.device());
  const Array magnitudes = allocate(eager.shape(), float64, eager.device());
  launch(primitive::Map{&measure}, {replayed, eager}, {gaps, magnitudes});
  const double gap = max(gaps).item();
  const double magnitude = max(magnitudes).item();
  const Dtype dtype = eager.dtype();
  if (is_floating(dtype) ? gap <= tolerance * std::max(magnitude, kLeastMagnitude)
                         : array_equal(replayed, eager))
    return;
  fail<RecordingError>("static_graph",
                       "verify: {}, of shape {}, differs from the function's own by up to {}, "
                       "where its values reach {}",
                       what, eager.shape(), gap, magnitude);
}

bool has_half_types(const plan::Tape& tape) {
  const auto is_half = [](const plan::Ref& ref) {
    return ref.layout->dtype == float16 || ref.layout->dtype == bfloat16;
  };
  return std::ranges::any_of(tape.tasks, [&](const plan::Task& task) {
    return std::ranges::any_of(task.outputs, is_half);
  });
}

void require_same_step(const RecordedStep& planned, const RecordedStep& now) {
  std::optional<std::string> found = difference(planned.recording, now.recording);
  if (!found &&
      (planned.returned != now.returned || planned.returned_words != now.returned_words ||
       !std::ranges::equal(planned.places, now.places, {}, &PlaceUse::result, &PlaceUse::result))) {
    found = "it returned or kept something else";
  }
  if (!found && planned.recording.numbers.values() != now.recording.numbers.values()) {
    found = "it changed an optimizer's settings";
  }
  if (!found) return;
  fail<RecordingError>("static_graph",
                       "verify: the function no longer does what was recorded: {}. Pass what "
                       "changes as an argument, or call `reset` after changing it",
                       *found);
}

}  // namespace

bool run_verified(StepPlan& plan, const detail::StepBody& body, detail::StepCall& call,
                  plan::Workspace& workspace, double tolerance) {
  plan.unbind();
  RecordedStep& planned = plan.recorded();
  if (!HostTurn(planned).advance()) return false;
  EagerOutcome eager;
  require_same_step(planned,
                    StepRecorder(plan.tape().layouts, &eager).record(body, call.arguments));
  if (!plan.bind(call.arguments.arrays) || !plan.run(workspace, call.results)) return false;

  if (has_half_types(planned.recording.tape)) tolerance *= kHalfSlack;
  for (std::size_t index = 0; index < planned.returned.size(); ++index) {
    if (planned.returned[index] == plan::kNone) continue;
    require_agreement("a result", call.results.arrays[index].array(),
                      eager.results[planned.returned[index]], tolerance);
  }
  for (const PlaceUse& use : planned.places) {
    if (use.result == plan::kNone) continue;
    require_agreement(use.place.cell() != nullptr ? "a gradient" : "a carried state",
                      use.place.get().array(), eager.results[use.result], tolerance);
  }
  for (const EagerOutcome::Write& write : eager.writes) {
    require_agreement("an array that the step updates", write.target, write.after, tolerance);
  }
  return true;
}

}  // namespace catena
