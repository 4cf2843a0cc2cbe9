#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/isa/tiles.h"

// The moves of tiles.h, and sums, chosen once for a block instead of at each call. T is float or
// double, and a tile has room for a whole register past its end.
namespace catena::cpu::CATENA_ISA {

template <class T>
struct TileMove {
  /// A load of fewer elements than a register has sets its other lanes to something harmless.
  static TileMove load(Dtype dtype, const Block& given);
  static TileMove store(Dtype dtype, const Block& given);
  /// Sums the tile along the steps of 0, into an array of T. With `adds`, onto what that holds.
  static TileMove sum(const Block& given, bool adds);

  void operator()(T* tile, std::byte* array) const { run(tile, array, *this); }

  void (*run)(T* tile, std::byte* array, const TileMove& move);
  Block block;
  Dtype dtype;
};

extern template struct TileMove<float>;
extern template struct TileMove<double>;

}  // namespace catena::cpu::CATENA_ISA
