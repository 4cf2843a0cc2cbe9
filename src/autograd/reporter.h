#pragma once

#include <memory>
#include <string_view>

#include "catena/autograd/variable.h"

// Who listens to what a thread computes.
namespace catena {

/// Takes what `report` is given.
class Reporter {
 public:
  virtual void take(std::string_view name, const Array& value) = 0;
  virtual void take(std::string_view name, double value) = 0;

 protected:
  ~Reporter() = default;
};

/// The calling thread's, or null.
Reporter*& current_reporter();

/// Sees the graph of the next backward pass.
class GraphWatcher {
 public:
  virtual void see(const Variable& output) = 0;

 protected:
  ~GraphWatcher() = default;
};

/// The calling thread's. A backward pass takes it away.
std::weak_ptr<GraphWatcher>& graph_watcher();

}  // namespace catena
