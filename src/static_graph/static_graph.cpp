#include "catena/static_graph/static_graph.h"

#include <utility>

#include "static_graph/step_cache.h"

namespace catena {
namespace {

struct SpareLists {
  detail::StepValues arguments;
  detail::StepValues results;
};

thread_local SpareLists spare_lists;

void give_back(detail::StepValues& list, detail::StepValues& spare) {
  list.arrays.clear();
  list.words.clear();
  spare = std::move(list);
}

void require_outside_step(const char* function) {
  if (this_thread.step == nullptr) return;
  fail<RecordingError>(
      function, "a plan cannot be looked at or dropped inside a step. Call it between the steps");
}

}  // namespace

detail::StepCall::StepCall()
    : arguments(std::exchange(spare_lists.arguments, {})),
      results(std::exchange(spare_lists.results, {})) {}

detail::StepCall::~StepCall() {
  give_back(arguments, spare_lists.arguments);
  give_back(results, spare_lists.results);
}

StaticGraphBase::StaticGraphBase(detail::StepBody body, const StaticGraphOptions& options)
    : cache_(std::make_shared<detail::StepCache>(std::move(body), options)) {}

detail::StepCache& StaticGraphBase::cache() const {
  if (cache_ == nullptr) fail<ValueError>("static_graph", "it was moved from");
  return *cache_;
}

void StaticGraphBase::run(detail::StepCall& call) const { cache().run(call); }

std::string StaticGraphBase::plan() const {
  require_outside_step("plan");
  return cache().describe();
}

StaticGraphStatistics StaticGraphBase::statistics() const {
  require_outside_step("statistics");
  return cache().statistics();
}

void StaticGraphBase::reset() const {
  require_outside_step("reset");
  cache().reset();
}

}  // namespace catena
