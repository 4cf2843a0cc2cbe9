#include <algorithm>

#include "array/selection.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/pooling.h"
#include "functions/convolution/sliding.h"

namespace catena {

Variable upsampling_2d(const Variable& x, const Array& indexes, Size2 ksize,
                       const UnpoolingOptions& options) {
  constexpr const char* kName = "upsampling_2d";
  const Composite name(kName);
  require_images(kName, x, 2);
  require_same_shape(kName, x.shape(), indexes.shape());
  const WindowedImages source = checked_source(
      kName, x.shape(), pooling_request(ksize, options.stride, options.pad, options.cover_all),
      options.outsize);
  const Shape& images = source.images;
  const Window& window = source.window;

  // The elements go to an image that has room for the padding, and for every window.
  const auto room = [&](int d) {
    return std::max(std::int64_t{window.out[d] - 1} * window.stride[d] + window.size[d],
                    window.pad[d] + images[2 + d]);
  };
  const auto lattice = [&](const Window::Sizes& counts, std::int64_t down, std::int64_t across) {
    return expand_dims(arange(counts[0], int64, x.device()) * (down * room(1)), 1) +
           arange(counts[1], int64, x.device()) * across;
  };
  const Array elements = lattice(window.size, 1, 1).reshape({-1});
  const Array corners = lattice(window.out, window.stride[0], window.stride[1]).reshape({-1, 1});
  const Array in_windows = as_rows(indexes);
  const Array positions =
      select_items(kName, elements.shape(), std::array{Index(checked_positions(kName, in_windows))})
          .take(elements);
  positions += corners;
  const Variable padded = scatter_along_axis(reshape(with_channels_last(x), positions.shape()),
                                             positions, 1, room(0) * room(1));
  const auto inside = [&](int d) { return slice(window.pad[d], window.pad[d] + images[2 + d]); };
  return with_channels_second(
      reshape(padded, {images[0], room(0), room(1), images[1]})[{slice(), inside(0), inside(1)}]);
}

}  // namespace catena
