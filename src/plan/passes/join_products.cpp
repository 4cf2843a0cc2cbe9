#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "plan/passes.h"
#include "plan/products.h"

namespace catena::plan {
namespace {

/// A product over more rows than this is as quick alone.
constexpr std::int64_t kMostRowsOfMember = 32;
/// These bound the memory that waits for a joined product.
constexpr std::int64_t kMostJoinedRows = 512;
constexpr std::int64_t kMostJoinedBytes = 1 << 20;

/// Products that become one.
struct Joint {
  std::vector<std::int32_t> members;
  std::int64_t rows = 0;
  /// It may stand before any task from `earliest` to `latest`.
  std::int32_t earliest = 0;
  std::int32_t latest = INT32_MAX;

  bool has_room(std::int64_t more_rows, std::int64_t row_bytes) const {
    return rows + more_rows <= std::min(kMostJoinedRows, kMostJoinedBytes / row_bytes);
  }
};

Ref stacked(Tape& tape, std::vector<Ref> parts, std::int64_t rows, Origin origin) {
  const Layout& first = *parts[0].layout;
  const Ref whole =
      tape.add_temporary(tape.layouts->like(first, {rows, first.shape[1]}, {first.shape[1], 1}));
  tape.tasks.push_back({primitive::Concat{0}, std::move(parts), {whole}, origin});
  return whole;
}

/// Replaces the members of each joint by what `emit(joint, old tasks)` appends.
template <class Emit>
void replace_members(Tape& tape, std::vector<Joint> joints, const Emit& emit) {
  std::erase_if(joints, [](const Joint& joint) { return joint.members.size() < 2; });
  if (joints.empty()) return;
  std::ranges::stable_sort(joints, {}, &Joint::earliest);
  std::vector<Task> old = std::exchange(tape.tasks, {});
  std::vector<bool> is_member(old.size());
  for (const Joint& joint : joints) {
    for (const std::int32_t member : joint.members) is_member[member] = true;
  }
  tape.tasks.reserve(old.size());
  auto next = joints.begin();
  for (std::int32_t position = 0; position < std::ssize(old); ++position) {
    for (; next != joints.end() && next->earliest == position; ++next) emit(*next, old);
    if (!is_member[position]) tape.tasks.push_back(std::move(old[position]));
  }
}

/// `c = a1 b1 + a2 b2 + ...`, as a weight's gradient is over the steps of a recurrence.
void join_terms(Tape& tape) {
  const Uses uses(tape);
  std::vector<Joint> joints;
  std::vector<std::int32_t> open(tape.buffers.size(), kNone);
  for (std::int32_t position = 0; position < std::ssize(tape.tasks); ++position) {
    const Task& task = tape.tasks[position];
    const auto* gemm = single_product(task);
    const Ref& total = task.output();
    std::int32_t joint = open[total.buffer];
    task.for_each_array([&](const Ref& ref) { open[ref.buffer] = kNone; });
    if (gemm == nullptr || task.inputs.size() > 2 || !uses.inputs_last(task, position) ||
        tape.writes_outside(task)) {
      continue;
    }
    const std::int64_t terms = task.inputs[0].layout->shape[gemm->transpose_a ? 0 : 1];
    const Layout& out = *total.layout;
    if (terms > kMostRowsOfMember) continue;
    if (joint == kNone || !gemm->accumulate ||
        tape.tasks[joints[joint].earliest].output() != total ||
        !joints[joint].has_room(terms, (out.shape[0] + out.shape[1]) * item_size(out.dtype))) {
      joint = static_cast<std::int32_t>(joints.size());
      joints.emplace_back();
    }
    open[total.buffer] = joint;
    joints[joint].members.push_back(position);
    joints[joint].rows += terms;
    joints[joint].earliest = position;
  }
  replace_members(tape, std::move(joints), [&](const Joint& joint, const std::vector<Task>& old) {
    std::vector<Ref> lefts;
    std::vector<Ref> rights;
    for (const std::int32_t member : joint.members) {
      const primitive::Gemm& gemm = *single_product(old[member]);
      lefts.push_back(oriented(*tape.layouts, old[member].inputs[0], !gemm.transpose_a));
      rights.push_back(oriented(*tape.layouts, old[member].inputs[1], gemm.transpose_b));
    }
    const Task& first = old[joint.members[0]];
    const Ref a = stacked(tape, std::move(lefts), joint.rows, first.origin);
    const Ref b = stacked(tape, std::move(rights), joint.rows, first.origin);
    tape.tasks.push_back(
        {primitive::Gemm{true, false, updates(first)}, {a, b}, first.outputs, first.origin});
  });
}

/// `a1 w, a2 w, ...`, where no factor needs an earlier one's result.
void join_rows(Tape& tape) {
  const Uses uses(tape);
  std::vector<Joint> joints;
  using Factors = std::tuple<BufferId, std::int64_t, const Layout*, bool, BufferId, std::int64_t,
                             const Layout*>;
  std::map<Factors, std::size_t> open;
  std::vector<std::int32_t> written_at(tape.buffers.size(), kNone);
  for (std::int32_t position = 0; position < std::ssize(tape.tasks); ++position) {
    const Task& task = tape.tasks[position];
    for (const Ref& output : task.outputs) written_at[output.buffer] = position;
    const auto* gemm = single_product(task);
    if (gemm == nullptr || !uses.is_value(task.output().buffer)) continue;
    const Layout& out = *task.output().layout;
    const Ref& a = task.inputs[0];
    // A product that feeds this one may move too.
    const auto is_product = [&](const Ref& input) {
      return written_at[input.buffer] != kNone &&
             single_product(tape.tasks[written_at[input.buffer]]) != nullptr;
    };
    if (out.shape[0] > kMostRowsOfMember || uses[a.buffer].last_write > position ||
        std::ranges::any_of(task.inputs, is_product)) {
      continue;
    }
    const Ref& w = task.inputs[1];
    const Ref bias = task.inputs.size() > 2 ? task.inputs[2] : Ref{};
    const auto [entry, is_new] = open.try_emplace(
        {w.buffer, w.offset, w.layout, gemm->transpose_b, bias.buffer, bias.offset, bias.layout});
    const std::int32_t ready = written_at[a.buffer] + 1;
    const auto takes = [&](const Joint& joint) {
      const std::int32_t first = joint.members[0];
      return ready <= joint.latest && written_at[w.buffer] < first &&
             (!bias.is_array() || written_at[bias.buffer] < first) &&
             joint.has_room(out.shape[0],
                            (out.shape[1] + a.layout->size / out.shape[0]) * item_size(out.dtype));
    };
    if (is_new || !takes(joints[entry->second])) {
      entry->second = joints.size();
      joints.push_back({.members = {}, .earliest = position});
    }
    Joint& joint = joints[entry->second];
    joint.members.push_back(position);
    joint.rows += out.shape[0];
    joint.earliest = std::max(joint.earliest, ready);
    const Use& use = uses[task.output().buffer];
    if (use.reads != 0) joint.latest = std::min(joint.latest, use.first_read);
  }
  std::vector<Ref> moves(tape.buffers.size());
  replace_members(tape, std::move(joints), [&](const Joint& joint, const std::vector<Task>& old) {
    Task joined = old[joint.members[0]];
    const Layout& out = *joined.output().layout;
    joined.outputs[0] =
        tape.add_temporary(tape.layouts->like(out, {joint.rows, out.shape[1]}, {out.shape[1], 1}));
    std::vector<Ref> parts;
    for (std::int64_t offset = 0; const std::int32_t member : joint.members) {
      const Task& task = old[member];
      parts.push_back(oriented(*tape.layouts, task.inputs[0], single_product(task)->transpose_a));
      moves[task.output().buffer] = {joined.output().buffer, offset};
      offset += tape.buffers[task.output().buffer].bytes;
    }
    joined.inputs[0] = stacked(tape, std::move(parts), joint.rows, joined.origin);
    std::get<primitive::Gemm>(joined.primitive).transpose_a = false;
    tape.tasks.push_back(std::move(joined));
  });
  for (Task& task : tape.tasks) move_buffers(task, moves);
}

}  // namespace

void join_products(Tape& tape) {
  join_terms(tape);
  join_rows(tape);
}

}  // namespace catena::plan
