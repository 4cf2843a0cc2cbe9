#include "backends/cpu/isa/flat_map.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/cpu/isa/interpreter.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr std::size_t kMostSlots = 64;
/// Of one array, in one thread.
constexpr std::size_t kUncachedBytes = 256 << 10;

[[gnu::always_inline]] inline bool same_layout(const View& view, const View& model) {
  if (view.dtype != model.dtype || view.size != model.size) return false;
  return (view.contiguous && model.contiguous) ||
         (view.shape == model.shape && view.strides == model.strides);
}

template <class T>
class FlatMap {
 public:
  [[gnu::always_inline]] FlatMap(const primitive::Map& map, const Launch& work)
      : map_(map),
        plan_(map.program->schedule()),
        work_(work),
        tile_(std::min(kTile<T>, (work.output().size + kLanes<T> - 1) & -kLanes<T>)),
        buffers_(plan_.first_output_slot * kLanes<T> +
                 (plan_.slot_count - plan_.first_output_slot) * tile_) {}

  /// Points the slots at the first tile. Returns false if an operand does not fit.
  [[gnu::always_inline]] bool bind() {
    const View& model = work_.output();
    T* buffer = buffers_.data();
    std::size_t slot = 0;
    for (const auto& [view, number] : work_.inputs) {
      if (view != nullptr && same_layout(*view, model)) {
        moving_ |= 1ULL << slot;
        slots_[slot] = {elements(*view), kLanes<T>};
      } else if (view == nullptr || (view->size == 1 && view->dtype == model.dtype)) {
        slots_[slot] = Slot<T>::uniform(buffer + slot * kLanes<T>,
                                        view != nullptr ? *elements(*view) : scalar_as<T>(number));
      } else {
        return false;
      }
      ++slot;
    }
    for (const double literal : plan_.literals) {
      slots_[slot] = Slot<T>::uniform(buffer + slot * kLanes<T>, static_cast<T>(literal));
      ++slot;
    }
    buffer += slot * kLanes<T>;
    for (std::size_t output = 0; output < work_.outputs.size(); ++output, ++slot) {
      const View& view = work_.output(output);
      if (plan_.outputs[output].slot != slot || (output != 0 && !same_layout(view, model)) ||
          overwrites_live_input(plan_, work_, output)) {
        return false;
      }
      const bool in_place = !has_bit(map_.accumulate, output);
      moving_ |= static_cast<std::uint64_t>(in_place) << slot;
      slots_[slot] = {in_place ? elements(view) : buffer, kLanes<T>};
      buffer += tile_;
    }
    for (; slot < plan_.slot_count; ++slot, buffer += tile_) slots_[slot] = {buffer, kLanes<T>};
    return true;
  }

  [[gnu::always_inline]] void run_tile(std::int64_t start, std::int64_t count) {
    interpret(plan_, slots_.data(), count);
    if (map_.accumulate != 0) accumulate(start, count);
  }

  void run(std::int64_t begin, std::int64_t end) {
    advance(begin);
    if (plan_.code.size() == 1 && map_.accumulate == 0) return run_tile(begin, end - begin);
    if (const std::int64_t whole = (end - begin) & -kLanes<T>;
        whole >= kLeastCompiled && map_.accumulate == 0 &&
        CompiledTiles(*map_.program, true).try_run(slots_.data(), whole)) {
      advance(whole);
      return run_tile(begin + whole, end - begin - whole);
    }
    if ((end - begin) * sizeof(T) >= kUncachedBytes) {
      for (; begin + tile_ < end; begin += tile_, advance(tile_)) run_tile_and_fetch_next(begin);
    }
    for (; begin + tile_ < end; begin += tile_, advance(tile_)) run_tile(begin, tile_);
    run_tile(begin, end - begin);
  }

 private:
  static T* elements(const View& view) { return reinterpret_cast<T*>(view.data); }

