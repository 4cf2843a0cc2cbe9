// Tasks are taken in order. One that does not fit the region in hand goes before it if it can, and
// otherwise waits, with all that needs it, until the region is closed.

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "plan/chunks.h"
#include "plan/live_bytes.h"
#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/rows.h"

namespace catena::plan {
namespace {

/// How many tasks choose a region's rows, and how many in a row may miss it before it is closed.
constexpr std::int64_t kLookAhead = 32;

/// Whether row r of the operand lies within the r-th of so many equal parts of its buffer. As the
/// first row starts in the buffer and the last ends in it, the step between rows decides.
bool keeps_to_its_part(const Tape& tape, const Ref& ref, int axis, std::int64_t rows) {
  const std::int64_t step = row_step(*ref.layout, axis);
  return step > 0 && step * rows == tape.buffers[ref.buffer].bytes;
}

/// `total = parts[0] + parts[1] + ...`, or `total += ...`. Both are dense, and laid out alike.
Task sum_of_parts(Tape& tape, Ref total, BufferId parts, std::int64_t count, bool adds,
                  Origin origin) {
  const std::int64_t bytes = distinct_bytes(*total.layout);
  const std::int64_t size = bytes / item_size(total.layout->dtype);
  total.layout = size == 1 ? tape.layouts->like(*total.layout, {}, {})
                           : tape.layouts->like(*total.layout, {size}, {1});
  MapBuilder builder(tape, total.layout->dtype);
  MapBuilder::ValueId sum = builder.read(adds ? total : Ref{parts, 0, total.layout});
  for (std::int64_t part = adds ? 0 : 1; part < count; ++part) {
    sum = builder.apply(program_of(Op::add),
                        std::array{sum, builder.read({parts, part * bytes, total.layout})})[0];
  }
  builder.write(total, sum);
  return builder.finish(origin);
}

class RowSplitter {
 public:
  RowSplitter(Tape& tape, int threads, std::int64_t most_bytes)
      : tape_(tape), threads_(threads), most_bytes_(most_bytes), marks_(tape.buffers.size()) {
    for (const std::int64_t bytes : live_bytes(tape)) most_bytes_ = std::max(most_bytes_, bytes);
    std::vector<Task> tasks = std::exchange(tape.tasks, {});
    tape.tasks.reserve(tasks.size());
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      Task& task = tasks[index];
      task.for_each_array([&](const Ref& ref) { ++marks_[ref.buffer].uses_left; });
      const bool is_pinned = task.ends_product ||
                             (index + 1 < tasks.size() && tasks[index + 1].ends_product) ||
                             (tape.writes_outside(task) && task.as<primitive::Random>() == nullptr);
      const bool may_split = !is_pinned && task.device().is_cpu();
      const std::int64_t rows = may_split ? rows_of(task) : 1;
      const std::int64_t summed_rows = may_split ? summed_rows_of(task) : 1;
      Waiting& waiting = waiting_.emplace_back(Waiting{std::move(task), is_pinned});
      if (rows > 1 && suits_chunks(waiting.task, rows, threads)) waiting.rows = rows;
      const ConfigScope as_sum(waiting.task.sums_rows, true);
      if (summed_rows > 1 && suits_chunks(waiting.task, summed_rows, threads))
        waiting.summed_rows = summed_rows;
    }
  }

  void run() {
    while (!waiting_.empty()) gather_region(commonest_rows());
  }

 private:
  struct Waiting {
    Task task;
    /// It stays behind everything before it, so that a failed step has changed no parameter.
    bool is_pinned = false;
    // The rows of the regions that it can join.
    std::int64_t rows = kNone;
    std::int64_t summed_rows = kNone;
  };
  /// All but the last hold the number of the last region for which it was so.
  struct Marks {
    std::int32_t read = 0, written = 0, crosses_rows = 0;
    std::int32_t read_later = 0, written_later = 0;
    std::int32_t born = 0;
    std::int32_t uses_left = 0;
  };
  /// A task in `later_` that will add up the parts in its input, once their number is known.
  struct PendingSum {
    std::size_t later;
    bool adds;
  };

