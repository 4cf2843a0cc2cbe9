#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <memory>

#include "array/internal.h"
#include "plan/describe.h"
#include "plan/passes.h"
#include "plan/recorder.h"
#include "support/functions.h"

namespace catena::test {

/// The tape of a function of captured arrays, for one pass at a time to work on.
class Taped final : private LaunchSink {
 public:
  using Pass = std::function<void(plan::Tape&)>;

  /// The function may write to the arrays in `written`, and returns arrays that it has computed.
  explicit Taped(std::function<Arrays()> function, Arrays written = {})
      : function_(std::move(function)), written_(std::move(written)) {
    {
      const ConfigScope<LaunchSink*> listening(this_thread.sink, this);
      for (const Array& result : function_()) recorder_.add_result(view_of(result));
    }
    recording_ = recorder_.finish(false);
    plan::normalize_maps(tape());
  }

  plan::Tape& tape() { return recording_.tape; }
  std::string text() { return plan::describe(tape()); }
  std::size_t size() { return tape().tasks.size(); }
  template <class Kind>
  std::int64_t count() {
    return std::ranges::count_if(tape().tasks,
                                 [](const plan::Task& task) { return task.as<Kind>() != nullptr; });
  }

  /// Runs the passes, and then says whether the tape still does what the function does.
  Verdict survives(std::initializer_list<Pass> passes) {
    for (const Pass& pass : passes) pass(tape());
    const Arrays want = outcome(function_);
    const Arrays got = outcome([&] { return replay(); });
    for (std::size_t index = 0; index < want.size(); ++index) {
      if (Verdict verdict = matches(got[index], want[index], 2e-4, 2e-4); !verdict) {
        return verdict << ", in array " << index << " of\n" << text();
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  void run(const Launch& work) override { recorder_.record(work, false); }

  /// The results and what was written, which it then undoes.
  Arrays outcome(const std::function<Arrays()>& function) const {
    Arrays before;
    for (const Array& array : written_) before.push_back(array.copy());
    seed(1);
    Arrays results = function();
    for (const Array& array : written_) results.push_back(array.copy());
    for (std::size_t index = 0; index < before.size(); ++index)
      written_[index].assign(before[index]);
    return results;
  }

  Arrays replay() {
    plan::Replayer replayer(tape(), plan::plan_arena(tape()));
    for (const plan::Source& source : recording_.sources)
      replayer.bind(source.buffer, source.storage->data - source.offset);
    Arrays results;
    for (const plan::Ref& ref : recording_.results) {
      replayer.bind(
          ref.buffer,
          view_of(results.emplace_back(allocate_like(*ref.layout, ref.layout->dtype))).data);
    }
    plan::Workspace workspace;
    replayer.run(workspace);
    return results;
  }

  std::function<Arrays()> function_;
  Arrays written_;
  plan::Recorder recorder_{std::make_shared<plan::Layouts>()};
  plan::Recording recording_;
};

inline Array some(const Shape& shape, Dtype dtype = float32) {
  return uniform(shape, -1, 1, dtype);
}

}  // namespace catena::test
