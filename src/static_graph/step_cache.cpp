#include "static_graph/step_cache.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <unordered_set>

#include "catena/core/runtime.h"
#include "plan/describe.h"
#include "static_graph/reports.h"
#include "static_graph/verify.h"

namespace catena::detail {
namespace {

/// It warns from this many lost plans on, unless each served so many calls that it paid.
constexpr std::int64_t kLostPlansToWarn = 8;
constexpr std::int64_t kCallsThatPayForPlan = 100;

/// Debug mode reads every value, so the step runs by itself. State still leaves without its graph.
class DebuggedStep final : public StepRecording {
 public:
  DebuggedStep() = default;
  DebuggedStep(const DebuggedStep&) = delete;
  DebuggedStep& operator=(const DebuggedStep&) = delete;
  ~DebuggedStep() {
    for (const auto& state : seen_) *state = state->detach();
  }

  void use_state(const std::shared_ptr<Variable>& state, bool /*reads*/) override {
    seen_.insert(state);
  }

 private:
  std::unordered_set<std::shared_ptr<Variable>> seen_;
};

void run_debugged(const StepBody& body, StepCall& call) {
  DebuggedStep step;
  const ConfigScope<StepRecording*> debugging(this_thread.step, &step);
  body(call.arguments, call.results);
  for (Variable& result : call.results.arrays) result = result.detach();
}

std::int64_t code_of(Device device) { return device.is_cpu() ? -1 : device.index(); }

}  // namespace

StepCache::StepCache(StepBody body, const StaticGraphOptions& options) : options_(options) {
  if (!body) fail<ValueError>("static_graph", "the function is empty");
  if (options.max_plans < 1)
    fail<ValueError>("static_graph", "max_plans must be at least 1, but is {}", options.max_plans);
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    fail<ValueError>("static_graph", "tolerance must be finite and not negative, but is {}",
                     options.tolerance);
  }
  body_ = std::move(body);
  adapted_body_ = with_reports(LeafArguments::adapt(std::ref(body_)));
}

void StepCache::make_key(const StepValues& arguments) {
  const auto& [train, enable_backprop, debug, dtype, fast_paths, device, tf32, deterministic,
               product_dtype, in_recomputing] = config();
  key_.assign({train, enable_backprop, static_cast<int>(dtype), fast_paths, code_of(device), tf32,
               deterministic, static_cast<int>(product_dtype.value_or(float32)), in_recomputing,
               num_threads(), std::ssize(arguments.words)});
  key_.insert(key_.end(), arguments.words.begin(), arguments.words.end());
  for (const Variable& argument : arguments.arrays) {
    key_.push_back(argument.defined() ? argument.ndim() : -1);
    if (!argument.defined()) continue;
    const View& view = view_of(argument.array());
    key_.insert(key_.end(), {static_cast<int>(view.dtype), code_of(view.device)});
    for (int axis = 0; axis < view.shape.ndim(); ++axis) {
      key_.insert(key_.end(), {view.shape[axis], view.shape[axis] > 1 ? view.strides[axis] : 0});
    }
  }
}

void StepCache::run(StepCall& call) {
  // Inside another step it is part of that one.
  if (this_thread.step != nullptr) return body_(call.arguments, call.results);
  if (config().debug) return run_debugged(body_, call);

  const std::scoped_lock lock(mutex_);
  ++calls_;
  const LeafArguments leaves(call.arguments);
  make_key(call.arguments);
  if (!run_kept_plan(call, leaves)) {
    add_plan(call.arguments);
    if (!entries_.front().plan.bind(call.arguments.arrays) || !run_newest(call, leaves)) {
      fail<RecordingError>(
          "static_graph", "the step changes the arrays or the optimizer that it was recorded with");
    }
  }
  pass_on_reports(call.results);
  leaves.take_gradients(call.results);
}

bool StepCache::run_kept_plan(StepCall& call, const LeafArguments& leaves) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entry->key != key_) {
      ++entry;
    } else if (const char* reason = entry->plan.outdated_by()) {
      entry = entries_.erase(entry);
      note_lost_plan(reason);
    } else if (entry->plan.bind(call.arguments.arrays)) {
      entries_.splice(entries_.begin(), entries_, entry);
      if (run_newest(call, leaves)) return true;
      entries_.pop_front();
      note_lost_plan("an optimizer's settings chose another formula");
      return false;
    } else {
      ++entry;
    }
  }
  return false;
}

bool StepCache::run_newest(StepCall& call, const LeafArguments& leaves) {
  StepPlan& plan = entries_.front().plan;
  leaves.require_apart([&](const Variable& leaf) {
    const auto is_its_place = [&](const PlaceUse& use) {
      return use.place.cell() == VariableAccess::cell(leaf);
    };
    return std::ranges::any_of(plan.recorded().places, is_its_place);
  });
  return options_.verify ? run_verified(plan, adapted_body_, call, workspace_, options_.tolerance)
                         : plan.run(workspace_, call.results);
}

void StepCache::add_plan(const StepValues& arguments) {
  // An outdated plan may be all that keeps an old model in memory.
  entries_.remove_if([](const Entry& entry) { return entry.plan.outdated_by() != nullptr; });
  const std::int64_t start = Profile::now();
  Entry& entry =
      entries_.emplace_front(key_, record_step(adapted_body_, arguments), options_.verify);
  entry.seconds_to_plan = static_cast<double>(Profile::now() - start) * 1e-9;
  ++recordings_;
  if (std::ssize(entries_) <= options_.max_plans) return;
  entries_.pop_back();
  note_lost_plan(
      "the calls differ in more ways than max_plans: in shapes, dtypes, strides, modes or plain "
      "numbers");
}

void StepCache::note_lost_plan(const char* reason) {
  ++lost_plans_;
  if (has_warned_ || lost_plans_ < kLostPlansToWarn || calls_ > lost_plans_ * kCallsThatPayForPlan)
    return;
  has_warned_ = true;
  fmt::print(stderr,
             "catena: static_graph has recorded a step {} times in {} calls, which is slower than "
             "running it by itself. The last plan was lost because {}. Pass what changes as an "
             "array, and pad to a few shapes.\n",
             recordings_, calls_, reason);
}

std::string StepCache::describe() const {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty()) return {};
  const StepPlan& plan = entries_.front().plan;
  return fmt::format("{} launches became {} tasks, in an arena of {} bytes\n{}", plan.launches(),
                     plan.tape().tasks.size(), plan.arena_bytes(), plan::describe(plan.tape()));
}

StaticGraphStatistics StepCache::statistics() const {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty()) return {calls_, recordings_};
  const Entry& last = entries_.front();
  return {calls_,
          recordings_,
          std::ssize(entries_),
          last.plan.launches(),
          std::ssize(last.plan.tape().tasks),
          last.plan.arena_bytes(),
          last.plan.eager_bytes(),
          last.seconds_to_plan};
}

void StepCache::reset() {
  const std::scoped_lock lock(mutex_);
  entries_.clear();
  workspace_ = {};
}

}  // namespace catena::detail
