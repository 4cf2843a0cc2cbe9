#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catena/autograd/variable.h"
#include "catena/core/scalar.h"

// Functions that move, repeat and pad elements. They take every dtype unless they say otherwise.
namespace catena {

/// The elements in row-major order, as one axis.
Variable flatten(const Variable& x);

/// A view with the given axes reversed.
Variable flip(const Variable& x, const Axes& axis);
/// `flip` along axis 1.
Variable fliplr(const Variable& x);
/// `flip` along axis 0.
Variable flipud(const Variable& x);

/// A view with each source axis at its destination. The others keep their order.
Variable moveaxis(const Variable& x, const Axes& source, const Axes& destination);
/// A view with the axis moved to just before the one at `start`, which may be `x.ndim()`.
Variable rollaxis(const Variable& x, Axis axis, Axis start = 0);

/// A view whose strides and offset count x's elements in row-major order, however x lies in memory.
/// Throws ShapeError if it reaches outside x.
Variable as_strided(const Variable& x, const Shape& shape, const Strides& strides,
                    std::int64_t storage_offset = 0);

/// The same values in new memory, or on the device given, where as in Chainer they are not copied
/// if they are there already. Gradients pass.
Variable copy(const Variable& x, std::optional<Device> dst = {});

/// Joins along axis 1, or along the only axis.
Variable hstack(const Variables& xs);
/// Joins along axis 0. A vector counts as a row.
Variable vstack(const Variables& xs);
/// Joins along axis 2. A vector counts as (1, n, 1), and a matrix as (m, n, 1).
Variable dstack(const Variables& xs);

/// (batch, r r channels, height, width) to (batch, channels, r height, r width). Channel
/// `(i r + j) channels + c` gives element (i, j) of each block of channel c, which is not the order
/// of PyTorch's `pixel_shuffle`.
Variable depth2space(const Variable& x, std::int64_t r);
/// The inverse of `depth2space`.
Variable space2depth(const Variable& x, std::int64_t r);

/// Moves elements `shift` places along the axis, and around its end. Without an axis they move in
/// row-major order.
Variable roll(const Variable& x, std::int64_t shift, std::optional<Axis> axis = {});

/// Repeats the whole of x along each axis. The shorter of `reps` and x's shape gets leading ones.
Variable tile(const Variable& x, const Shape& reps);
/// Along the last axis.
Variable tile(const Variable& x, std::int64_t reps);

/// Repeats each element, or each slice along the axis. Without an axis the result is flat.
Variable repeat(const Variable& x, std::int64_t repeats, std::optional<Axis> axis = {});
/// With a count for each, or one for all.
Variable repeat(const Variable& x, const std::vector<std::int64_t>& repeats,
                std::optional<Axis> axis = {});

/// What `pad` puts beside `1 2 3`, as in NumPy.
enum class PadMode : std::uint8_t {
  constant,     ///< `0 0 | 1 2 3 | 0 0`
  edge,         ///< `1 1 | 1 2 3 | 3 3`
  reflect,      ///< `3 2 | 1 2 3 | 2 1`
  symmetric,    ///< `2 1 | 1 2 3 | 3 2`
  wrap,         ///< `2 3 | 1 2 3 | 1 2`
  linear_ramp,  ///< `0 0.5 | 1 2 3 | 1.5 0`, for floats
  maximum,      ///< `3 3 | 1 2 3 | 3 3`
  minimum,      ///< `1 1 | 1 2 3 | 1 1`
  mean,         ///< `2 2 | 1 2 3 | 2 2`, for floats
  median,       ///< `2 2 | 1 2 3 | 2 2`, for floats
};

/// How many elements to add at the two ends of an axis.
struct PadWidth {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

struct PadOptions {
  /// For `constant`.
  Scalar constant_values = 0;
  /// Where `linear_ramp` ends.
  double end_values = 0;
  /// How many elements at each end give the maximum, minimum, mean or median. By default all.
  std::optional<std::int64_t> stat_length = {};
  /// For `reflect` and `symmetric` of floats: mirror the values about the edge's value too.
  bool odd = false;
};

/// NumPy's `pad`, with a pair of widths for each axis or one for all: `pad(x, {{0, 0}, {1, 2}})`.
/// The border's gradient goes to the elements that it was made from. Throws ValueError for a
/// negative width, and ShapeError if a mode needs the values of an empty axis.
Variable pad(const Variable& x, const std::vector<PadWidth>& pad_width,
             PadMode mode = PadMode::constant, const PadOptions& options = {});
/// With one width at both ends of every axis.
Variable pad(const Variable& x, std::int64_t pad_width, PadMode mode = PadMode::constant,
             const PadOptions& options = {});

struct PadSequenceOptions {
  /// By default that of the longest sequence. A shorter one throws ShapeError.
  std::optional<std::int64_t> length = {};
  Scalar padding = 0;
};

/// Stacks sequences (own length, ...) into (count, length, ...), filling up their ends.
Variable pad_sequence(const Variables& xs, const PadSequenceOptions& options = {});

/// Result t stacks item t of each sequence that has one. Throws ShapeError unless the sequences
/// are sorted from the longest to the shortest.
Variables transpose_sequence(const Variables& xs);

}  // namespace catena
