// What a replay costs, in measures that do not depend on the machine.

#include <dlfcn.h>
#include <malloc.h>

#include "static_graph/models.h"
#include "support/work.h"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {
thread_local std::int64_t heap_requests = 0;
}

// It hands on to the usual one, which is ASan's where that is preloaded.
void* operator new(std::size_t bytes) {  // NOLINT(misc-new-delete-overloads)
  static const auto usual = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  ++heap_requests;
  return usual(bytes);
}
#else
namespace {
const std::int64_t heap_requests = -1;
}
#endif

namespace catena::test {
namespace {

struct CopyTask {
  explicit CopyTask(std::int64_t steps) : xs(uniform({steps, 2, 3})) {
    adam.add_hook(GradientClipping(1));
  }

  DNC dnc{3, 3, {.hidden_size = 8, .memory_width = 4}};
  Adam adam{dnc};
  Array xs;
  StaticGraph<Variable(const Variable&)> step = static_graph([this](const Variable& given) {
    return adam.minimize(mean_squared_error(dnc(dnc.initial_state(2, 5), given).y, given));
  });
};

TEST(Cost, AReplayAsksTheHeapForNothingAndBuildsNoGraph) {
  if (heap_requests < 0) GTEST_SKIP() << "the sanitizer owns the heap";
  const auto on_cpu = using_device(Device());
  const CopyTask task(4);
  for (int call = 0; call < 3; ++call) task.step(task.xs);
  const std::int64_t requests = heap_requests;
  const std::size_t in_use = mallinfo2().uordblks;
  const std::uint64_t nodes = this_thread.clock;
  for (int call = 0; call < 20; ++call) task.step(task.xs);
  EXPECT_EQ(heap_requests, requests);
  EXPECT_EQ(mallinfo2().uordblks, in_use);
  EXPECT_EQ(this_thread.clock, nodes);
}

TEST(HugeCost, APlanOfAThousandStepsIsInProportion) {
  const auto on_cpu = using_device(Device());
  // Composed, a step of the DNC is the many small tasks that make planning hard.
  const auto composed = using_config(&Config::fast_paths, false);
  const auto planned = [](std::int64_t steps) {
    const CopyTask task(steps);
    const std::int64_t before = heap_requests;
    EXPECT_TRUE(std::isfinite(task.step(task.xs).item()));
    EXPECT_LE(task.step.statistics().arena_bytes, task.step.statistics().eager_bytes);
    return std::pair(task.step.statistics().tasks, heap_requests - before);
  };
  const auto [tasks, requests] = planned(100);
  const auto [more_tasks, more_requests] = planned(1000);
  EXPECT_LE(more_tasks, 11 * tasks);
  EXPECT_LE(more_requests, 11 * requests);
}

}  // namespace
}  // namespace catena::test
