#pragma once

#include "backends/cuda/device/dnc_operands.cuh"
#include "kernels/launch.h"

// A launch of primitive::MemoryAccess, as its kernels take it.
namespace catena::dnc {

inline Layout layout_of(const primitive::MemoryAccess& how, const Launch& work) {
  const Shape& memory = work.input(1).shape;
  return {memory[2],       memory[1],   work.input(4).shape[1], how.has_links, how.masks,
          how.deallocates, how.sharpens};
}

template <class T>
Operands<T> operands_of(const Launch& work) {
  Operands<T> all{};
  std::size_t count = 0;
  const auto add = [&](const View& view) {
    all.arrays[count] = reinterpret_cast<T*>(view.data);
    all.steps[count++] = view.strides[0];
  };
  for (const Operand& input : work.inputs) add(*input.view);
  for (const View* output : work.outputs) add(*output);
  return all;
}

}  // namespace catena::dnc
