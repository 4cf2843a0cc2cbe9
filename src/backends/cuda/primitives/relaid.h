#pragma once

#include "backends/cuda/primitives.h"

namespace catena::cuda {

/// An operand in the dense layout that a library needs: itself if it has that, else working memory.
class Relaid {
 public:
  /// The operand is broadcast to the shape.
  Relaid(Gpu& gpu, const View& operand, const Shape& shape, const Strides& strides)
      : gpu_(gpu),
        operand_(operand),
        memory_(gpu.allocator,
                fits(operand, shape, strides) ? 0 : shape.elements() * item_size(operand.dtype)),
        view_(make_view(memory_.data() != nullptr ? memory_.data() : operand.data, operand.dtype,
                        shape, strides)) {}

  /// Where to read the operand's values.
  const View& read() const {
    if (memory_.data() != nullptr) copy(gpu_, operand_, view_);
    return view_;
  }

  /// Where to write a result, which `write_back` then gives to the operand.
  std::byte* target() const { return view_.data; }
  void write_back() const {
    if (memory_.data() != nullptr) copy(gpu_, view_, operand_);
  }

 private:
  static bool fits(const View& operand, const Shape& shape, const Strides& strides) {
    for (int axis = 0; axis < shape.ndim(); ++axis) {
      if (shape[axis] > 1 && broadcast_stride(operand, axis, shape.ndim()) != strides[axis])
        return false;
    }
    return reinterpret_cast<std::uintptr_t>(operand.data) % kPackBytes == 0;
  }

  Gpu& gpu_;
  const View& operand_;
  Scratch memory_;
  View view_;
};

inline Strides channels_last_strides(const Shape& images) {
  Strides strides = images;
  strides[1] = 1;
  std::int64_t step = images[1];
  for (int axis = images.ndim() - 1; axis >= 2; step *= images[axis--]) strides[axis] = step;
  strides[0] = step;
  return strides;
}

/// Of images, or a convolution's weights.
inline Relaid in_channels_last(Gpu& gpu, const View& images) {
  return {gpu, images, images.shape, channels_last_strides(images.shape)};
}

}  // namespace catena::cuda
