#include "plan/layouts.h"

namespace catena::plan {

std::size_t Layouts::Hash::operator()(const Layout& layout) const {
  std::size_t hash = static_cast<std::size_t>(layout.dtype);
  for (int axis = 0; axis < layout.shape.ndim(); ++axis) {
    hash = mix(mix(hash, layout.shape[axis]), layout.strides[axis]);
  }
  return hash;
}

bool Layouts::Equal::operator()(const Layout& a, const Layout& b) const {
  return a.dtype == b.dtype && a.device == b.device && a.shape == b.shape && a.strides == b.strides;
}

const Layout* Layouts::of(const View& view) {
  if (const auto found = known_.find(view); found != known_.end()) return &*found;
  Layout layout = make_view(nullptr, view.dtype, view.shape, view.strides);
  layout.device = view.device;
  return &*known_.insert(layout).first;
}

const Layout* Layouts::of(Dtype dtype, Device device, const Shape& shape, const Strides& strides) {
  return of(View{.dtype = dtype, .device = device, .shape = shape, .strides = strides});
}

Extent extent_of(const Layout& layout) {
  if (layout.size == 0) return {};
  const std::int64_t item = item_size(layout.dtype);
  Extent extent{0, item};
  for (int axis = 0; axis < layout.shape.ndim(); ++axis) {
    const std::int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis] * item;
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

std::int64_t distinct_bytes(const Layout& layout) {
  std::int64_t bytes = item_size(layout.dtype);
  if (layout.dense || layout.size == 0) return bytes * layout.size;
  for (int axis = 0; axis < layout.shape.ndim(); ++axis) {
    if (layout.strides[axis] != 0) bytes *= layout.shape[axis];
  }
  return bytes;
}

bool same_arrangement(const View& a, const View& b) {
  if (a.dtype != b.dtype || a.device != b.device || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.shape.ndim(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

}  // namespace catena::plan
