#pragma once

#include <cstdint>

#include "catena/functions/convolution.h"
#include "catena/links/link.h"

// A number of input channels that is left out is taken from the first input, or from a loaded file.
// NOLINTBEGIN(readability-identifier-naming): W and initialW are Chainer's names
namespace catena {

struct Convolution2DOptions {
  Size2 stride = 1;
  Size2 pad = 0;
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
  Size2 dilate = 1;
  std::int64_t groups = 1;
};

/// The function `convolution_2d` with its parameters.
class Convolution2D : public Link {
 public:
  Convolution2D(std::int64_t out_channels, Size2 ksize, const Convolution2DOptions& options = {});
  Convolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                const Convolution2DOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// (out, in / groups, rows, columns), with the input channels last in memory.
  Parameter& W;
  /// (out,). Without a bias it is not `defined()`, and not among the link's parameters.
  Parameter& b;

 private:
  Shape weight_shape(std::int64_t in_channels) const;

  std::int64_t out_channels_;
  Size2 ksize_;
  ConvolutionOptions options_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
