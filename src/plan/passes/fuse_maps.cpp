// Each Map takes in the earlier Maps that only it has needed so far, and then joins the latest of
// the tasks that it must follow, if that is a Map too.

#include <algorithm>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"

namespace catena::plan {
namespace {

/// A task that moved further would keep its operands in memory for longer.
constexpr std::int32_t kFarthestMove = 48;

class MapFuser {
 public:
  explicit MapFuser(Tape& tape)
      : tape_(tape),
        uses_(tape),
        groups_(tape.tasks.size()),
        group_of_(tape.tasks.size()),
        last_uses_(tape.buffers.size()),
        reads_left_(tape.buffers.size()) {
    for (BufferId buffer = 0; buffer < std::ssize(reads_left_); ++buffer)
      reads_left_[buffer] = uses_[buffer].reads;
  }

  void run() {
    for (std::int32_t position = 0; position < std::ssize(groups_); ++position) {
      start_group(position);
      if (groups_[position].is_map) grow(position);
      if (may_refuse(tape_.tasks[position])) last_check_ = position;
    }
    std::vector<Task> fused;
    for (Group& group : groups_) {
      if (group.members.size() == 1) fused.push_back(std::move(tape_.tasks[group.members[0]]));
      if (group.members.size() > 1) fused.push_back(build(group));
    }
    tape_.tasks = std::move(fused);
  }

 private:
  struct Written {
    Ref ref;
    bool is_exact;
  };
  struct Read {
    Ref ref;
    std::int32_t times;
  };
  /// Tasks that will run as one, at the position that is its index.
  struct Group {
    std::vector<std::int32_t> members;
    /// Tasks that it must follow, and that must follow it. They may have become members.
    std::vector<std::int32_t> before, after;
    std::vector<Read> reads;
    /// What is needed outside it, as far as is known.
    std::vector<Written> writes;
    const Shape* shape = nullptr;
    Dtype compute = float32;
    std::size_t operations = 0;
    bool is_map = false;
    bool copies = false;
    bool sums = false;
    bool overwrites = false;
    bool writes_outside = false;
  };
  struct LastUses {
    std::int32_t write = kNone;
    std::vector<std::int32_t> reads;
  };

  void start_group(std::int32_t position) {
    const Task& task = tape_.tasks[position];
    Group& group = groups_[position];
    group.members = {position};
    group_of_[position] = position;
    const auto follow = [&](std::int32_t earlier) {
      if (earlier == kNone || earlier == position ||
          (!group.before.empty() && group.before.back() == earlier))
        return;
      group.before.push_back(earlier);
      Group& other = groups_[group_of_[earlier]];
      if (other.is_map) other.after.push_back(position);
    };
    task.for_each_read([&](const Ref& input) {
      LastUses& last = last_uses_[input.buffer];
      follow(last.write);
      if (uses_[input.buffer].last_write > position) last.reads.push_back(position);
    });
    for (const Ref& output : task.outputs) {
      LastUses& last = last_uses_[output.buffer];
      follow(std::exchange(last.write, position));
      for (const std::int32_t reader : std::exchange(last.reads, {})) follow(reader);
    }
    const auto* map = task.as<primitive::Map>();
    if (map == nullptr) return;
    group.is_map = true;
    group.shape = &task.output().layout->shape;
    group.compute = compute_dtype_of(task);
    group.operations = map->program->schedule().code.size();
    group.copies = passes_input_on(task);
    group.sums = map->sums;
    group.writes_outside = tape_.writes_outside(task);
    for (const Ref& input : task.inputs) add_read(group, {input, 1});
    for (std::size_t index = 0; index < task.outputs.size(); ++index) {
      group.writes.push_back({task.outputs[index], is_stored_exactly(task, index)});
      group.overwrites |=
          std::ranges::count(task.inputs, task.outputs[index].buffer, &Ref::buffer) != 0;
    }
  }

  static void add_read(Group& group, const Read& read) {
    const auto known = std::ranges::find(group.reads, read.ref, &Read::ref);
    if (known == group.reads.end()) return group.reads.push_back(read);
    known->times += read.times;
  }

  void grow(std::int32_t position) {
    std::vector<std::int32_t> sources = groups_before(position);
    for (const std::int32_t source : sources) {
      const Group& other = groups_[source];
      const auto is_member = [&](std::int32_t task) {
        return group_of_[task] == position || group_of_[task] == source;
      };
      if (position - source <= kFarthestMove && other.is_map &&
          std::ranges::all_of(other.after, is_member) && can_merge(other, groups_[position])) {
        merge(source, position, position);
      }
    }
    sources = groups_before(position);
    if (sources.empty()) return;
    const std::int32_t latest = sources[0];
    if (position - latest <= kFarthestMove && groups_[latest].is_map &&
        (latest > last_check_ || !groups_[position].writes_outside) &&
        can_merge(groups_[latest], groups_[position])) {
      merge(latest, position, latest);
    }
  }

