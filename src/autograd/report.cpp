#include "catena/autograd/report.h"

#include "autograd/reporter.h"
#include "catena/core/config.h"
#include "core/fail.h"

namespace catena {
namespace {

/// `forget` has already reported from its first run.
Reporter* listener_for(std::string_view name) {
  if (name.empty()) fail<ValueError>("report", "the name is empty");
  return config().in_recomputing ? nullptr : current_reporter();
}

}  // namespace

Reporter*& current_reporter() {
  thread_local Reporter* reporter = nullptr;
  return reporter;
}

std::weak_ptr<GraphWatcher>& graph_watcher() {
  thread_local std::weak_ptr<GraphWatcher> watcher;
  return watcher;
}

void report(std::string_view name, const Variable& value) {
  if (!value.defined()) fail<ValueError>("report", "\"{}\" is not defined", name);
  if (Reporter* reporter = listener_for(name)) reporter->take(name, value.array());
}

void report(std::string_view name, double value) {
  if (Reporter* reporter = listener_for(name)) reporter->take(name, value);
}

}  // namespace catena
