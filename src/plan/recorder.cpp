#include "plan/recorder.h"

#include <algorithm>
#include <utility>

#include "core/storage_ids.h"
#include "plan/describe.h"
#include "plan/passes.h"

namespace catena::plan {

Recorder::Recorder(std::shared_ptr<Layouts> layouts) : first_id_(start_storage_ids()) {
  recording_.tape.layouts = std::move(layouts);
}

Recorder::~Recorder() { release_storages(); }

// No launch has run, so the graphs that saved an older array are still right.
void Recorder::release_storages() {
  for (Entry& entry : entries_) {
    if (entry.storage == nullptr) continue;
    if (entry.role == Role::computed) {
      entry.storage->external_owner.reset();
    } else if (entry.is_written) {
      entry.storage->version.store(entry.version, std::memory_order_relaxed);
    }
  }
  entries_.clear();
}

bool Recorder::is_computed(const Storage& storage) const {
  const auto found = buffer_of_.find(storage.id);
  return found != buffer_of_.end() && entries_[found->second].role == Role::computed;
}

bool Recorder::is_written(const Storage& storage) const {
  const auto found = buffer_of_.find(storage.id);
  return found != buffer_of_.end() && entries_[found->second].is_written;
}

BufferId Recorder::add_entry(const View& array) {
  Storage& storage = *array.storage;
  const std::uint64_t version = storage.version.load(std::memory_order_relaxed);
  const Role role = is_older(storage)                      ? Role::older
                    : version == 0 && !storage.is_external ? Role::computed
                                                           : Role::prepared;
  const BufferId buffer = recording_.tape.add({.device = array.device});
  entries_.resize(buffer + 1, {Role::older});
  entries_[buffer] = {role, &storage, recording_.tape.layouts->of(array), version};
  if (role == Role::computed) {
    // A reference would change what the backward pass does in place. This only sees the storage go.
    storage.external_owner = std::shared_ptr<void>(&storage, [this, buffer](void* /*gone*/) {
      entries_[buffer].storage = nullptr;
      live_bytes_ -= entries_[buffer].counted_bytes;
    });
  } else {
    const auto& body = static_cast<const detail::ArrayBody&>(array);
    entries_[buffer].owner.emplace(body.base != nullptr ? *body.base : body);
  }
  return buffer;
}

void Recorder::reach(const View& array) {
  if (is_captured(*array.storage))
    holds_.try_emplace(&array, static_cast<const detail::ArrayBody&>(array));
}

Ref Recorder::note(const View& array, bool writes) {
  const auto [known, is_new] = buffer_of_.try_emplace(array.storage->id);
  if (is_new) known->second = add_entry(array);
  Entry& entry = entries_[known->second];
  if (entry.role == Role::older) reach(array);
  const Ref ref{known->second, array.data - array.storage->data,
                recording_.tape.layouts->of(array)};
  const Extent extent = extent_of(array);
  entry.used = {std::min(entry.used.begin, ref.offset + extent.begin),
                std::max(entry.used.end, ref.offset + extent.end)};
  entry.is_written |= writes;
  if (entry.role == Role::computed) {
    const std::int64_t bytes = aligned_bytes(array.device, entry.used.end);
    live_bytes_ += bytes - std::exchange(entry.counted_bytes, bytes);
    recording_.eager_bytes = std::max(recording_.eager_bytes, live_bytes_);
  }
  return ref;
}

void Recorder::record(const Launch& work, bool has_live_numbers) {
  Task task{work.primitive, {}, {}, current_origin()};
  task.inputs.reserve(work.inputs.size());
  task.outputs.reserve(work.outputs.size());
  for (const auto& [array, number] : work.inputs) {
    task.inputs.push_back(array != nullptr ? note(*array, false) : Ref{.number = number});
  }
  for (const View* output : work.outputs) {
    const bool is_first_use = !is_used(*output->storage);
    const Ref& ref = task.outputs.emplace_back(note(*output, true));
    if (is_first_use) entries_[ref.buffer].is_filled_first = !updates(task);
  }
  if (has_live_numbers) {
    std::vector<std::uint64_t> lasting;
    task.for_each_array([&](const Ref& ref) {
      const Storage& storage = *entries_[ref.buffer].storage;
      lasting.push_back(is_captured(storage) ? storage.id : 0);
    });
    recording_.numbers.adopt(recording_.tape, task, lasting);
  }
  recording_.tape.tasks.push_back(std::move(task));
}

std::size_t Recorder::add_result(const View& array) {
  const Ref& ref = recording_.results.emplace_back(note(array, false));
  recording_.tape.buffers[ref.buffer].kind = Buffer::Kind::result;
  return recording_.results.size() - 1;
}

/// Drops the views that the step made of its sources, which only the recorder still holds.
void Recorder::drop_passing_holds() {
  std::erase_if(holds_, [](const auto& entry) {
    return entry.second.array().base != nullptr && entry.second.is_abandoned();
  });
}

/// Data that the host made inside the step is a constant, or the start of a temporary.
void Recorder::settle_prepared(BufferId buffer, bool have_run, std::vector<Ref>& moves,
                               std::vector<Task>& copies) {
  Tape& tape = recording_.tape;
  const Entry& entry = entries_[buffer];
  Buffer constant = tape.buffers[buffer];
  moves[buffer] = {buffer, -entry.used.begin};
  if (entry.is_filled_first && distinct_bytes(*entry.first_layout) == constant.bytes) return;
  const auto block = std::make_shared<Block>(constant.device, constant.bytes);
  if (constant.bytes != 0) {
    copy_bytes(entry.storage->data + entry.used.begin, constant.device, block->data(),
               constant.device, constant.bytes);
  }
  constant.kind = Buffer::Kind::constant;
  // Once the launches have changed it, what it held is no longer known.
  if (!have_run || !entry.is_written) constant.contents = block;
  if (!entry.is_written) {
    tape.buffers[buffer] = constant;
    return;
  }
  const Dtype dtype = entry.first_layout->dtype;
  const Layout* whole =
      tape.layouts->of(dtype, constant.device, {constant.bytes / item_size(dtype)}, {1});
  copies.push_back({primitive::Transfer{}, {{tape.add(constant), 0, whole}}, {{buffer, 0, whole}}});
}

void Recorder::add_sources(std::vector<BufferId> buffers, std::vector<Ref>& moves) {
  Tape& tape = recording_.tape;
  const auto address = [&](BufferId buffer, std::int64_t offset) {
    return reinterpret_cast<std::intptr_t>(entries_[buffer].storage->data) + offset;
  };
  const auto begin_of = [&](BufferId buffer) {
    return address(buffer, entries_[buffer].used.begin);
  };
  std::ranges::stable_sort(buffers, {}, begin_of);
  for (auto first = buffers.begin(); first != buffers.end();) {
    auto last = first;
    std::intptr_t end = begin_of(*first);
    bool is_written = false;
    do {
      end = std::max(end, address(*last, entries_[*last].used.end));
      is_written |= entries_[*last].is_written;
    } while (++last != buffers.end() && begin_of(*last) < end);

    const BufferId joint = *std::min_element(first, last);
    const std::intptr_t begin = begin_of(*first);
    if (is_written) tape.buffers[joint].bytes = end - begin;
    for (; first != last; ++first) {
      const Entry& entry = entries_[*first];
      tape.buffers[*first].kind = Buffer::Kind::outside;
      const Ref& place = moves[*first] =
          is_written ? Ref{joint, address(*first, 0) - begin} : Ref{*first, -entry.used.begin};
      const auto input = inputs_.find(entry.storage->id);
      if (input == inputs_.end()) recording_.holds.push_back(*entry.owner);
      recording_.sources.push_back({place.buffer, place.offset, entry.is_written,
                                    input != inputs_.end() ? input->second : kNone, entry.storage,
                                    entry.storage->id, entry.storage->desertions});
    }
  }
}

/// Runs just the tasks that fill these buffers, in the arrays that the step has left behind.
void Recorder::compute_left_behind(const std::vector<BufferId>& buffers) {
  const Tape& tape = recording_.tape;
  const auto draws = [](const Task& task) { return task.as<primitive::Random>() != nullptr; };
  std::vector<bool> is_needed(tape.buffers.size());
  for (const BufferId buffer : buffers) is_needed[buffer] = true;
  Tape part;
  part.layouts = tape.layouts;
  part.buffers = tape.buffers;
  for (auto task = tape.tasks.rbegin(); task != tape.tasks.rend(); ++task) {
    const std::span outputs =
        std::span(task->outputs).first(draws(*task) ? 1 : task->outputs.size());
    if (std::ranges::none_of(outputs, [&](const Ref& output) { return is_needed[output.buffer]; }))
      continue;
    if (!draws(*task) && tape.writes_outside(*task)) {
      for (const BufferId buffer : buffers) {
        const Buffer& unset = tape.buffers[buffer];
        const std::vector nans(unset.bytes, std::byte{0xFF});
        copy_bytes(nans.data(), Device(), entries_[buffer].storage->data, unset.device,
                   unset.bytes);
      }
      refuse_left_behind(entries_[buffers[0]].first_layout->shape);
    }
    task->for_each_read([&](const Ref& input) { is_needed[input.buffer] = true; });
    part.tasks.push_back(*task);
  }
  std::ranges::reverse(part.tasks);
  for (Buffer& buffer : part.buffers) {
    if (buffer.kind == Buffer::Kind::result) buffer.kind = Buffer::Kind::temporary;
  }
  for (const BufferId buffer : buffers) part.buffers[buffer].kind = Buffer::Kind::result;
  normalize_maps(part);
  Replayer replayer(part, plan_arena(part));
  for (const BufferId buffer : buffers) replayer.bind(buffer, entries_[buffer].storage->data);
  for (const Source& source : recording_.sources)
    replayer.bind(source.buffer, source.storage->data - source.offset);
  recording_.numbers.hand_to(replayer);
  Workspace workspace;
  replayer.run(workspace);
}

Recording Recorder::finish(bool have_run) {
  Tape& tape = recording_.tape;
  drop_passing_holds();
  std::vector<Ref> moves(tape.buffers.size());
  std::vector<Task> copies;
  std::vector<BufferId> outside;
  std::vector<BufferId> left_behind;
  for (BufferId buffer = 0; buffer < std::ssize(entries_); ++buffer) {
    const Entry& entry = entries_[buffer];
    if (entry.first_layout == nullptr) continue;
    tape.buffers[buffer].bytes =
        entry.used.end - (entry.role == Role::computed ? 0 : entry.used.begin);
    if (entry.role == Role::computed) {
      if (entry.storage == nullptr || have_run) continue;
      left_behind.push_back(buffer);
      recording_.computed_and_left.push_back(entry.storage->id);
    } else if (entry.role == Role::prepared && entry.owner->is_abandoned()) {
      settle_prepared(buffer, have_run, moves, copies);
      continue;
    } else {
      outside.push_back(buffer);
    }
    if (entry.role != Role::older) recording_.left_behind.push_back(entry.first_layout->shape);
  }
  add_sources(outside, moves);
  for (Task& task : tape.tasks) move_buffers(task, moves);
  tape.tasks.insert(tape.tasks.begin(), copies.begin(), copies.end());
  if (!left_behind.empty()) compute_left_behind(left_behind);

  for (const auto& [array, hold] : holds_) recording_.holds.push_back(hold);
  release_storages();
  return std::move(recording_);
}

void Recorder::abandon(bool have_run) {
  try {
    finish(have_run);
  } catch (
      const Error&) {  // NOLINT(bugprone-empty-catch): the caller has the first error to report
  }
}

void refuse_left_behind(const Shape& shape) {
  fail<RecordingError>("static_graph",
                       "the step leaves behind a new array of shape {}, which a replay could not "
                       "hand over. Return it, keep it in a CarriedState, or write to an array made "
                       "before the first call with `assign` or `+=`",
                       shape);
}

}  // namespace catena::plan
