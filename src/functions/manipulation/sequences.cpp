// Lists of sequences of different lengths.

#include <algorithm>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/rearranging.h"
#include "functions/manipulation/along_axis.h"

namespace catena {
namespace {

/// Checks that the items are alike, and returns the length of the longest sequence.
std::int64_t longest_of_sequences(const char* function, const Variables& xs) {
  std::int64_t longest = 0;
  for (const Variable& x : xs) {
    require_mixable(function, xs[0].dtype(), x.dtype());
    require_same_device(function, xs[0].device(), x.device());
    const Shape& first = xs[0].shape();
    if (x.ndim() == 0 ||
        !std::equal(first.begin() + 1, first.end(), x.shape().begin() + 1, x.shape().end())) {
      fail<ShapeError>(function, "{} and {} are not sequences of like items", first, x.shape());
    }
    longest = std::max(longest, x.shape()[0]);
  }
  return longest;
}

}  // namespace

Variable pad_sequence(const Variables& xs, const PadSequenceOptions& options) {
  const Composite name("pad_sequence");
  if (xs.empty()) fail<ValueError>("pad_sequence", "needs at least one variable");
  const std::int64_t longest = longest_of_sequences("pad_sequence", xs);
  const std::int64_t length = options.length.value_or(longest);
  if (length < longest) {
    fail<ShapeError>("pad_sequence", "the length {} is less than a sequence's {}", length, longest);
  }
  const Array filler = full({}, options.padding, xs[0].dtype(), xs[0].device());
  Shape shape = xs[0].shape();
  Variables parts;
  for (const Variable& x : xs) {
    parts.push_back(x);
    shape[0] = length - x.shape()[0];
    if (shape[0] != 0) parts.emplace_back(broadcast_to(filler, shape));
  }
  shape[0] = length;
  shape.insert(0, std::ssize(xs));
  return reshape(concat(parts, 0), shape);
}

Variables transpose_sequence(const Variables& xs) {
  const Composite name("transpose_sequence");
  const std::int64_t longest = longest_of_sequences("transpose_sequence", xs);
  for (std::size_t i = 1; i < xs.size(); ++i) {
    if (xs[i].shape()[0] > xs[i - 1].shape()[0]) {
      fail<ShapeError>("transpose_sequence", "lengths must not increase, but {} follows {}",
                       xs[i].shape()[0], xs[i - 1].shape()[0]);
    }
  }
  if (longest == 0) return {};
  std::vector<std::int64_t> positions;
  std::vector<std::int64_t> cuts;
  for (std::int64_t step = 0; step < longest; ++step) {
    if (step != 0) cuts.push_back(std::ssize(positions));
    std::int64_t start = 0;
    for (const Variable& x : xs) {
      if (x.shape()[0] <= step) break;
      positions.push_back(start + step);
      start += x.shape()[0];
    }
  }
  return split_axis(taken_along("transpose_sequence", concat(xs, 0), positions, 0), cuts, 0);
}

}  // namespace catena
