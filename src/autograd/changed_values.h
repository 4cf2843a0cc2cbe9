#pragma once

#include <string>

#include "autograd/node.h"

namespace catena {

using ChangedValueHandler = void (*)(const std::string& message);

/// If set, a backward pass that finds a saved value changed in place calls this with the message of
/// the GraphError, and unless it throws goes on with the new value. Chainer programs rely on that.
extern constinit thread_local ChangedValueHandler on_changed_value;

/// Throws that GraphError, or calls `on_changed_value`. The role is "input" or "output".
[[gnu::cold]] void report_changed_value(const Node& node, const char* role, int index,
                                        const Shape& shape);

}  // namespace catena
