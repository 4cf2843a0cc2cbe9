#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_set>

#include "core/layout.h"
#include "core/mix.h"

namespace catena::plan {

/// A view without an address.
using Layout = View;

/// Keeps each layout once, so that its address identifies it.
class Layouts {
 public:
  const Layout* of(const View& view);
  const Layout* of(Dtype dtype, Device device, const Shape& shape, const Strides& strides);
  /// The model's dtype and device in another arrangement.
  const Layout* like(const Layout& model, const Shape& shape, const Strides& strides) {
    return of(model.dtype, model.device, shape, strides);
  }

 private:
  struct Hash {
    std::size_t operator()(const Layout& layout) const;
  };
  struct Equal {
    bool operator()(const Layout& a, const Layout& b) const;
  };

  std::unordered_set<Layout, Hash, Equal> known_;
};

/// In bytes from the element at index (0, 0, ...).
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
Extent extent_of(const Layout& layout);

/// The bytes of the elements, counting each once however often it is repeated.
std::int64_t distinct_bytes(const Layout& layout);

inline bool repeats(const Layout& layout) {
  return !layout.dense && distinct_bytes(layout) != layout.size * item_size(layout.dtype);
}

/// Whether both hold each element at the same offset. Strides along a length of 1 do not matter.
bool same_arrangement(const View& a, const View& b);

}  // namespace catena::plan
