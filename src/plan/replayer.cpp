#include "plan/replayer.h"

#include <algorithm>

#include "core/small_vector.h"
#include "kernels/random_stream.h"

namespace catena::plan {

Replayer::Replayer(const Tape& tape, const Arena& arena)
    : base_of_(tape.buffers.size(), kNone), draws_(tape.draws) {
  arena_count_ = arena.parts.size();
  arena_bytes_ = arena.bytes();
  const auto add_base = [&](const Buffer& buffer) {
    bases_.push_back(buffer.contents != nullptr ? buffer.contents->data() : nullptr);
    base_details_.push_back({buffer});
    return static_cast<std::int32_t>(bases_.size() - 1);
  };
  for (const auto& [device, bytes] : arena.parts) add_base({.device = device, .bytes = bytes});
  const auto give_base = [&](const Ref& ref) {
    const Buffer& buffer = tape.buffers[ref.buffer];
    if (base_of_[ref.buffer] != kNone) return;
    base_of_[ref.buffer] =
        !tape.is_temporary(ref.buffer)
            ? add_base(buffer)
            : static_cast<std::int32_t>(
                  std::ranges::find(arena.parts, buffer.device, &Arena::Part::device) -
                  arena.parts.begin());
  };
  for (const Task& task : tape.tasks) {
    task.for_each_array(give_base);
    for (const Ref& output : task.outputs) base_details_[base_of_[output.buffer]].is_written = true;
  }
  const auto is_on_first_device = [&](const Base& base) {
    return base.buffer.device == tape.tasks[0].device();
  };
  if (!tape.tasks.empty() && !tape.tasks[0].device().is_cpu() &&
      std::ranges::all_of(base_details_, is_on_first_device)) {
    gpu_ = tape.tasks[0].device();
  }
  for (const Draw& draw : draws_) give_base(draw.state);
  if (!draws_.empty()) {
    drawn_ =
        std::make_unique<Block>(tape.buffers[tape.drawn].device, tape.buffers[tape.drawn].bytes);
    bind(tape.drawn, drawn_->data());
  }
  calls_.emplace(tape, arena, base_of_);
}

void Replayer::run(Workspace& workspace) {
  for (std::size_t part = 0; part < arena_count_; ++part) {
    const Buffer& arena = base_details_[part].buffer;
    bases_[part] = workspace.reserve(arena.device, arena.bytes);
  }
  if (!draws_.empty()) draw_random_numbers();
  if (this_thread.profile != nullptr) return calls_->run(bases_.data(), *this_thread.profile);
  if (gpu_ && !graph_bases_.empty()) return run_graph();
  calls_->run(bases_.data());
  if (gpu_) graph_bases_ = bases_;
}

void Replayer::draw_random_numbers() {
  SmallVector<std::uint64_t, 64> words;
  for (const auto& [state, count] : draws_) {
    const RandomBlocks blocks =
        take_random_blocks(bases_[base_of_[state.buffer]] + state.offset, count);
    words.emplace_back(blocks.key);
    words.emplace_back(blocks.first);
  }
  copy_bytes(reinterpret_cast<const std::byte*>(words.data()), Device(), drawn_->data(), *gpu_,
             drawn_->bytes());
}

void Replayer::run_graph() {
  for (std::size_t index = 0; index < bases_.size(); ++index) {
    Base& base = base_details_[index];
    if (base.home != nullptr || graph_bases_[index] == bases_[index]) continue;
    if (index >= arena_count_) base.home = std::make_unique<Block>(*gpu_, base.buffer.bytes);
    graph_bases_[index] = base.home != nullptr ? base.home->data() : bases_[index];
    graph_ = nullptr;
  }
  if (graph_ == nullptr)
    graph_ = accelerator_for(*gpu_).capture([&] { calls_->run(graph_bases_.data()); });

  for (std::size_t index = arena_count_; index < bases_.size(); ++index) {
    const auto& [buffer, is_written, home] = base_details_[index];
    if (home == nullptr || buffer.kind != Buffer::Kind::outside) continue;
    copy_bytes(bases_[index], *gpu_, home->data(), *gpu_, buffer.bytes);
  }
  graph_->run();
  for (std::size_t index = arena_count_; index < bases_.size(); ++index) {
    const auto& [buffer, is_written, home] = base_details_[index];
    if (home != nullptr && is_written)
      copy_bytes(home->data(), *gpu_, bases_[index], *gpu_, buffer.bytes);
  }
}

}  // namespace catena::plan