  std::int64_t commonest_rows() const {
    std::map<std::int64_t, int> votes{{1, 0}};
    for (std::int64_t ahead = 0; ahead < std::min(kLookAhead, std::ssize(waiting_)); ++ahead) {
      if (waiting_[ahead].rows > 1) ++votes[waiting_[ahead].rows];
    }
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  /// A partial sum goes to a buffer of its own, so the output that it stands for does not count.
  bool conflicts(const Task& task, std::int32_t Marks::*read, std::int32_t Marks::*written) const {
    bool found = false;
    task.for_each_read(
        [&](const Ref& input) { found |= marks_[input.buffer].*written == region_; });
    for (const Ref& output : task.outputs) {
      const Marks& marks = marks_[output.buffer];
      found |=
          !is_partial_sum(task, output) && (marks.*read == region_ || marks.*written == region_);
    }
    return found;
  }

  void mark(const Task& task, std::int32_t Marks::*read, std::int32_t Marks::*written) {
    task.for_each_read([&](const Ref& input) { marks_[input.buffer].*read = region_; });
    for (const Ref& output : task.outputs) marks_[output.buffer].*written = region_;
  }

  /// No row may touch another's part of a buffer that the region writes.
  bool fits_region(const Task& task, std::int64_t rows) const {
    bool fits = !conflicts(task, &Marks::read_later, &Marks::written_later);
    for_each_by_rows(task, [&](const Ref& ref, int axis, bool is_output) {
      if (is_output && is_partial_sum(task, ref)) return;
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
    for (const Ref& output : task.outputs) {
      if (marks_[output.buffer].born == 0) bytes += bytes_in_arena(tape_.buffers[output.buffer]);
    }
    return bytes;
  }

  /// What a region uses up stays until its last chunk is done, unless the region made it too.
  void account_for(const Task& task, bool is_member) {
    task.for_each_array([&](const Ref& ref) {
      Marks& marks = marks_[ref.buffer];
      const std::int64_t bytes = bytes_in_arena(tape_.buffers[ref.buffer]);
      if (marks.born == 0) {
        marks.born = is_member ? region_ : kNone;
        live_bytes_ += bytes;
      }
      if (--marks.uses_left != 0) return;
      const bool is_held = marks.born != region_ && (is_member || marks.read == region_);
      is_held ? freed_at_close_ += bytes : live_bytes_ -= bytes;
    });
  }

  void postpone(Waiting waiting) {
    mark(waiting.task, &Marks::read_later, &Marks::written_later);
    later_.push_back(std::move(waiting));
  }

  void redirect_partial_sums(Task& task) {
    for (Ref& output : task.outputs) {
      if (!is_partial_sum(task, output)) continue;
      // Its size is 0 for now, which keeps it out of the accounts.
      const Ref parts{tape_.add({}), 0, output.layout};
      marks_.resize(tape_.buffers.size());
      sums_.push_back({later_.size(), updates(task)});
      postpone({Task{primitive::Map{}, {parts}, {std::exchange(output, parts)}, task.origin}});
    }
    if (auto* gemm = std::get_if<primitive::Gemm>(&task.primitive)) gemm->accumulate = false;
  }

  bool try_to_join(Waiting& waiting, std::int64_t rows) {
    Task& task = waiting.task;
    if (waiting.rows != rows || !fits_region(task, rows)) {
      task.sums_rows = waiting.summed_rows == rows && !members_.empty();
      task.sums_rows = task.sums_rows && fits_region(task, rows);
      if (!task.sums_rows) return false;
      redirect_partial_sums(task);
    }
    account_for(task, true);
    mark(task, &Marks::read, &Marks::written);
    for_each_by_rows(task, [&](const Ref& ref, int axis, bool /*is_output*/) {
      if (!keeps_to_its_part(tape_, ref, axis, rows)) marks_[ref.buffer].crosses_rows = region_;
    });
    members_.push_back(std::move(task));
    return true;
  }

  void gather_region(std::int64_t rows) {
    ++region_;
    for (std::int64_t misses = 0; misses < kLookAhead && !waiting_.empty(); waiting_.pop_front()) {
      Waiting& waiting = waiting_.front();
      const Task& task = waiting.task;
      const bool is_first = members_.empty() && later_.empty();
      const bool must_wait = conflicts(task, &Marks::read_later, &Marks::written_later) ||
                             (waiting.is_pinned && !is_first);
      if (!must_wait && !is_first && live_bytes_ + new_bytes(task) > most_bytes_) break;
      misses = try_to_join(waiting, rows) ? 0 : misses + 1;
      if (misses == 0) continue;
      if (must_wait || conflicts(task, &Marks::read, &Marks::written)) {
        postpone(std::move(waiting));
      } else {
        account_for(task, false);
        tape_.tasks.push_back(std::move(waiting.task));
      }
    }
    close_region(rows);
  }

  void close_region(std::int64_t rows) {
    Region region{tape_.tasks.size(), tape_.tasks.size() + members_.size(), rows};
    choose_chunks(region, members_, threads_);
    if (region.chunk < rows) tape_.regions.push_back(region);
    for (Task& task : std::exchange(members_, {})) {
      task.sums_rows = task.sums_rows && region.chunk < rows;
      tape_.tasks.push_back(std::move(task));
    }
    for (const auto& [index, adds] : std::exchange(sums_, {})) {
      Task& task = later_[index].task;
      const BufferId parts = task.inputs[0].buffer;
      const std::int64_t count = divide_up(rows, region.chunk);
      tape_.buffers[parts].bytes = count * distinct_bytes(*task.output().layout);
      live_bytes_ += bytes_in_arena(tape_.buffers[parts]);
      task = sum_of_parts(tape_, task.output(), parts, count, adds, task.origin);
      marks_[parts].uses_left = static_cast<std::int32_t>(count);
      marks_[task.output().buffer].uses_left += adds ? 1 : 0;
    }
    waiting_.insert(waiting_.begin(), std::make_move_iterator(later_.begin()),
                    std::make_move_iterator(later_.end()));
    later_.clear();
    live_bytes_ -= std::exchange(freed_at_close_, 0);
  }

  Tape& tape_;
  int threads_;
  std::int64_t most_bytes_;
  std::vector<Marks> marks_;
  std::deque<Waiting> waiting_;
  std::int64_t live_bytes_ = 0;

  // Of the region in hand.
  std::int32_t region_ = 0;
  std::vector<Task> members_;
  std::vector<Waiting> later_;
  std::vector<PendingSum> sums_;
  std::int64_t freed_at_close_ = 0;
};

}  // namespace

void split_rows(Tape& tape, int threads, std::int64_t most_bytes) {
  RowSplitter(tape, threads, most_bytes).run();
}

}  // namespace catena::plan
