#include "backends/cpu/isa/tile_moves.h"

#include <algorithm>
#include <array>

#include "backends/cpu/isa/tail.h"
#include "backends/cpu/isa/transpose.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T>
struct Moves {
  using Move = TileMove<T>;
  static constexpr std::int64_t kWidth = kLanes<T>;

  static T* typed(std::byte* array) { return reinterpret_cast<T*>(array); }

  static void load_any(T* tile, std::byte* array, const Move& move) {
    Tiles<T>::load(tile, array, move.dtype, move.block);
  }

  static void load_any_few(T* tile, std::byte* array, const Move& move) {
    store(tile, splat<T>(1));
    load_any(tile, array, move);
  }

  static void load_few(T* tile, std::byte* array, const Move& move) {
    store(tile, load_tail<T>(typed(array), move.block.columns, 1));
  }

  static void spread_one(T* tile, std::byte* array, const Move& /*move*/) {
    store(tile, splat(*typed(array)));
  }

  static void spread_rows(T* tile, std::byte* array, const Move& move) {
    const auto [rows, columns, row_step, column_step] = move.block;
    for (std::int64_t row = 0; row < rows; ++row, tile += columns) {
      const Vector<T> value = splat(typed(array)[row * row_step]);
      store(tile, value);
#pragma GCC unroll 4
      for (std::int64_t i = kWidth; i < columns; i += kWidth) store(tile + i, value);
    }
  }

  /// Every fourth element, as the gates of an LSTM lie.
  static void load_fourths(T* tile, std::byte* array, const Move& move) {
    const auto [rows, columns, row_step, column_step] = move.block;
    const std::int64_t whole = (columns - 1) / kWidth * kWidth;
    // The array may end at its last element.
    const std::int64_t left = 4 * (columns - whole) - 3;
    const auto lanes_of = [&](int part) {
      return Lanes<T>(std::clamp<std::int64_t>(left - part * kWidth, 0, kWidth));
    };
    const std::array<Lanes<T>, 4> rest{lanes_of(0), lanes_of(1), lanes_of(2), lanes_of(3)};
    const auto fourths = [](const auto& part) {
      return evens<T>(evens<T>(part(0), part(1)), evens<T>(part(2), part(3)));
    };
    for (std::int64_t row = 0; row < rows; ++row, tile += columns) {
      const T* from = typed(array) + row * row_step;
      for (std::int64_t i = 0; i < whole; i += kWidth) {
        store(tile + i, fourths([&](int part) { return load(from + 4 * i + part * kWidth); }));
      }
      store(tile + whole,
            fourths([&](int part) { return rest[part].load(from + 4 * whole + part * kWidth); }));
    }
  }

  static void store_any(T* tile, std::byte* array, const Move& move) {
    Tiles<T>::store(tile, array, move.dtype, move.block, false);
  }

  static void store_one(T* tile, std::byte* array, const Move& /*move*/) { *typed(array) = *tile; }

  static void store_row(T* tile, std::byte* array, const Move& move) {
    copy_elements(typed(array), tile, move.block.columns);
  }

  template <bool Adds>
  static void sum_along_rows(T* tile, std::byte* array, const Move& move) {
    const auto [rows, columns, row_step, column_step] = move.block;
    const std::int64_t whole = columns / kWidth * kWidth;
    const Lanes<T> rest(columns - whole);
    for (std::int64_t row = 0; row < rows; ++row, tile += columns) {
      Vector<T> even{};
      Vector<T> odd = whole != columns ? rest.load(tile + whole) : even;
      std::int64_t i = 0;
      for (; i + 2 * kWidth <= whole; i += 2 * kWidth) {
        even += load(tile + i);
        odd += load(tile + i + kWidth);
      }
      if (i != whole) even += load(tile + i);
      T& total = typed(array)[row * row_step];
      total = Adds ? total + sum_lanes<T>(even + odd) : sum_lanes<T>(even + odd);
    }
  }

  template <bool Adds>
  static void sum_down_columns(T* tile, std::byte* array, const Move& move) {
    const auto [rows, columns, row_step, column_step] = move.block;
    for (std::int64_t i = 0; i < columns; i += kWidth) {
      const auto add_rows = [&, rows = rows, columns = columns](const auto& read) {
        Vector<T> even{};
        Vector<T> odd{};
        std::int64_t row = 0;
        for (; row + 2 <= rows; row += 2) {
          even += read(tile + row * columns + i);
          odd += read(tile + (row + 1) * columns + i);
        }
        if (row != rows) even += read(tile + row * columns + i);
        return Adds ? read(typed(array) + i) + (even + odd) : even + odd;
      };
      if (i + kWidth <= columns) {
        store(typed(array) + i, add_rows([](const T* from) { return load(from); }));
      } else {
        const Lanes<T> rest(columns - i);
        rest.store(typed(array) + i, add_rows([&](const T* from) { return rest.load(from); }));
      }
    }
  }

  /// For totals that are added to.
  static void sum_any(T* tile, std::byte* array, const Move& move) {
    Tiles<T>::store(tile, array, move.dtype, move.block, true);
  }
};

/// Rows that follow on from each other are one.
Block as_one_row(Block block) {
  if (block.row_step != block.columns * block.column_step) return block;
  return {1, block.rows * block.columns, 0, block.column_step};
}

}  // namespace

template <class T>
TileMove<T> TileMove<T>::load(Dtype dtype, const Block& given) {
  using M = Moves<T>;
  const Block block = as_one_row(given);
  const bool is_few = block.rows * block.columns <= kLanes<T>;
  const auto choose = [&] {
    if (dtype == dtype_of<T>()) {
      if (block.rows == 1 && is_few && (block.column_step == 0 || block.columns == 1))
        return M::spread_one;
      if (block.column_step == 0) return M::spread_rows;
      if (block.rows == 1 && is_few && block.column_step == 1) return M::load_few;
      if (block.column_step == 4 && !is_few) return M::load_fourths;
    }
    return is_few ? M::load_any_few : M::load_any;
  };
  return {choose(), block, dtype};
}

template <class T>
TileMove<T> TileMove<T>::store(Dtype dtype, const Block& given) {
  using M = Moves<T>;
  const Block block = as_one_row(given);
  if (dtype != dtype_of<T>() || block.rows != 1) return {M::store_any, block, dtype};
  return {block.columns == 1       ? M::store_one
          : block.column_step == 1 ? M::store_row
                                   : M::store_any,
          block, dtype};
}

template <class T>
TileMove<T> TileMove<T>::sum(const Block& given, bool adds) {
  using M = Moves<T>;
  const Block block = as_one_row(given);
  const auto choose = [&]<bool Adds>() {
    if (block.column_step == 0) return &M::template sum_along_rows<Adds>;
    const bool is_down = block.column_step == 1 && (block.row_step == 0 || block.rows == 1);
    return is_down ? &M::template sum_down_columns<Adds> : &M::sum_any;
  };
  if (adds) return {choose.template operator()<true>(), block, dtype_of<T>()};
  return {choose.template operator()<false>(), block, dtype_of<T>()};
}

template struct TileMove<float>;
template struct TileMove<double>;

}  // namespace catena::cpu::CATENA_ISA
