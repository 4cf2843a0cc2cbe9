#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "catena/array/array.h"
#include "catena/core/config.h"

namespace catena {

/// An array whose elements are not set. Throws OutOfMemoryError.
Array empty(const Shape& shape, Dtype dtype = config().dtype, Device device = config().device);
/// Arrays with one value throughout.
Array full(const Shape& shape, Scalar value, Dtype dtype = config().dtype,
           Device device = config().device);
Array zeros(const Shape& shape, Dtype dtype = config().dtype, Device device = config().device);
Array ones(const Shape& shape, Dtype dtype = config().dtype, Device device = config().device);

// These keep the dtype, the device and the order of the axes in memory.
Array empty_like(const Array& model);
Array full_like(const Array& model, Scalar value);
Array zeros_like(const Array& model);
Array ones_like(const Array& model);

/// The identity matrix, (size, size).
Array eye(std::int64_t size, Dtype dtype = config().dtype, Device device = config().device);

/// From `start` up to, but without, `stop`. The dtype is int32 if all are integers that fit it,
/// int64 for larger integers, and otherwise the default.
Array arange(Scalar stop, std::optional<Dtype> dtype = {}, Device device = config().device);
Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<Dtype> dtype = {},
             Device device = config().device);

/// `count` evenly spaced values, both ends included.
Array linspace(double start, double stop, std::int64_t count, Dtype dtype = config().dtype,
               Device device = config().device);

struct MemoryOptions {
  /// In elements. The default is row-major.
  std::optional<Strides> strides = {};
  /// Held until the last view goes. Without it the caller keeps the memory alive.
  std::shared_ptr<void> owner = {};
  /// Where the memory is. A GPU's must stay valid until the work started on it is done.
  Device device = {};
};

/// An array over the caller's memory, without a copy. Catena cannot notice writes made around it.
Array from_memory(void* data, const Shape& shape, Dtype dtype, const MemoryOptions& options = {});

template <Element T>
Array from_memory(T* data, const Shape& shape, const MemoryOptions& options = {}) {
  return from_memory(data, shape, dtype_of<T>(), options);
}

namespace detail {
Array copy_of(const void* values, std::size_t count, Dtype dtype, const Shape& shape);
Array stack_rows(const Arrays& rows);
}  // namespace detail

// Copies of C++ values on `config().device`. Their type sets the dtype:
// `array<float>({{1, 2}, {3, 4}})`.

template <Element T>
Array array(const std::vector<T>& values, const Shape& shape) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_of(bytes.data(), bytes.size(), bool_, shape);
  } else {
    return detail::copy_of(values.data(), values.size(), dtype_of<T>(), shape);
  }
}

template <Element T>
Array array(const std::vector<T>& values) {
  return array(values, {std::ssize(values)});
}

/// A 0-d array.
template <Element T>
Array array(T value) {
  return detail::copy_of(&value, 1, dtype_of<T>(), {});
}

template <Element T>
Array array(std::initializer_list<T> values) {
  return detail::copy_of(values.begin(), values.size(), dtype_of<T>(), {std::ssize(values)});
}

template <Element T>
Array array(std::initializer_list<std::initializer_list<T>> rows) {
  Arrays parts;
  for (const auto& row : rows) parts.push_back(array(row));
  return detail::stack_rows(parts);
}

}  // namespace catena
