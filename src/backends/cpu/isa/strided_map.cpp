#include "backends/cpu/isa/strided_map.h"

#include <algorithm>

#include "backends/cpu/isa/interpreter.h"
#include "backends/cpu/isa/tiles.h"
#include "backends/cpu/map_loops.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// Cuts the two innermost loops into tiles. An operand that is not laid out like a tile is copied
/// to or from one, so the kernels see only contiguous values of T.
template <class T>
class StridedMap {
 public:
  StridedMap(const primitive::Map& map, const Folding& folding, const Launch& work,
             const Shape& shape)
      : map_(map), plan_(map.program->schedule()), folding_(folding), work_(work), loops_(shape) {
    order_map_loops(loops_, work);
    size_ = loops_.iterations(0);
    for (const View* output : work.outputs) total_count_ += is_folded(*output) ? output->size : 0;
    choose_tile();
  }

  void run() const {
    const std::int64_t bands = size_ == 0 ? 0 : loops_.iterations(2) * bands_per_block_;
    const std::int64_t tiles = bands * tiles_per_band_;
    // Each thread has totals of its own, which must not outweigh the work.
    const std::int64_t most_parts = total_count_ == 0 ? tiles : size_ / (4 * total_count_);
    const int parts = threads_for(size_ * cost_of_element(), most_parts);
    const memory::Scratch<Total> totals(parts * total_count_);
    std::fill_n(totals.data(), parts * total_count_, fold_identity<Total>(folding_.fold));
    parallel_parts(parts, [&](int part) {
      run_tiles(tiles * part / parts, tiles * (part + 1) / parts,
                totals.data() + part * total_count_);
    });
    if (total_count_ != 0) store_totals(totals.data(), parts);
  }

 private:
  using Total = Wide<T>;

  static constexpr std::int64_t kUnbufferedTile = 16384;
  static constexpr std::int64_t kLeastStreamed = 1 << 18;

  /// What an input's buffer holds, so that a broadcast row is copied once.
  struct Loaded {
    const std::byte* from = nullptr;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
  };

  /// In the simple operations of parallel.h, which are bound by memory.
  std::int64_t cost_of_element() const {
    std::int64_t quarters = 4;
    for (const Instruction& step : plan_.code)
      quarters += std::min<std::int64_t>(cost_of(step.op), 8);
    return quarters / 4;
  }

  std::size_t operand_count() const { return work_.inputs.size() + work_.outputs.size(); }
  bool is_folded(const View& output) const { return map_.sums && output.size != size_; }

  /// Whether tiles of one row, or of several, pass through no buffer, and so need not fit the
  /// cache.
  bool needs_no_buffer(std::int64_t rows) const {
    if (plan_.code.size() > 1 || work_.outputs.size() > 1 || map_.accumulate != 0) return false;
    const auto is_direct = [&](const View& view, std::size_t operand) {
      return is_tile(view, block_of(operand, rows, loops_.length(0)));
    };
    for (std::size_t input = 0; input < work_.inputs.size(); ++input) {
      const View* view = work_.inputs[input].view;
      if (view != nullptr ? !is_direct(*view, input) : plan_.code.empty()) return false;
    }
    const View& out = work_.output();
    if (plan_.code.empty()) return plan_.literals.empty() && is_folded(out);
    return !is_folded(out) && is_direct(out, work_.inputs.size());
  }

