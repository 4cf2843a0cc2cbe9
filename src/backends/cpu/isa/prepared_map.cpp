// A Map whose tiles, and the way of each operand into them, are chosen once.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "backends/cpu/isa/interpreter.h"
#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/product.h"
#include "backends/cpu/isa/tile_code.h"
#include "backends/cpu/isa/tile_moves.h"
#include "backends/cpu/map_loops.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr std::size_t kMostPreparedSlots = 128;
constexpr std::size_t kMostPreparedArrays = 48;
/// The tiles of all slots together, and the most that the stack gives them.
constexpr std::int64_t kTileSetBytes = 28 << 10;
constexpr std::int64_t kTileRoomBytes = 48 << 10;
/// Totals are of T, so they take only so many tiles one after another.
constexpr std::int64_t kMostTilesInTotal = 128;

template <class T>
class PreparedMap final : public Routine {
 public:
  PreparedMap(const primitive::Map& map, const Launch& work, const LoopNest& loops)
      : plan_(map.program->schedule()) {
    choose_tile(loops);
    const std::size_t inputs = work.inputs.size();
    constants_.reserve((plan_.first_output_slot + 1) * pitch_);
    std::uint32_t array = 0;
    for (std::uint32_t operand = 0; operand < inputs + work.outputs.size(); ++operand) {
      if (operand < inputs && work.inputs[operand].view == nullptr) {
        add_constant(operand, scalar_as<T>(work.inputs[operand].scalar));
        continue;
      }
      const View& view = operand < inputs ? work.input(operand) : work.output(operand - inputs);
      const std::int64_t item = item_size(view.dtype);
      Steps& steps = steps_.emplace_back();
      steps.tile = loops.step(operand, cuts_rows_ ? 1 : 0) *
                   (cuts_rows_ ? tile_rows_ : tile_columns_) * item;
      for (int outer = 0, loop = cuts_rows_ ? 2 : 1; loop < loops.depth(); ++loop)
        steps.sweeps[outer++] = loops.step(operand, loop) * item;
      for (Kind* kind : {&usual_, &last_}) {
        const Block block{kind->rows, kind->columns, loops.step(operand, 1),
                          loops.step(operand, 0)};
        operand < inputs ? add_input(*kind, operand, array, view, block)
                         : add_output(*kind, work, operand - inputs, array, block, loops);
      }
      ++array;
    }
    for (std::size_t literal = 0; literal < plan_.literals.size(); ++literal) {
      add_constant(static_cast<std::uint32_t>(inputs + literal),
                   static_cast<T>(plan_.literals[literal]));
    }
    if (std::is_same_v<T, float> && plan_.code.size() > 1) {
      for (Kind* kind : {&usual_, &last_}) {
        const std::int64_t count = kind->rows * kind->columns;
        if (count % kLanes<T> != 0) continue;
        kind->code = machine_code_for(
            *map.program,
            {kVectorBytes, uniform_slots_, !is_one_tile_ && loops.iterations(0) >= kLeastCompiled});
      }
    }
  }

  bool sums_accurately() const { return sums_accurately_; }

  void run(std::byte* const* arrays) const override {
    alignas(64) std::array<T, kTileRoomBytes / sizeof(T)> room;
    std::array<T*, kMostPreparedSlots> slots;
    T* tile = room.data();
    for (std::uint32_t slot = 0; slot < plan_.slot_count; ++slot, tile += pitch_)
      slots[slot] = tile;
    for (const auto& [slot, values] : constant_slots_) slots[slot] = values;
    for (const auto& [array, bytes] : zeroed_) std::memset(arrays[array], 0, bytes);
    if (is_one_tile_) return run_tile(last_, slots.data(), arrays);

    std::array<std::byte*, kMostPreparedArrays> at;
    for (std::int64_t outer = 0; outer < sweeps_[1]; ++outer) {
      for (std::int64_t inner = 0; inner < sweeps_[0]; ++inner) {
        for (std::size_t array = 0; array < steps_.size(); ++array) {
          at[array] =
              arrays[array] + inner * steps_[array].sweeps[0] + outer * steps_[array].sweeps[1];
        }
        for (const Moved& load : loads_of_sweep_) load.move(slots[load.slot], at[load.array]);
        for (std::int64_t left = tiles_; left > 1; --left) {
          run_tile(usual_, slots.data(), at.data());
          for (std::size_t array = 0; array < steps_.size(); ++array)
            at[array] += steps_[array].tile;
        }
        // A short last tile may need the room of a slot that lay in its array until now.
        for (const Direct& each : usual_.direct)
          slots[each.slot] = room.data() + each.slot * pitch_;
        run_tile(last_, slots.data(), at.data());
        for (const Direct& each : last_.direct) slots[each.slot] = room.data() + each.slot * pitch_;
      }
    }
  }

