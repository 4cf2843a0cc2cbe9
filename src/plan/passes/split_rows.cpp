// Tasks are taken in order. One that does not fit the region in hand goes before it if it can, and
// otherwise waits, with all that needs it, until the region is closed.

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "backends/cpu/parallel.h"
#include "core/rounding.h"
#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/rows.h"

namespace catena::plan {
namespace {

/// How many tasks choose a region's rows, and how many in a row may miss it before it is closed.
constexpr std::int64_t kLookAhead = 32;
/// Each chunk reads what the rows share, so that must stay in the second-level cache.
constexpr std::int64_t kMostSharedBytes = 512 << 10;
/// What a task's part of a chunk should take of the first-level cache.
constexpr std::int64_t kChunkBytes = 24 << 10;
/// Work is in the simple operations of cpu/parallel.h.
constexpr std::int64_t kWorkOfCall = 150;

struct Weight {
  std::int64_t work = 0;
  std::int64_t split_bytes = 0;
  std::int64_t shared_bytes = 0;
};

Weight weight_of(const Task& task) {
  Weight weight;
  for_each_by_rows(task, [&](const Ref& ref, int axis, bool /*is_output*/) {
    (row_step(*ref.layout, axis) != 0 ? weight.split_bytes : weight.shared_bytes) +=
        distinct_bytes(*ref.layout);
  });
  const std::int64_t size = task.output().layout->size;
  if (const auto* map = task.as<primitive::Map>()) {
    std::int64_t cost = 4;
    for (const Instruction& step : map->program->schedule().code) cost += cost_of(step.op);
    weight.work = size * cost / 4;
  } else if (const auto* gemm = task.as<primitive::Gemm>()) {
    const Shape& a = task.inputs[0].layout->shape;
    weight.work = size * a.at(gemm->transpose_a ? -2 : -1) / 16 + weight.split_bytes / 8;
  } else {
    weight.work = weight.split_bytes;
    if (task.as<primitive::Gather>() != nullptr) weight.shared_bytes = 0;
  }
  return weight;
}

/// Whether row r of the operand lies within the r-th of so many equal parts of its buffer.
bool keeps_to_its_part(const Tape& tape, const Ref& ref, int axis, std::int64_t rows) {
  const std::int64_t step = row_step(*ref.layout, axis);
  if (step <= 0 || step * rows != tape.buffers[ref.buffer].bytes) return false;
  // The first row starts in the buffer and the last ends in it, so none leaves its part.
  return ref.layout->shape[axis] == rows;
}

class RowSplitter {
 public:
  RowSplitter(Tape& tape, int threads)
      : tape_(tape),
        threads_(threads),
        old_(std::exchange(tape.tasks, {})),
        rows_(old_.size()),
        marks_(tape.buffers.size()) {
    for (std::size_t index = 0; index < old_.size(); ++index) {
      waiting_.push_back(index);
      rows_[index] = rows_to_split(index);
      old_[index].for_each_array([&](const Ref& ref) { ++marks_[ref.buffer].uses_left; });
    }
  }

  void run(std::int64_t most_bytes) {
    most_bytes_ = std::max(most_bytes, peak_in_order());
    tape_.tasks.reserve(old_.size());
    while (!waiting_.empty()) gather_region(commonest_rows());
  }

 private:
  /// Each holds the number of the last region for which it was so.
  struct Marks {
    std::int32_t read = 0, written = 0, crosses_rows = 0;
    std::int32_t read_later = 0, written_later = 0;
    std::int32_t born = 0;
    std::int32_t uses_left = 0;
  };

  bool is_pinned(std::size_t index) const {
    const Task& task = old_[index];
    return task.ends_product || (index + 1 < old_.size() && old_[index + 1].ends_product) ||
           (tape_.writes_outside(task) && task.as<primitive::Random>() == nullptr);
  }

  std::int64_t rows_to_split(std::size_t index) const {
    const Task& task = old_[index];
    const std::int64_t rows = task.device().is_cpu() && !is_pinned(index) ? rows_of(task) : 1;
    if (rows == 1) return 1;
    const Weight weight = weight_of(task);
    // A few long rows would occupy fewer threads than the task does by itself.
    const bool starves = rows < threads_ && weight.work > 2 * rows * cpu::kWorkPerThread;
    const bool fits = weight.shared_bytes <= kMostSharedBytes &&
                      weight.split_bytes / rows <= 2 * kMostSharedBytes;
    return fits && !starves ? rows : 1;
  }

  std::int64_t bytes_in_arena(BufferId buffer) const {
    return tape_.is_temporary(buffer) ? round_up(tape_.buffers[buffer].bytes, 64) : 0;
  }

  std::int64_t peak_in_order() const {
    std::vector<Marks> marks = marks_;
    std::int64_t live = 0;
    std::int64_t peak = 0;
    for (const Task& task : old_) {
      task.for_each_array([&](const Ref& ref) {
        if (std::exchange(marks[ref.buffer].born, 1) == 0) live += bytes_in_arena(ref.buffer);
      });
      peak = std::max(peak, live);
      task.for_each_array([&](const Ref& ref) {
        if (--marks[ref.buffer].uses_left == 0) live -= bytes_in_arena(ref.buffer);
      });
    }
    return peak;
  }

