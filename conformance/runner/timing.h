#pragma once

#include "conformance/runner/json.h"

namespace conformance {

/// Times a call of a function, for benchmarks/functions/. Beside `name`, `args`, `kwargs` and
/// `inputs`, the call has a `budget` in seconds, and `noise`, an array that is repeated to fill the
/// gradient of each output.
///
/// The answer has the median seconds of the `forward` pass and of `both` passes, and a `check` for
/// the outputs and for the gradients: their sum of squares, and their sum weighted by the noise.
Json time_function(const Json& call);

}  // namespace conformance
