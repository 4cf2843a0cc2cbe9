#pragma once

#include <string>

#include "autograd/node.h"

namespace catena {

/// Where the backward passes of Chainer programs differ from those of C++.
struct PassManners {
  /// If set, a saved value that was changed in place is no GraphError: this gets the message, and
  /// unless it throws the pass goes on with the new value.
  void (*on_changed_value)(const std::string& message) = nullptr;
  /// Whether nodes run for leaves that are gone, since their turns may have other effects.
  bool serves_dead_leaves = false;
  /// If set, it is called before each node, and may throw to end the pass.
  void (*poll)() = nullptr;
};

extern constinit thread_local PassManners pass_manners;

/// Throws that GraphError, or calls `on_changed_value`. The role is "input" or "output".
[[gnu::cold]] void report_changed_value(const Node& node, const char* role, int index,
                                        const Shape& shape);

}  // namespace catena