  void choose_tile() {
    const std::int64_t columns = std::max<std::int64_t>(loops_.length(0), 1);
    const std::int64_t rows = std::max<std::int64_t>(loops_.length(1), 1);
    if (columns * rows <= kTile<T>) {
      tile_columns_ = columns;
      tile_rows_ = rows;
      return;
    }
    std::int64_t widest = kTile<T>;
    std::int64_t capacity = kTile<T>;
    if (needs_no_buffer(2)) {
      widest = capacity = kUnbufferedTile;
    } else if (columns > kTile<T> && needs_no_buffer(1)) {
      widest = capacity = std::min(columns, kUnbufferedTile);
    }
    for (std::size_t operand = 0; operand < operand_count(); ++operand) {
      // A transposed operand uses whole cache lines only if a tile has many rows.
      if (capacity == kTile<T> && loops_.step(operand, 1) == 1 &&
          std::abs(loops_.step(operand, 0)) >= 16 && rows >= 8) {
        widest = kTile<T> / 16;
      }
    }
    tile_columns_ = std::min(columns, widest);
    tile_rows_ = std::min(rows, capacity / tile_columns_);
    tiles_per_band_ = (columns + tile_columns_ - 1) / tile_columns_;
    bands_per_block_ = (rows + tile_rows_ - 1) / tile_rows_;
  }

  Block block_of(std::size_t operand, std::int64_t rows, std::int64_t columns) const {
    return {rows, columns, loops_.step(operand, 1), loops_.step(operand, 0)};
  }

  static bool is_tile(const View& view, const Block& block) {
    return view.dtype == dtype_of<T>() && block.column_step == 1 &&
           (block.rows == 1 || block.row_step == block.columns);
  }

