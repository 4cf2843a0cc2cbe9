#pragma once

#include <cstdint>
#include <vector>

#include "catena/array/array.h"
#include "catena/functions/window.h"

namespace catena {

struct RandomCropOptions {
  /// Pixels that are first added at each edge.
  Size2 pad = 0;
  /// Their value.
  double fill = 0;
};

struct RandomSizedCropOptions {
  /// The range of the crop's share of the image.
  double min_area = 0.08;
  double max_area = 1;
  /// The range of its width over its height.
  double min_aspect = 3.0 / 4;
  double max_aspect = 4.0 / 3;
};

struct RandomFlipOptions {
  /// Whether left and right, and whether top and bottom, change places half of the time.
  bool horizontal = true;
  bool vertical = false;
};

struct ColorJitterOptions {
  /// Each is multiplied by a factor that is at most this far from 1, and not below 0.
  double brightness = 0.4;
  double contrast = 0.4;
  double saturation = 0.4;
  /// The most that hues turn either way, as a share of the circle: at most 0.5.
  double hue = 0;
};

}  // namespace catena

// Each takes one image (channels, height, width), leaves it as it is, and returns one of the same
// dtype, which may be a view. Crops and flips take any dtype, and the others floats. Another shape
// throws ShapeError, and a size or an option out of range ValueError.
namespace catena::transforms {

/// Bilinear, and smoothed where it shrinks, as Pillow's is. It computes in float32.
Array resize(const Array& image, Size2 size);
/// Resizes so that the shorter side has this length, and keeps the proportions.
Array scale(const Array& image, std::int64_t shorter_side);

/// The middle. Of an odd margin, the smaller half is at the top or the left.
Array center_crop(const Array& image, Size2 size);
/// A part at a random place.
Array random_crop(const Array& image, Size2 size, const RandomCropOptions& options = {});
/// A part of random area, proportions and place, resized to `size`.
Array random_sized_crop(const Array& image, Size2 size, const RandomSizedCropOptions& options = {});
/// Mirrors at random.
Array random_flip(const Array& image, const RandomFlipOptions& options = {});

/// `(image - mean) / stddev`, with a value for each channel or one for all.
Array normalize(const Array& image, const std::vector<double>& mean,
                const std::vector<double>& stddev);
/// Changes brightness, contrast, saturation and hue at random, in that order. The image is grey or
/// RGB, from 0 to 1, and stays in that range. It computes in float32.
Array color_jitter(const Array& image, const ColorJitterOptions& options = {});

}  // namespace catena::transforms