  /// Each instruction asks for a share of the next tile, or memory and arithmetic would take turns.
  void run_tile_and_fetch_next(std::int64_t start) {
    constexpr std::int64_t kLine = 64 / sizeof(T);
    const std::uint64_t inputs = moving_ & ~(~0ULL << work_.inputs.size());
    const std::int64_t share = kTile<T> / std::ssize(plan_.code) + 1;
    std::int64_t fetched = 0;
    std::int64_t due = 0;
    for (const Instruction& instruction : plan_.code) {
      for (due = std::min(due + share, kTile<T>); fetched < due; fetched += kLine) {
        for (std::uint64_t rest = inputs; rest != 0; rest &= rest - 1) {
          prefetch(slots_[std::countr_zero(rest)].data, kTile<T> + fetched);
        }
      }
      execute(instruction, slots_.data(), kTile<T>);
    }
    if (map_.accumulate != 0) accumulate(start, kTile<T>);
  }

  void advance(std::int64_t count) {
    for (std::uint64_t rest = moving_; rest != 0; rest &= rest - 1) {
      slots_[std::countr_zero(rest)].data += count;
    }
  }

  void accumulate(std::int64_t start, std::int64_t count) {
    for (std::uint32_t rest = map_.accumulate; rest != 0; rest &= rest - 1) {
      const int output = std::countr_zero(rest);
      const Slot<T> total{elements(work_.output(output)) + start, kLanes<T>};
      kernel_of<T>(Op::add)(total.data, total, slots_[plan_.first_output_slot + output], total,
                            count);
    }
  }

  const primitive::Map& map_;
  const Schedule& plan_;
  const Launch& work_;
  std::int64_t tile_;
  memory::Scratch<T> buffers_;
  /// The slots that lie in an array, and so move on with the tile.
  std::uint64_t moving_ = 0;
  std::array<Slot<T>, kMostSlots> slots_;
};

/// The commonest launch of all, one operation on small arrays of one layout, needs no buffers.
template <class T>
[[gnu::always_inline]] inline bool try_one_kernel(const primitive::Map& map, const Launch& work) {
  const Schedule& plan = map.program->schedule();
  const View& out = work.output();
  if (plan.code.size() != 1 || plan.slot_count != work.inputs.size() + 1 || map.accumulate != 0 ||
      out.size > kTile<T>) {
    return false;
  }
  std::array<Slot<T>, 3> operands;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const View* view = work.inputs[plan.code[0].operands[k]].view;
    if (view == nullptr || !same_layout(*view, out)) return false;
    operands[k] = {reinterpret_cast<T*>(view->data), kLanes<T>};
  }
  kernel_of<T>(plan.code[0].op)(reinterpret_cast<T*>(out.data), operands[0], operands[1],
                                operands[2], out.size);
  return true;
}

template <class T>
[[gnu::noinline]] bool try_tiles(const primitive::Map& map, const Launch& work) {
  FlatMap<T> flat(map, work);
  if (!flat.bind()) return false;
  const std::int64_t size = work.output().size;
  if (size <= kTile<T>) {
    flat.run_tile(0, size);
    return true;
  }
  const std::int64_t tiles = (size + kTile<T> - 1) / kTile<T>;
  const std::int64_t cost = kTile<T> * (1 + std::ssize(map.program->schedule().code) / 4);
  parallel_for(tiles, cost, [&](std::int64_t first, std::int64_t last) {
    FlatMap<T> part(map, work);
    part.bind();
    part.run(first * kTile<T>, std::min(size, last * kTile<T>));
  });
  return true;
}

}  // namespace

bool try_flat(const primitive::Map& map, const Launch& work) {
  const View& model = work.output();
  if (map.sums || !model.dense || model.size == 0 ||
      map.program->schedule().slot_count > kMostSlots) {
    return false;
  }
  const auto run_as = [&]<class T>(T) {
    return try_one_kernel<T>(map, work) || try_tiles<T>(map, work);
  };
  return model.dtype == float32 ? run_as(float{}) : model.dtype == float64 && run_as(double{});
}

}  // namespace catena::cpu::CATENA_ISA