 private:
  struct Direct {
    std::uint32_t slot;
    std::uint32_t array;
  };
  struct Moved {
    TileMove<T> move;
    std::uint32_t slot;
    std::uint32_t array;
  };
  /// How tiles of one size are run.
  struct Kind {
    std::int64_t rows = 1, columns = 1;
    std::vector<Direct> direct;
    std::vector<Moved> loads, stores;
    MachineCode code = nullptr;
  };
  /// In bytes. A sweep is the tiles along the loop that is cut.
  struct Steps {
    std::int64_t tile = 0;
    std::array<std::int64_t, 2> sweeps{};
  };

  void choose_tile(const LoopNest& loops) {
    const std::int64_t slot_bytes = plan_.slot_count * std::int64_t{sizeof(T)};
    const std::int64_t most = kTileRoomBytes / slot_bytes / kLanes<T> * kLanes<T> - kLanes<T>;
    const std::int64_t wanted =
        std::min({most, 2 * kTile<T>, round_up(kTileSetBytes / slot_bytes, 4 * kLanes<T>)});
    const std::int64_t columns = loops.length(0);
    const std::int64_t rows = loops.length(1);
    cuts_rows_ = columns <= std::min(most, wanted + wanted / 2);
    tile_columns_ = cuts_rows_ ? columns : wanted;
    tile_rows_ = !cuts_rows_ ? 1 : std::clamp<std::int64_t>(wanted / columns, 1, rows);
    // Whole registers keep the next tile aligned.
    const std::int64_t group = kLanes<T> / std::gcd<std::int64_t>(columns, kLanes<T>);
    if (tile_rows_ < rows && tile_rows_ > group) tile_rows_ -= tile_rows_ % group;
    tiles_ = cuts_rows_ ? divide_up(rows, tile_rows_) : divide_up(columns, tile_columns_);
    usual_.rows = last_.rows = tile_rows_;
    usual_.columns = last_.columns = tile_columns_;
    if (cuts_rows_) last_.rows = rows - (tiles_ - 1) * tile_rows_;
    if (!cuts_rows_) last_.columns = columns - (tiles_ - 1) * tile_columns_;
    for (int outer = 0, loop = cuts_rows_ ? 2 : 1; loop < loops.depth(); ++loop)
      sweeps_[outer++] = loops.length(loop);
    is_one_tile_ = tiles_ * sweeps_[0] * sweeps_[1] == 1;
    pitch_ = round_up(tile_rows_ * tile_columns_, kLanes<T>) + kLanes<T>;
  }

  void add_constant(std::uint32_t slot, T value) {
    if (constants_.empty()) {
      constants_.resize(-reinterpret_cast<std::uintptr_t>(constants_.data()) % kVectorBytes /
                        sizeof(T));
    }
    if (slot < 64) uniform_slots_ |= std::uint64_t{1} << slot;
    constant_slots_.emplace_back(slot, constants_.data() + constants_.size());
    constants_.insert(constants_.end(), pitch_, value);
  }

  static bool lies_as_tile(const View& view, const Block& block) {
    return view.dtype == dtype_of<T>() && block.rows * block.columns >= kLanes<T> &&
           block.column_step == 1 && (block.rows == 1 || block.row_step == block.columns);
  }

  void add_input(Kind& kind, std::uint32_t slot, std::uint32_t array, const View& view,
                 const Block& block) {
    const bool stays = !is_one_tile_ && steps_.back().tile == 0;
    if (stays &&
        !lies_as_tile(view, {usual_.rows, usual_.columns, block.row_step, block.column_step})) {
      if (&kind == &usual_)
        loads_of_sweep_.push_back({TileMove<T>::load(view.dtype, block), slot, array});
    } else if (lies_as_tile(view, block)) {
      kind.direct.push_back({slot, array});
    } else {
      kind.loads.push_back({TileMove<T>::load(view.dtype, block), slot, array});
    }
  }

  void add_output(Kind& kind, const Launch& work, std::size_t output, std::uint32_t array,
                  const Block& block, const LoopNest& loops) {
    const View& view = work.output(output);
    const std::uint32_t slot = plan_.outputs[output].slot;
    if (view.size == loops.iterations(0)) {
      if (slot == plan_.first_output_slot + output && lies_as_tile(view, block) &&
          !overwrites_live_input(plan_, work, output)) {
        kind.direct.push_back({slot, array});
      } else {
        kind.stores.push_back({TileMove<T>::store(view.dtype, block), slot, array});
      }
      return;
    }
    const Steps& steps = steps_.back();
    const std::int64_t visits = (steps.tile == 0 ? tiles_ : 1) *
                                (steps.sweeps[0] == 0 ? sweeps_[0] : 1) *
                                (steps.sweeps[1] == 0 ? sweeps_[1] : 1);
    sums_accurately_ &= view.dtype == dtype_of<T>() && visits <= kMostTilesInTotal;
    const bool adds =
        visits > 1 || block.column_step > 1 || (block.column_step == 1 && block.row_step != 0);
    if (adds && &kind == &usual_) zeroed_.emplace_back(array, view.size * sizeof(T));
    kind.stores.push_back({TileMove<T>::sum(block, adds), slot, array});
  }