  void run_tiles(std::int64_t begin, std::int64_t end, Total* totals) const {
    if (begin == end) return;
    const std::int64_t pitch =
        (std::min(tile_rows_ * tile_columns_, kTile<T>) / kLanes<T> + 2) * kLanes<T>;
    const memory::Scratch<T> buffers(plan_.slot_count * pitch);
    SmallVector<Slot<T>, 32> slots;
    for (std::uint32_t slot = 0; slot < plan_.slot_count; ++slot) {
      slots.emplace_back(&buffers[slot * pitch], kLanes<T>);
    }
    const std::size_t inputs = work_.inputs.size();
    for (std::size_t slot = 0; slot < plan_.first_output_slot; ++slot) {
      if (slot < inputs && work_.inputs[slot].view != nullptr) continue;
      const Scalar number =
          slot < inputs ? work_.inputs[slot].scalar : plan_.literals[slot - inputs];
      slots[slot] = Slot<T>::uniform(slots[slot].data, scalar_as<T>(number));
    }

    LoopNest::Counts at{};
    if (begin != 0) {
      const std::int64_t band = begin / tiles_per_band_;
      at = loops_.position(2, band / bands_per_block_);
      at[1] = band % bands_per_block_ * tile_rows_;
      at[0] = begin % tiles_per_band_ * tile_columns_;
    }
    SmallVector<Loaded, 16> loaded(inputs);
    CompiledTiles compiled(*map_.program, size_ >= kLeastStreamed);
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const std::int64_t rows = std::min(tile_rows_, loops_.length(1) - at[1]);
      const std::int64_t columns = std::min(tile_columns_, loops_.length(0) - at[0]);
      for (std::size_t input = 0; input < inputs; ++input) {
        if (work_.inputs[input].view == nullptr) continue;
        slots[input] = bind_input(input, at, block_of(input, rows, columns),
                                  &buffers[input * pitch], loaded[input]);
      }
      run_tile(at, rows, columns, slots.data(), buffers.data(), pitch, totals, compiled);

      if ((at[0] += tile_columns_) < loops_.length(0)) continue;
      at[0] = 0;
      if ((at[1] += tile_rows_) < loops_.length(1)) continue;
      at[1] = 0;
      loops_.advance(2, at);
    }
  }

  std::byte* address(const View& view, std::size_t operand, const LoopNest::Counts& at) const {
    return view.data + loops_.offset(operand, at) * item_size(view.dtype);
  }

  Slot<T> bind_input(std::size_t input, const LoopNest::Counts& at, Block block, T* buffer,
                     Loaded& loaded) const {
    const View& view = work_.input(input);
    std::byte* from = address(view, input, at);
    if (is_tile(view, block)) return {reinterpret_cast<T*>(from), kLanes<T>};
    const bool is_uniform = block.column_step == 0 && (block.rows == 1 || block.row_step == 0);
    if (is_uniform) block.rows = block.columns = 1;
    if (loaded.from != from || loaded.rows != block.rows || loaded.columns != block.columns) {
      Tiles<T>::load(buffer, from, view.dtype, block);
      loaded = {from, block.rows, block.columns};
    }
    return {buffer, is_uniform ? 0 : kLanes<T>};
  }

  void run_tile(const LoopNest::Counts& at, std::int64_t rows, std::int64_t columns, Slot<T>* slots,
                T* buffers, std::int64_t pitch, Total* totals, CompiledTiles& compiled) const {
    const std::size_t inputs = work_.inputs.size();
    std::uint32_t written_in_place = 0;
    for (std::size_t output = 0; output < work_.outputs.size(); ++output) {
      const View& view = work_.output(output);
      const std::size_t own = plan_.first_output_slot + output;
      const bool in_place = plan_.outputs[output].slot == own && !is_folded(view) &&
                            !has_bit(map_.accumulate, output) &&
                            is_tile(view, block_of(inputs + output, rows, columns)) &&
                            !overwrites_live_input(plan_, work_, output);
      slots[own].data = in_place ? reinterpret_cast<T*>(address(view, inputs + output, at))
                                 : buffers + own * pitch;
      written_in_place |= static_cast<std::uint32_t>(in_place) << output;
    }

    if (size_ < kLeastCompiled || !compiled.try_run(slots, rows * columns))
      interpret(plan_, slots, rows * columns);

    for (std::size_t output = 0; output < work_.outputs.size(); ++output) {
      if (has_bit(written_in_place, output)) continue;
      const View& view = work_.output(output);
      const Block block = block_of(inputs + output, rows, columns);
      const Slot<T>& result = slots[plan_.outputs[output].slot];
      T* values = result.data;
      if (result.step == 0) {
        values = buffers + (plan_.first_output_slot + output) * pitch;
        Tiles<T>::load(values, reinterpret_cast<std::byte*>(result.data), dtype_of<T>(),
                       {1, rows * columns, 0, 0});
      }
      if (is_folded(view)) {
        fold_tile(folding_.fold, values, totals + loops_.offset(inputs + output, at), block);
        totals += view.size;
      } else {
        Tiles<T>::store(values, address(view, inputs + output, at), view.dtype, block,
                        has_bit(map_.accumulate, output));
      }
    }
  }

  /// A folded output is dense, so its totals lie in the order of its memory.
  void store_totals(Total* totals, int parts) const {
    for (int part = 1; part < parts; ++part) {
      fold_tile(folding_.fold, totals + part * total_count_, totals, {1, total_count_, 0, 1});
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (folding_.divisor != 1) {
        for (std::int64_t i = 0; i < total_count_; ++i) totals[i] /= folding_.divisor;
      }
    }
    for (std::size_t output = 0; output < work_.outputs.size(); ++output) {
      const View& view = work_.output(output);
      if (!is_folded(view) || view.size == 0) continue;
      Tiles<Total>::store(totals, view.data, view.dtype, {1, view.size, 0, 1},
                          has_bit(map_.accumulate, output));
      totals += view.size;
    }
  }

  const primitive::Map& map_;
  const Schedule& plan_;
  const Folding& folding_;
  const Launch& work_;
  LoopNest loops_;
  std::int64_t size_ = 0;
  std::int64_t total_count_ = 0;
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_columns_ = 1;
  // A band is one row of tiles, and a block one run of the two innermost loops.
  std::int64_t tiles_per_band_ = 1;
  std::int64_t bands_per_block_ = 1;
};

}  // namespace

void run_strided(const primitive::Map& map, const Folding& folding, const Launch& work) {
  const auto [shape, compute] = MapDomain(map, work);
  if (compute == float64) return StridedMap<double>(map, folding, work, shape).run();
  if (compute == float32) return StridedMap<float>(map, folding, work, shape).run();
  StridedMap<std::int64_t>(map, folding, work, shape).run();
}

}  // namespace catena::cpu::CATENA_ISA