  /// From the latest back.
  std::vector<std::int32_t> groups_before(std::int32_t position) {
    std::vector<std::int32_t>& before = groups_[position].before;
    std::erase_if(before, [&](std::int32_t task) { return group_of_[task] == position; });
    std::vector<std::int32_t> sources;
    sources.reserve(before.size());
    for (const std::int32_t task : before) sources.push_back(group_of_[task]);
    std::ranges::sort(sources, std::greater());
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    return sources;
  }

  /// Where they meet in a buffer that one of them writes, they must meet element by element.
  bool can_merge(const Group& first, const Group& second) const {
    if (*first.shape != *second.shape || first.compute != second.compute ||
        first.operations + second.operations > MapBuilder::kMostOperations) {
      return false;
    }
    std::size_t inputs = first.reads.size();
    std::size_t outputs = first.writes.size() + second.writes.size();
    bool overwrites = first.overwrites || second.overwrites;
    for (const Read& read : second.reads) {
      bool is_new = std::ranges::count(first.reads, read.ref, &Read::ref) == 0;
      for (const Written& written : first.writes) {
        if (written.ref.buffer != read.ref.buffer) continue;
        if (written.ref != read.ref || !written.is_exact) return false;
        is_new = false;
        outputs -= is_used_up(read) ? 1 : 0;
      }
      inputs += is_new ? 1 : 0;
    }
    for (const Written& written : second.writes) {
      const auto clashes = [&](const Ref& other) {
        if (other.buffer != written.ref.buffer) return false;
        overwrites = true;
        return other != written.ref || repeats(*other.layout);
      };
      if (std::ranges::any_of(first.reads, clashes, &Read::ref) ||
          std::ranges::any_of(first.writes, clashes, &Written::ref)) {
        return false;
      }
    }
    // Back ends store copies and sums after the other outputs, or in launches of their own.
    if (overwrites && (first.copies || second.copies || first.sums || second.sums)) return false;
    return inputs <= MapBuilder::kMostInputs && outputs <= MapBuilder::kMostOutputs;
  }

  bool is_used_up(const Read& read) const {
    return uses_.is_value(read.ref.buffer) && reads_left_[read.ref.buffer] == read.times;
  }

  /// The second follows the first.
  void merge(std::int32_t first_index, std::int32_t second_index, std::int32_t position) {
    Group first = std::exchange(groups_[first_index], {});
    const Group second = std::exchange(groups_[second_index], {});
    for (const Read& read : second.reads) {
      const auto written = std::ranges::find(first.writes, read.ref, &Written::ref);
      if (written == first.writes.end()) {
        add_read(first, read);
        continue;
      }
      if (is_used_up(read)) first.writes.erase(written);
      reads_left_[read.ref.buffer] -= read.times;
    }
    for (const Written& written : second.writes) {
      std::erase_if(first.writes, [&](const Written& old) { return old.ref == written.ref; });
      first.writes.push_back(written);
      first.overwrites |= std::ranges::count(first.reads, written.ref, &Read::ref) != 0;
    }
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    append(first.members, second.members);
    append(first.before, second.before);
    append(first.after, second.after);
    first.operations += second.operations;
    first.copies |= second.copies;
    first.sums |= second.sums;
    first.overwrites |= second.overwrites;
    first.writes_outside |= second.writes_outside;
    for (const std::int32_t member : first.members) group_of_[member] = position;
    std::erase_if(first.after, [&](std::int32_t task) { return group_of_[task] == position; });
    groups_[position] = std::move(first);
  }

  Task build(const Group& group) {
    MapBuilder builder(tape_, group.compute);
    const Task* largest = &tape_.tasks[group.members[0]];
    for (const std::int32_t member : group.members) {
      const Task& task = tape_.tasks[member];
      const auto values = builder.apply(formula_of(task), builder.read(task.inputs));
      for (std::size_t output = 0; output < values.size(); ++output)
        builder.write(task.outputs[output], values[output]);
      if (formula_of(task).schedule().code.size() > formula_of(*largest).schedule().code.size())
        largest = &task;
    }
    builder.keep_outputs([&](const Ref& output) {
      return std::ranges::count(group.writes, output, &Written::ref) != 0;
    });
    return builder.finish(largest->origin);
  }

  Tape& tape_;
  Uses uses_;
  std::vector<Group> groups_;
  std::vector<std::int32_t> group_of_;
  std::vector<LastUses> last_uses_;
  /// The reads of each buffer that no group has made internal.
  std::vector<std::int32_t> reads_left_;
  std::int32_t last_check_ = kNone;
};

}  // namespace

void fuse_maps(Tape& tape) { MapFuser(tape).run(); }

}  // namespace catena::plan