  std::int64_t commonest_rows() const {
    std::map<std::int64_t, int> votes{{1, 0}};
    for (std::int64_t ahead = 0; ahead < std::min(kLookAhead, std::ssize(waiting_)); ++ahead) {
      if (const std::int64_t rows = rows_[waiting_[ahead]]; rows > 1) ++votes[rows];
    }
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  bool conflicts(const Task& task, std::int32_t Marks::*read, std::int32_t Marks::*written) const {
    bool found = false;
    task.for_each_array([&](const Ref& ref) { found |= marks_[ref.buffer].*written == region_; });
    for (const Ref& output : task.outputs) found |= marks_[output.buffer].*read == region_;
    return found;
  }

  void mark(const Task& task, std::int32_t Marks::*read, std::int32_t Marks::*written) {
    task.for_each_read([&](const Ref& input) { marks_[input.buffer].*read = region_; });
    for (const Ref& output : task.outputs) marks_[output.buffer].*written = region_;
  }

  /// No row may touch another's part of a buffer that the region writes.
  bool fits_region(const Task& task, std::int64_t rows) const {
    bool fits = true;
    for_each_by_rows(task, [&](const Ref& ref, int axis, bool is_output) {
      const Marks& marks = marks_[ref.buffer];
      const bool is_written = marks.written == region_ ||
                              std::ranges::count(task.outputs, ref.buffer, &Ref::buffer) != 0;
      if (is_written) fits &= keeps_to_its_part(tape_, ref, axis, rows);
      if (is_output) fits &= marks.crosses_rows != region_;
    });
    return fits;
  }

  std::int64_t new_bytes(const Task& task) const {
    std::int64_t bytes = 0;
    for (const Ref& output : task.outputs)
      bytes += marks_[output.buffer].born == 0 ? bytes_in_arena(output.buffer) : 0;
    return bytes;
  }

  /// What a region uses up stays until its last chunk is done, unless the region made it too.
  void account_for(const Task& task, bool is_member) {
    task.for_each_array([&](const Ref& ref) {
      Marks& marks = marks_[ref.buffer];
      const std::int64_t bytes = bytes_in_arena(ref.buffer);
      if (marks.born == 0) {
        marks.born = is_member ? region_ : kNone;
        live_bytes_ += bytes;
      }
      if (--marks.uses_left != 0) return;
      const bool is_held = marks.born != region_ && (is_member || marks.read == region_);
      (is_held ? freed_at_close_ : live_bytes_) -= bytes;
    });
  }

  void gather_region(std::int64_t rows) {
    ++region_;
    std::vector<std::size_t> members;
    std::vector<std::size_t> later;
    for (std::int64_t misses = 0; misses < kLookAhead && !waiting_.empty(); waiting_.pop_front()) {
      const std::size_t index = waiting_.front();
      Task& task = old_[index];
      const bool is_first = members.empty() && later.empty();
      const bool must_wait = conflicts(task, &Marks::read_later, &Marks::written_later) ||
                             (is_pinned(index) && !is_first);
      if (!must_wait && !is_first && live_bytes_ + new_bytes(task) > most_bytes_) break;
      if (!must_wait && rows > 1 && rows_[index] == rows && fits_region(task, rows)) {
        account_for(task, true);
        mark(task, &Marks::read, &Marks::written);
        for_each_by_rows(task, [&](const Ref& ref, int axis, bool /*is_output*/) {
          if (!keeps_to_its_part(tape_, ref, axis, rows)) marks_[ref.buffer].crosses_rows = region_;
        });
        members.push_back(index);
        misses = 0;
        continue;
      }
      ++misses;
      if (must_wait || conflicts(task, &Marks::read, &Marks::written)) {
        mark(task, &Marks::read_later, &Marks::written_later);
        later.push_back(index);
      } else {
        account_for(task, false);
        tape_.tasks.push_back(std::move(task));
      }
    }
    waiting_.insert(waiting_.begin(), later.begin(), later.end());
    live_bytes_ += std::exchange(freed_at_close_, 0);
    close_region(members, rows);
  }

  void close_region(const std::vector<std::size_t>& members, std::int64_t rows) {
    Region region{tape_.tasks.size(), tape_.tasks.size() + members.size(), rows};
    std::int64_t work = 1;
    std::int64_t work_of_chunk = 0;
    std::int64_t row_bytes = 1;
    for (const std::size_t index : members) {
      const Weight weight = weight_of(old_[index]);
      work += weight.work;
      work_of_chunk += kWorkOfCall + weight.shared_bytes / 16;
      row_bytes = std::max(row_bytes, weight.split_bytes / rows);
      tape_.tasks.push_back(std::move(old_[index]));
    }
    if (members.size() < 2) return;
    const std::int64_t gain = (work - work_of_chunk) / cpu::kWorkPerThread;
    region.threads = static_cast<int>(std::clamp<std::int64_t>(std::min(gain, rows), 1, threads_));
    const std::int64_t share = divide_up(rows, region.threads);
    const std::int64_t wanted =
        std::max(kChunkBytes / row_bytes, divide_up(4 * work_of_chunk * rows, work));
    // Chunks that divide a thread's share keep the threads level.
    std::int64_t chunks = std::max<std::int64_t>(share / wanted, 1);
    for (std::int64_t more = chunks; more <= 2 * chunks; ++more) {
      if (share % more != 0) continue;
      chunks = more;
      break;
    }
    region.chunk = divide_up(share, chunks);
    region.threads =
        static_cast<int>(std::min<std::int64_t>(region.threads, divide_up(rows, region.chunk)));
    if (region.chunk < rows) tape_.regions.push_back(region);
  }

  Tape& tape_;
  int threads_;
  std::vector<Task> old_;
  std::vector<std::int64_t> rows_;
  std::vector<Marks> marks_;
  std::deque<std::size_t> waiting_;
  std::int32_t region_ = 0;
  std::int64_t most_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  /// Negative.
  std::int64_t freed_at_close_ = 0;
};

}  // namespace

void split_rows(Tape& tape, int threads, std::int64_t most_bytes) {
  RowSplitter(tape, threads).run(most_bytes);
}

}  // namespace catena::plan
