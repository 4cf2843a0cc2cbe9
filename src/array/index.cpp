#include "catena/array/index.h"

#include <algorithm>

#include "array/routines.h"
#include "array/selection.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"

namespace catena {
namespace {

/// From primitives alone, so that only the count leaves the device.
Arrays nonzero_in_place(const Array& mask) {
  const auto count = sum(mask).item<std::int64_t>();
  const Array flat = argsort(mask.reshape({-1}), 0, {.descending = true})[slice(0, count)];
  Arrays result;
  for (int axis = 0; axis < mask.ndim(); ++axis) {
    const Array positions = arange(mask.shape()[axis], int64, mask.device());
    result.push_back(expand(positions, ~(1U << axis), mask.shape()).reshape({-1})[flat]);
  }
  return result;
}

}  // namespace

Array Array::operator[](const Index& index) const {
  const FunctionScope scope("get_item");
  return select_items("get_item", shape(), {&index, 1}).take(*this);
}

Array Array::operator[](std::initializer_list<Index> indices) const {
  const FunctionScope scope("get_item");
  return select_items("get_item", shape(), indices).take(*this);
}

Array get_item(const Array& x, const std::vector<Index>& indices) {
  const FunctionScope scope("get_item");
  return select_items("get_item", x.shape(), indices).take(x);
}

void Array::set_item(const std::vector<Index>& indices, const Array& value) const {
  const FunctionScope scope("set_item");
  Selection selection = select_items("set_item", shape(), indices);
  require_writable("set_item", *this);
  require_same_device("set_item", device(), value.device());
  if (!broadcasts_to(value.shape(), selection.items)) {
    fail<ShapeError>("set_item", "cannot broadcast {} to {}", value.shape(), selection.items);
  }
  // Neither the values nor the positions may change while they are being used.
  const auto apart = [&](const Array& array) {
    return may_overlap(array, *this) ? array.copy() : array;
  };
  for (Array& positions : selection.positions) positions = apart(positions);
  selection.put(*this, broadcast_to(apart(value.astype(dtype())), selection.items), false);
}

void Array::set_item(const std::vector<Index>& indices, Scalar value) const {
  const FunctionScope scope("set_item");
  set_item(indices, full({}, value, dtype(), device()));
}

Array take_along_axis(const Array& x, const Array& indices, Axis axis) {
  const FunctionScope scope("take_along_axis");
  const int along = checked_axis("take_along_axis", axis, x.ndim());
  return select_along_axis("take_along_axis", x.shape(), indices, along).take(x);
}

// The result's shape depends on the values, so this waits for the device.
Arrays nonzero(const Array& x) {
  const FunctionScope scope("nonzero");
  const Array mask = x.astype(bool_).contiguous();
  if (!x.device().is_cpu()) return nonzero_in_place(mask);
  const auto* flags = static_cast<const std::uint8_t*>(mask.raw_data());
  const std::int64_t count = x.size() - std::count(flags, flags + x.size(), 0);
  const Strides strides = contiguous_strides(x.shape());
  Arrays result;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    auto* positions =
        result.emplace_back(allocate({count}, int64, Device())).mutable_data<std::int64_t>();
    for (std::int64_t flat = 0; flat < mask.size(); ++flat) {
      if (flags[flat] != 0) *positions++ = flat / strides[axis] % x.shape()[axis];
    }
  }
  return result;
}

}  // namespace catena
