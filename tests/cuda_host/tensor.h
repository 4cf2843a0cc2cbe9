#pragma once

#include <cudnn.h>

#include <array>

#include "cuda_host/simulation.h"

// NOLINTBEGIN(readability-identifier-naming)

struct cudnnContext {
  CUstream stream = nullptr;
};

struct cudnnTensorStruct {
  /// Batch, channel, row and column.
  using Position = std::array<int, 4>;

  std::int64_t size() const { return std::int64_t{sizes[0]} * sizes[1] * sizes[2] * sizes[3]; }

  std::int64_t offset(const Position& at) const {
    const std::int64_t pixel = std::int64_t{at[2]} * sizes[3] + at[3];
    const std::int64_t pixels = std::int64_t{sizes[2]} * sizes[3];
    return at[0] * pixels * sizes[1] +
           (format == CUDNN_TENSOR_NHWC ? pixel * sizes[1] + at[1] : at[1] * pixels + pixel);
  }

  bool has_pixel(int row, int column) const {
    return row >= 0 && row < sizes[2] && column >= 0 && column < sizes[3];
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Position at{}; at[0] < sizes[0]; ++at[0]) {
      for (at[1] = 0; at[1] < sizes[1]; ++at[1]) {
        for (at[2] = 0; at[2] < sizes[2]; ++at[2]) {
          for (at[3] = 0; at[3] < sizes[3]; ++at[3]) visit(at);
        }
      }
    }
  }

  cuda_host::Elements elements(const void* data) const {
    cuda_host::insist(cuda_host::is_aligned(data, 16), "cuDNN's tensors are aligned to 16 bytes");
    return {data, dtype, size()};
  }

  cudnnStatus_t set(cudnnTensorFormat_t layout, cudnnDataType_t type, const Position& lengths) {
    *this = {layout,
             type == CUDNN_DATA_HALF       ? catena::float16
             : type == CUDNN_DATA_BFLOAT16 ? catena::bfloat16
                                           : catena::float32,
             lengths};
    for (const int length : sizes) {
      if (length <= 0) return CUDNN_STATUS_BAD_PARAM;
    }
    return size() <= INT32_MAX ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
  }

  /// With four axes or five.
  cudnnStatus_t set(cudnnTensorFormat_t layout, cudnnDataType_t type, int count,
                    const int* lengths) {
    cuda_host::insist(count == 4 || count == 5, "a tensor has four axes or five");
    const int depth = count == 5 ? lengths[2] : 1;
    const cudnnStatus_t status =
        set(layout, type, {lengths[0], lengths[1], depth * lengths[count - 2], lengths[count - 1]});
    axes = count;
    slices = depth;
    return status;
  }

  /// The depth, the height and the width.
  std::array<int, 3> extent() const { return {slices, sizes[2] / slices, sizes[3]}; }

  cudnnTensorFormat_t format;
  catena::Dtype dtype;
  /// The rows of a volume's slices count as those of one image.
  Position sizes;
  int axes = 4;
  int slices = 1;
};

// NOLINTEND(readability-identifier-naming)

namespace cuda_host {

using Tensor = cudnnTensorStruct;
using Pair = std::array<int, 2>;

template <class T>
cudnnStatus_t make(T** made) {
  *made = new T{};
  return CUDNN_STATUS_SUCCESS;
}

template <class T>
cudnnStatus_t discard(T* made) {
  delete made;
  return CUDNN_STATUS_SUCCESS;
}

inline double factor(const void* alpha_or_beta) {
  return *static_cast<const float*>(alpha_or_beta);
}

}  // namespace cuda_host
