#pragma once

#include <algorithm>

#include "kernels/launch.h"
#include "kernels/loop_nest.h"

namespace catena::cpu {

/// What a Map runs over.
struct MapDomain {
  MapDomain(const primitive::Map& map, const Launch& work) : shape(work.output().shape) {
    Dtype widest = bool_;
    const auto include = [&](const View* view) {
      if (view == nullptr) return;
      widest = std::max(widest, view->dtype);
      if (map.sums && view->shape != shape) shape = broadcast_shapes("map", shape, view->shape);
    };
    for (const Operand& input : work.inputs) include(input.view);
    for (const View* output : work.outputs) include(output);
    compute = compute_dtype(widest);
  }

  Shape shape;
  Dtype compute;
};

/// Adds the inputs and then the outputs, and finishes the loops in the order of memory.
inline void order_map_loops(LoopNest& loops, const Launch& work) {
  for (const Operand& input : work.inputs) loops.add(input.view);
  for (const View* output : work.outputs) loops.add(output);
  // Outputs come last, and have the first say.
  for (std::size_t operand = loops.operand_count(); operand-- > 0;) {
    if (!loops.spans(operand)) continue;
    loops.follow(operand);
    break;
  }
  loops.finish();
}

}  // namespace catena::cpu
