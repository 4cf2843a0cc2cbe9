#pragma once

#include <string_view>

#include "catena/autograd/variable.h"

namespace catena {

/// Hands a value to the Trainer, Evaluator or ReportScope that is running on this thread, if there
/// is one. Of several elements the mean counts. It does not wait for a GPU, and under
/// `static_graph` each replay reports its own value.
void report(std::string_view name, const Variable& value);
/// The same for a number, which under `static_graph` stays as it was recorded.
void report(std::string_view name, double value);

}  // namespace catena
