#pragma once

#include <cstdint>
#include <optional>

#include "catena/functions/convolution.h"
#include "catena/links/link.h"

// A number of input channels that is left out is taken from the first input, or from a loaded file.
// A size out of range throws ValueError. Without a bias, b is not `defined()`, and not among the
// link's parameters.
// NOLINTBEGIN(readability-identifier-naming): W and initialW are Chainer's names
namespace catena {

struct ConvolutionNDOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
  /// Add windows at the far edges until every input position is covered.
  bool cover_all = false;
  SizeN dilate = 1;
  std::int64_t groups = 1;
};
/// The links of every dimension have the same options.
using Convolution1DOptions = ConvolutionNDOptions;
using Convolution2DOptions = ConvolutionNDOptions;
using Convolution3DOptions = ConvolutionNDOptions;

/// The function `convolution_nd` over `ndim` spatial axes, with its parameters.
class ConvolutionND : public Link {
 public:
  ConvolutionND(int ndim, std::int64_t out_channels, const SizeN& ksize,
                const ConvolutionNDOptions& options = {});
  ConvolutionND(int ndim, std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                const ConvolutionNDOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// (out, in / groups, window...), with the input channels last in memory.
  Parameter& W;
  /// (out,).
  Parameter& b;

 protected:
  /// What tells the links of this family apart.
  struct Kind {
    const char* name;
    int ndim;
    decltype(&convolution_nd) function;
  };
  ConvolutionND(const Kind& kind, std::optional<std::int64_t> in_channels,
                std::int64_t out_channels, const SizeN& ksize, const ConvolutionNDOptions& options);

 private:
  Shape weight_shape(std::int64_t in_channels) const;

  Kind kind_;
  std::int64_t out_channels_;
  SizeN ksize_;
  ConvolutionOptions options_;
};

/// The function `convolution_1d` with its parameters.
class Convolution1D : public ConvolutionND {
 public:
  Convolution1D(std::int64_t out_channels, const SizeN& ksize,
                const Convolution1DOptions& options = {});
  Convolution1D(std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                const Convolution1DOptions& options = {});
};

/// The function `convolution_2d` with its parameters.
class Convolution2D : public ConvolutionND {
 public:
  Convolution2D(std::int64_t out_channels, Size2 ksize, const Convolution2DOptions& options = {});
  Convolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                const Convolution2DOptions& options = {});
};

/// The function `convolution_3d` with its parameters.
class Convolution3D : public ConvolutionND {
 public:
  Convolution3D(std::int64_t out_channels, const SizeN& ksize,
                const Convolution3DOptions& options = {});
  Convolution3D(std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                const Convolution3DOptions& options = {});
};

/// The function `dilated_convolution_2d` with its parameters.
class DilatedConvolution2D : public ConvolutionND {
 public:
  DilatedConvolution2D(std::int64_t out_channels, Size2 ksize,
                       const Convolution2DOptions& options = {});
  DilatedConvolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                       const Convolution2DOptions& options = {});
};

struct DeconvolutionNDOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  bool bias = true;
  /// The result's spatial size. The default is `get_deconv_outsize`.
  SizeN outsize = {};
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
  SizeN dilate = 1;
  std::int64_t groups = 1;
};
/// The links of every dimension have the same options.
using Deconvolution1DOptions = DeconvolutionNDOptions;
using Deconvolution2DOptions = DeconvolutionNDOptions;
using Deconvolution3DOptions = DeconvolutionNDOptions;

