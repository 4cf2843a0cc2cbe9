#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "static_graph/leaf_arguments.h"
#include "static_graph/step_plan.h"

namespace catena {

/// The plans of one function, from the one that was used last to the one used longest ago.
class detail::StepCache {
 public:
  StepCache(StepBody body, const StaticGraphOptions& options);

  void run(StepCall& call);
  std::string describe() const;
  StaticGraphStatistics statistics() const;
  void reset();

 private:
  struct Entry {
    Entry(std::vector<std::int64_t> own_key, RecordedStep step, bool verifies)
        : key(std::move(own_key)), plan(std::move(step), verifies) {}

    std::vector<std::int64_t> key;
    StepPlan plan;
    double seconds_to_plan = 0;
  };

  void make_key(const StepValues& arguments);
  bool run_kept_plan(StepCall& call, const LeafArguments& leaves);
  bool run_newest(StepCall& call, const LeafArguments& leaves);
  void add_plan(const StepValues& arguments);
  void note_lost_plan(const char* reason);

  StepBody body_;
  /// For arguments that LeafArguments has rewritten. It returns what it reports too.
  StepBody adapted_body_;
  StaticGraphOptions options_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;
  plan::Workspace workspace_;
  std::vector<std::int64_t> key_;
  std::int64_t calls_ = 0;
  std::int64_t recordings_ = 0;
  std::int64_t lost_plans_ = 0;
  bool has_warned_ = false;
};

}  // namespace catena
