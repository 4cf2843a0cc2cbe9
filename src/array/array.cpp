#include "catena/array/array.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "array/routines.h"
#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "kernels/program.h"

namespace catena {
namespace {

void copy_values(const Array& from, const Array& to) {
  if (from.dtype() == to.dtype() && from.size() == to.size() && from.is_contiguous() &&
      to.is_contiguous()) {
    launch(primitive::Transfer{}, {from}, {to});
  } else {
    launch(primitive::Map{&identity_program()}, {from}, {to});
  }
}

/// The addresses from the view's lowest byte to past its highest.
std::pair<std::intptr_t, std::intptr_t> extent(const View& view) {
  const auto start = reinterpret_cast<std::intptr_t>(view.data);
  std::pair range{start, start + item_size(view.dtype)};
  for (int axis = 0; axis < view.shape.ndim(); ++axis) {
    const std::int64_t reach = (view.shape[axis] - 1) * view.strides[axis] * item_size(view.dtype);
    (reach < 0 ? range.first : range.second) += reach;
  }
  return range;
}

}  // namespace

void Array::throw_undefined() {
  fail<ValueError>("Array",
                   "there is no array here: it is an absent gradient or argument, or a "
                   "parameter that has no shape yet");
}

void* Array::checked_data(Dtype dtype, bool write) const {
  if (dtype != this->dtype()) {
    fail<DtypeError>("data", "the array holds {}, not {}", this->dtype(), dtype);
  }
  if (!device().is_cpu()) {
    fail<DeviceError>("data", R"(the array is on {}; read a copy made by to("cpu"))", device());
  }
  check_host_access(write ? "mutable_data" : "data", *this, write);
  if (write) body_->storage->note_write();
  return body_->data;
}

const void* Array::raw_data() const {
  check_host_access("raw_data", *this);
  return view().data;
}

void* Array::mutable_raw_data() const {
  check_host_access("mutable_raw_data", *this, true);
  view().storage->note_write();
  return body_->data;
}

void Array::read(const char* function, void* out, Dtype dtype, std::int64_t count) const {
  const FunctionScope scope(function);
  if (count != size()) {
    fail<ShapeError>(function, "needs {} element, but the shape is {}", count, shape());
  }
  check_host_access(function, *this);
  const UnrecordedScope unrecorded;
  copy_values(device().is_cpu() ? *this : to(Device()), from_memory(out, shape(), dtype));
}

Array Array::copy() const {
  const FunctionScope scope("copy");
  Array result = allocate(shape(), dtype(), device());
  copy_values(*this, result);
  return result;
}

Array Array::contiguous() const { return is_contiguous() ? *this : copy(); }

Array Array::astype(Dtype dtype) const {
  const FunctionScope scope("astype");
  if (dtype == this->dtype()) return *this;
  Array result = allocate_like(view(), dtype);
  copy_values(*this, result);
  return result;
}

Array Array::to(Device device) const {
  const FunctionScope scope("to");
  if (device == this->device()) return *this;
  // Bytes travel in one piece, and the axes keep their order in memory.
  Array source = *this;
  if (!view().dense) {
    source = allocate_like(view(), dtype());
    copy_values(*this, source);
  }
  Array result = allocate(shape(), source.strides(), dtype(), device);
  const Array bytes = restride(result, {size()}, {1});
  launch(primitive::Transfer{}, {restride(source, {size()}, {1})}, {bytes});
  return result;
}

void Array::assign(const Array& value) const {
  const FunctionScope scope("assign");
  require_writable("assign", *this);
  const Array source = safe_source("assign", value, *this);
  if (view_of(source).data != body_->data || !shares_storage(source)) copy_values(source, *this);
}

void Array::fill(Scalar value) const {
  const FunctionScope scope("fill");
  require_writable("fill", *this);
  // A number meets a bool as an integer, which would make 0.5 false.
  if (dtype() == bool_) value = value.to_double() != 0;
  launch(primitive::Map{&identity_program()}, {value}, {*this});
}

void require_writable(const char* function, const Array& target) {
  const View& view = view_of(target);
  for (int axis = 0; !view.dense && axis < view.shape.ndim(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] == 0) {
      fail<ValueError>(function, "cannot write to a view that is broadcast along axis {} of {}",
                       axis, view.shape);
    }
  }
}

Array safe_source(const char* function, const Array& value, const Array& target) {
  const View& from = view_of(value);
  const View& to = view_of(target);
  require_same_device(function, to.device, from.device);
  if (!broadcasts_to(from.shape, to.shape)) {
    fail<ShapeError>(function, "cannot broadcast {} to {}", from.shape, to.shape);
  }
  if (from.data == to.data && from.dtype == to.dtype && from.shape == to.shape &&
      from.strides == to.strides) {
    return value;
  }
  return may_overlap(value, target) ? value.copy() : value;
}

// Addresses decide, not storages: two arrays may wrap the same memory of the caller's.
bool may_overlap(const Array& a, const Array& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto [a_begin, a_end] = extent(view_of(a));
  const auto [b_begin, b_end] = extent(view_of(b));
  return a_begin < b_end && b_begin < a_end;
}

}  // namespace catena
