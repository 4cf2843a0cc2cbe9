#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "catena/core/view.h"

namespace catena {

using detail::View;

/// One allocation, shared by every view of it.
struct detail::Storage {
  /// Unique in the process, unlike an address, which the pools reuse.
  std::uint64_t id = 0;
  /// Rises with each launch that writes here.
  std::atomic<std::uint64_t> version{0};
  /// Where offsets count from.
  std::byte* data = nullptr;
  /// The size of a separate allocation to free; 0 if the elements are inline or the caller's.
  std::size_t owned_bytes = 0;
  bool is_external = false;
  /// Rises when a parameter or a persistent value leaves it for another, which outdates plans.
  std::uint32_t desertions = 0;
  /// Released with the storage: the owner of the caller's memory, or a recorder's token.
  std::shared_ptr<void> external_owner;

  // Writers to one array already exclude each other, so this needs no atomic increment.
  void note_write() {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

using detail::Storage;

/// `strides` already has the shape's number of axes.
inline void set_contiguous_strides(const Shape& shape, Strides& strides) {
  std::int64_t step = 1;
  for (int axis = shape.ndim() - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= shape[axis] > 1 ? shape[axis] : 1;
  }
}

inline Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  set_contiguous_strides(shape, strides);
  return strides;
}

/// Gap-free strides for `shape` with the axes in the memory order of `model`, which has as many.
Strides strides_like(const Shape& shape, const Strides& model);

/// Sets `size`, `contiguous` and `dense` from the shape and the strides.
void describe_layout(View& view);

/// A view without a storage, for a back end's working memory.
View make_view(void* data, Dtype dtype, const Shape& shape, const Strides& strides);
View make_view(void* data, Dtype dtype, const Shape& shape);

/// The view's step along an axis of a shape of `ndim` axes to which it is broadcast.
inline std::int64_t broadcast_stride(const View& view, int axis, int ndim) {
  const int own = axis - (ndim - view.shape.ndim());
  return own < 0 || view.shape[own] == 1 ? 0 : view.strides[own];
}

/// Calls `function` with a value of the C++ type that the dtype stores.
template <class Function>
decltype(auto) visit_dtype(Dtype dtype, Function&& function) {
  switch (dtype) {
    // NOLINTBEGIN(bugprone-branch-clone): the types differ
    case bool_: return function(bool{});
    case int8: return function(std::int8_t{});
    case uint8: return function(std::uint8_t{});
    case int16: return function(std::int16_t{});
    case int32: return function(std::int32_t{});
    case int64: return function(std::int64_t{});
    case float16: return function(Float16{});
    case bfloat16: return function(BFloat16{});
    case float32: return function(float{});
    default:
      return function(double{});
      // NOLINTEND(bugprone-branch-clone)
  }
}

}  // namespace catena
