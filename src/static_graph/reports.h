#pragma once

#include "catena/static_graph/static_graph.h"

// What a step gives to `report` leaves its plan as further results.
namespace catena {

/// The body that also returns what it reports.
detail::StepBody with_reports(detail::StepBody body);

/// Takes those from the end of the results, and reports them.
void pass_on_reports(detail::StepValues& results);

}  // namespace catena