  [[gnu::always_inline]] void run_tile(const Kind& kind, T** slots,
                                       std::byte* const* arrays) const {
    for (const Direct& each : kind.direct)
      slots[each.slot] = reinterpret_cast<T*>(arrays[each.array]);
    for (const Moved& load : kind.loads) load.move(slots[load.slot], arrays[load.array]);
    if (const std::int64_t count = kind.rows * kind.columns; kind.code != nullptr) {
      kind.code(reinterpret_cast<float* const*>(slots), count);
    } else if (count <= kLanes<T>) {
      run_on_register<T>(plan_.code, slots);
    } else {
      run_on_tile<T>(plan_.code, slots, count);
    }
    for (const Moved& each : kind.stores) each.move(slots[each.slot], arrays[each.array]);
  }

  const Schedule& plan_;
  std::int64_t pitch_ = 0;
  bool is_one_tile_ = true;
  std::vector<std::pair<std::uint32_t, T*>> constant_slots_;
  std::vector<std::pair<std::uint32_t, std::size_t>> zeroed_;
  Kind last_, usual_;
  std::vector<Moved> loads_of_sweep_;
  std::vector<Steps> steps_;
  /// Rows are cut into tiles if they are short, and else each row is.
  bool cuts_rows_ = true;
  std::int64_t tile_rows_ = 1, tile_columns_ = 1, tiles_ = 1;
  std::array<std::int64_t, 2> sweeps_{1, 1};
  bool sums_accurately_ = true;
  std::uint64_t uniform_slots_ = 0;
  /// A tile for each number, from the first aligned element on. It never moves.
  std::vector<T> constants_;
};

template <class T>
class PreparedTransposition final : public Routine {
 public:
  explicit PreparedTransposition(const LoopNest& loops)
      : rows_(loops.length(1)),
        columns_(loops.length(0)),
        from_step_(loops.step(0, 0)),
        to_step_(loops.step(1, 1)) {}

  void run(std::byte* const* arrays) const override {
    copy_matrix<T>({reinterpret_cast<const T*>(arrays[0]), 1, from_step_}, rows_, columns_,
                   reinterpret_cast<T*>(arrays[1]), to_step_);
  }

 private:
  std::int64_t rows_, columns_, from_step_, to_step_;
};

template <class T>
std::unique_ptr<Routine> prepare_as(const primitive::Map& map, const Launch& work,
                                    const LoopNest& loops) {
  if (map.program == &identity_program() && work.inputs[0].view != nullptr && !map.sums) {
    // A cast keeps denormals, which a plan flushes.
    if (work.input(0).dtype == float64 && work.output().dtype != float64) return nullptr;
    if (work.input(0).dtype == dtype_of<T>() && work.output().dtype == dtype_of<T>() &&
        loops.depth() == 2 && loops.step(0, 1) == 1 && loops.step(0, 0) > 1 &&
        loops.step(1, 0) == 1) {
      return std::make_unique<PreparedTransposition<T>>(loops);
    }
  }
  auto prepared = std::make_unique<PreparedMap<T>>(map, work, loops);
  return prepared->sums_accurately() ? std::move(prepared) : nullptr;
}

}  // namespace

std::unique_ptr<Routine> prepare(const primitive::Map& map, const Launch& work,
                                 bool may_use_threads) {
  const auto [shape, compute] = MapDomain(map, work);
  const Schedule& plan = map.program->schedule();
  LoopNest loops(shape);
  order_map_loops(loops, work);
  const std::int64_t size = loops.iterations(0);
  if (map.accumulate != 0 || size == 0 || loops.depth() > 3 ||
      plan.slot_count > kMostPreparedSlots ||
      work.inputs.size() + work.outputs.size() > kMostPreparedArrays ||
      (may_use_threads && size * (1 + std::ssize(plan.code) / 4) >= 4 * kWorkPerThread)) {
    return nullptr;
  }
  if (compute == float32) return prepare_as<float>(map, work, loops);
  return compute == float64 ? prepare_as<double>(map, work, loops) : nullptr;
}

}  // namespace catena::cpu::CATENA_ISA