/// The function `deconvolution_nd` over `ndim` spatial axes, with its parameters.
class DeconvolutionND : public Link {
 public:
  DeconvolutionND(int ndim, std::int64_t out_channels, const SizeN& ksize,
                  const DeconvolutionNDOptions& options = {});
  DeconvolutionND(int ndim, std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                  const DeconvolutionNDOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// (in, out / groups, window...), with the output channels last in memory.
  Parameter& W;
  /// (out,).
  Parameter& b;

 protected:
  /// What tells the links of this family apart.
  struct Kind {
    const char* name;
    int ndim;
    decltype(&deconvolution_nd) function;
  };
  DeconvolutionND(const Kind& kind, std::optional<std::int64_t> in_channels,
                  std::int64_t out_channels, const SizeN& ksize,
                  const DeconvolutionNDOptions& options);

 private:
  Shape weight_shape(std::int64_t in_channels) const;

  Kind kind_;
  std::int64_t out_channels_;
  SizeN ksize_;
  DeconvolutionOptions options_;
};

/// The function `deconvolution_1d` with its parameters.
class Deconvolution1D : public DeconvolutionND {
 public:
  Deconvolution1D(std::int64_t out_channels, const SizeN& ksize,
                  const Deconvolution1DOptions& options = {});
  Deconvolution1D(std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                  const Deconvolution1DOptions& options = {});
};

/// The function `deconvolution_2d` with its parameters.
class Deconvolution2D : public DeconvolutionND {
 public:
  Deconvolution2D(std::int64_t out_channels, Size2 ksize,
                  const Deconvolution2DOptions& options = {});
  Deconvolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                  const Deconvolution2DOptions& options = {});
};

/// The function `deconvolution_3d` with its parameters.
class Deconvolution3D : public DeconvolutionND {
 public:
  Deconvolution3D(std::int64_t out_channels, const SizeN& ksize,
                  const Deconvolution3DOptions& options = {});
  Deconvolution3D(std::int64_t in_channels, std::int64_t out_channels, const SizeN& ksize,
                  const Deconvolution3DOptions& options = {});
};

struct DepthwiseConvolution2DOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

/// The function `depthwise_convolution_2d` with its parameters.
class DepthwiseConvolution2D : public Link {
 public:
  DepthwiseConvolution2D(std::int64_t channel_multiplier, Size2 ksize,
                         const DepthwiseConvolution2DOptions& options = {});
  DepthwiseConvolution2D(std::int64_t in_channels, std::int64_t channel_multiplier, Size2 ksize,
                         const DepthwiseConvolution2DOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// (multiplier, in, rows, columns).
  Parameter& W;
  /// (in * multiplier,).
  Parameter& b;

 private:
  Shape weight_shape(std::int64_t in_channels) const;
  void initialize(std::int64_t in_channels) const;

  std::int64_t multiplier_;
  Size2 ksize_;
  bool has_bias_;
  StrideAndPad options_;
};

struct LocalConvolution2DOptions {
  SizeN stride = 1;
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

/// The function `local_convolution_2d` with its parameters, for images of one size.
class LocalConvolution2D : public Link {
 public:
  /// Takes the images' size from the first input too.
  LocalConvolution2D(std::int64_t out_channels, Size2 ksize,
                     const LocalConvolution2DOptions& options = {});
  LocalConvolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 in_size,
                     Size2 ksize, const LocalConvolution2DOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// (out, result's height, result's width, in, rows, columns).
  Parameter& W;
  /// (out, result's height, result's width).
  Parameter& b;

 private:
  Shape weight_shape(const Shape& images) const;
  void initialize(const Shape& weights) const;

  std::int64_t out_channels_;
  Size2 ksize_;
  bool has_bias_;
  LocalConvolutionOptions options_;
};

struct DeformableConvolution2DSamplerOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  bool bias = true;
  Initializer initialW = 0;
  Initializer initial_bias = 0;
};

/// The function `deformable_convolution_2d_sampler` with its parameters.
class DeformableConvolution2DSampler : public Link {
 public:
  DeformableConvolution2DSampler(std::int64_t out_channels, Size2 ksize,
                                 const DeformableConvolution2DSamplerOptions& options = {});
  DeformableConvolution2DSampler(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                                 const DeformableConvolution2DSamplerOptions& options = {});

  Variable operator()(const Variable& x, const Variable& offset) const;

  /// (out, in, rows, columns), with the input channels last in memory.
  Parameter& W;
  /// (out,).
  Parameter& b;

 private:
  Shape weight_shape(std::int64_t in_channels) const;

  std::int64_t out_channels_;
  Size2 ksize_;
  StrideAndPad options_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
