#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "catena/core/axes.h"
#include "catena/core/scalar.h"
#include "catena/core/view.h"

namespace catena {

class Index;

/// A strided view of mutable memory, without history. Copying an Array copies the handle: both
/// see the same elements, and `const` protects the handle alone. `copy()` copies the elements.
class Array {
 public:
  /// No array. Any use but `defined()` throws ValueError.
  Array() = default;
  Array(const Array& other) noexcept : body_(other.body_) {
    if (body_ != nullptr) body_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Array(Array&& other) noexcept : body_(std::exchange(other.body_, nullptr)) {}
  // Assignment rebinds the handle, so it is refused on a temporary: write `a[0].assign(b)`.
  Array& operator=(Array other) & noexcept {
    std::swap(body_, other.body_);
    return *this;
  }
  ~Array() {
    if (body_ != nullptr) detail::release(body_);
  }

  /// False for `Array()`.
  bool defined() const { return body_ != nullptr; }
  /// Where and how the elements lie.
  const Shape& shape() const { return view().shape; }
  const Strides& strides() const { return view().strides; }
  int ndim() const { return view().shape.ndim(); }
  std::int64_t size() const { return view().size; }
  Dtype dtype() const { return view().dtype; }
  Device device() const { return view().device; }
  /// Row-major, without gaps.
  bool is_contiguous() const { return view().contiguous; }
  /// Whether both are views of one allocation, whether or not their elements overlap.
  bool shares_storage(const Array& other) const { return view().storage == other.view().storage; }

  /// The element at index (0, 0, ...); step from it by `strides()`. Throws DtypeError unless T
  /// is the array's dtype, and DeviceError unless the array is on the CPU.
  template <Element T>
  const T* data() const {
    return static_cast<const T*>(checked_data(dtype_of<T>(), false));
  }
  /// As `data`, and counts as a write: a graph that saved this array will refuse to go backward.
  template <Element T>
  T* mutable_data() const {
    return static_cast<T*>(checked_data(dtype_of<T>(), true));
  }
  /// The same address without a type, on any device. The host cannot read a GPU's.
  const void* raw_data() const;
  void* mutable_raw_data() const;

  /// The only element, converted to T. Throws ShapeError for any other size.
  template <Element T = double>
  T item() const {
    T value{};
    read("item", &value, dtype_of<T>(), 1);
    return value;
  }
  /// All elements in row-major order, converted to T.
  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {
      const auto bytes = astype(bool_).template to_vector<std::uint8_t>();
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(static_cast<std::size_t>(size()));
      read("to_vector", values.data(), dtype_of<T>(), size());
      return values;
    }
  }

  /// The same values in new, row-major memory.
  Array copy() const;
  /// This array if it is contiguous, else a copy.
  Array contiguous() const;
  /// This array if it has the dtype, else a converted copy. Floats become integers by truncation.
  Array astype(Dtype dtype) const;

  /// This array if it is on the device, else a copy there. Only a copy to the CPU waits for a GPU.
  Array to(Device device) const;

  /// A view where the strides allow it, else a copy. One length may be -1.
  Array reshape(const Shape& shape) const;
  /// A view with the axes in the given order, or reversed.
  Array transpose(const Axes& axes = all_axes) const;
  Array T() const { return transpose(); }  // NOLINT(readability-identifier-naming): NumPy's

  /// NumPy's indexing: `a[1]`, `a[{slice(1, 3), newaxis, ellipsis, -1}]`, `a[ids]`, `a[a > 0]`.
  /// The result is a view unless an array is among the indices. Throws IndexError.
  Array operator[](const Index& index) const;
  Array operator[](std::initializer_list<Index> indices) const;

  // Writes go through to every view of the storage. The value is broadcast and converted to this
  // array's dtype, and may overlap it; it must be on the same device. A view made by broadcasting
  // cannot be written.
  void assign(const Array& value) const;
  void fill(Scalar value) const;
  /// `a[indices] = value`, for indices of any kind. Of repeated indices the last wins.
  void set_item(const std::vector<Index>& indices, const Array& value) const;
  void set_item(const std::vector<Index>& indices, Scalar value) const;

 private:
  friend struct ArrayAccess;
  explicit Array(detail::ArrayBody* body) : body_(body) {}

  const detail::View& view() const {
    if (body_ == nullptr) throw_undefined();
    return *body_;
  }
  [[noreturn]] static void throw_undefined();
  void* checked_data(Dtype dtype, bool write) const;
  void read(const char* function, void* out, Dtype dtype, std::int64_t count) const;

  detail::ArrayBody* body_ = nullptr;
};

/// A list of arrays.
using Arrays = std::vector<Array>;

/// In NumPy's style, with the middle of long axes left out past 1,000 elements.
std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& out, const Array& array);

}  // namespace catena
