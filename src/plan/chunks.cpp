#include "plan/chunks.h"

#include <algorithm>

#include "backends/cpu/parallel.h"
#include "plan/map_builder.h"
#include "plan/rows.h"

namespace catena::plan {
namespace {

/// Each chunk reads what the rows share, so that must stay in the second-level cache.
constexpr std::int64_t kMostSharedBytes = 512 << 10;
/// What a task's part of a chunk should take of the first-level cache.
constexpr std::int64_t kChunkBytes = 24 << 10;
/// Work is in the simple operations of cpu/parallel.h.
constexpr std::int64_t kWorkOfCall = 150;
/// A partial sum is over so many rows at least, and one Map adds so many parts at most.
constexpr std::int64_t kFewestSummedRows = 16;
constexpr std::int64_t kMostPartialSums = MapBuilder::kMostInputs - 1;

struct Demand {
  std::int64_t work = 0;
  std::int64_t split_bytes = 0;
  std::int64_t shared_bytes = 0;
};

Demand demand_of(const Task& task) {
  Demand demand;
  for_each_by_rows(task, [&](const Ref& ref, int axis, bool /*is_output*/) {
    (row_step(*ref.layout, axis) != 0 ? demand.split_bytes : demand.shared_bytes) +=
        distinct_bytes(*ref.layout);
  });
  const std::int64_t size = task.output().layout->size;
  if (const auto* map = task.as<primitive::Map>()) {
    std::int64_t cost = 4;
    for (const Instruction& step : map->program->schedule().code) cost += cost_of(step.op);
    demand.work = size * cost / 4;
  } else if (const auto* gemm = task.as<primitive::Gemm>()) {
    const Shape& a = task.inputs[0].layout->shape;
    demand.work = size * a.at(gemm->transpose_a ? -2 : -1) / 16 + demand.split_bytes / 8;
  } else if (task.as<primitive::MemoryAccess>() != nullptr) {
    demand.work = demand.split_bytes / 16;
  } else {
    demand.work = demand.split_bytes;
    if (task.as<primitive::Gather>() != nullptr) demand.shared_bytes = 0;
  }
  return demand;
}

}  // namespace

bool suits_chunks(const Task& task, std::int64_t rows, int threads) {
  const Demand demand = demand_of(task);
  if (task.sums_rows && (rows < 2 * kFewestSummedRows ||
                         demand.shared_bytes * rows > kFewestSummedRows * demand.split_bytes)) {
    return false;
  }
  // A few long rows would occupy fewer threads than the task does by itself.
  const bool starves = rows < threads && demand.work > 2 * rows * cpu::kWorkPerThread;
  return !starves && demand.shared_bytes <= kMostSharedBytes &&
         demand.split_bytes / rows <= 2 * kMostSharedBytes;
}

void choose_chunks(Region& region, std::span<const Task> tasks, int threads) {
  const std::int64_t rows = region.chunk = region.rows;
  if (tasks.size() < 2) return;
  std::int64_t work = 1;
  std::int64_t work_of_chunk = 0;
  std::int64_t row_bytes = 1;
  std::int64_t least = 1;
  for (const Task& task : tasks) {
    const Demand demand = demand_of(task);
    work += demand.work;
    work_of_chunk += kWorkOfCall + demand.shared_bytes / 16;
    row_bytes = std::max(row_bytes, demand.split_bytes / rows);
    if (task.sums_rows) least = std::max(kFewestSummedRows, divide_up(rows, kMostPartialSums));
  }
  const std::int64_t used = std::clamp<std::int64_t>(
      std::min((work - work_of_chunk) / cpu::kWorkPerThread, rows / least), 1, threads);
  const std::int64_t share = divide_up(rows, used);
  const std::int64_t wanted =
      std::max({kChunkBytes / row_bytes, divide_up(4 * work_of_chunk * rows, work), least});
  // Chunks that divide a thread's share keep the threads level.
  std::int64_t chunks = std::max<std::int64_t>(share / wanted, 1);
  for (std::int64_t more = chunks; more <= 2 * chunks && share / more >= least; ++more) {
    if (share % more != 0) continue;
    chunks = more;
    break;
  }
  region.chunk = divide_up(share, chunks);
  region.threads = static_cast<int>(std::min(used, divide_up(rows, region.chunk)));
}

}  // namespace catena::plan
