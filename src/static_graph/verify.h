#pragma once

#include "static_graph/step_plan.h"

namespace catena {

/// Runs the step itself, undoes it, runs the plan, and throws RecordingError unless they agree.
/// The plan keeps its recording, and is bound. Returns false as `StepPlan::run` does.
bool run_verified(StepPlan& plan, const detail::StepBody& body, detail::StepCall& call,
                  plan::Workspace& workspace, double tolerance);

}  // namespace catena
