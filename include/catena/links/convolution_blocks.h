#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catena/functions/activation.h"
#include "catena/links/chain_list.h"
#include "catena/links/convolution.h"
#include "catena/links/normalization.h"

// Links made of several convolutions. A number of input channels that is left out is taken from the
// first input, or from a loaded file.
// NOLINTBEGIN(readability-identifier-naming): initialW is Chainer's name
namespace catena {

struct DeformableConvolution2DOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  bool offset_bias = true;
  Initializer offset_initialW = initializers::LeCunNormal();
  Initializer offset_initial_bias = 0;
  bool deform_bias = true;
  Initializer deform_initialW = 0;
  Initializer deform_initial_bias = 0;
};

/// A deformable convolution whose offsets come from a plain convolution of the same input.
class DeformableConvolution2D : public Link {
 public:
  DeformableConvolution2D(std::int64_t out_channels, Size2 ksize,
                          const DeformableConvolution2DOptions& options = {});
  DeformableConvolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                          const DeformableConvolution2DOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// Makes the offsets.
  Convolution2D& offset_conv;
  /// Uses them.
  DeformableConvolution2DSampler& deform_conv;
};

struct MLPConvolution2DOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  Variable (*activation)(const Variable&) = relu;
  Initializer conv_init = initializers::LeCunNormal();
  Initializer bias_init = 0;
};

/// The layer of Network in Network: a convolution and then 1x1 convolutions, with the activation
/// between them but not after the last. It has one convolution for each of `out_channels`.
class MLPConvolution2D : public ChainList<Convolution2D> {
 public:
  MLPConvolution2D(const std::vector<std::int64_t>& out_channels, Size2 ksize,
                   const MLPConvolution2DOptions& options = {});
  MLPConvolution2D(std::int64_t in_channels, const std::vector<std::int64_t>& out_channels,
                   Size2 ksize, const MLPConvolution2DOptions& options = {});

  Variable operator()(const Variable& x) const;

 private:
  Variable (*activation_)(const Variable&);
};

struct InceptionOptions {
  Initializer conv_init = initializers::LeCunNormal();
  Initializer bias_init = 0;
};

/// The module of GoogLeNet. It joins along the channels a 1x1 convolution, a 3x3 and a 5x5 one that
/// each follow a 1x1 projection, and a projection of 3x3 maxima. Each is followed by `relu`, and
/// the images keep their size.
class Inception : public Link {
 public:
  Inception(std::int64_t out1, std::int64_t project3, std::int64_t out3, std::int64_t project5,
            std::int64_t out5, std::int64_t proj_pool, const InceptionOptions& options = {});
  Inception(std::int64_t in_channels, std::int64_t out1, std::int64_t project3, std::int64_t out3,
            std::int64_t project5, std::int64_t out5, std::int64_t proj_pool,
            const InceptionOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// The convolutions, branch by branch.
  Convolution2D& conv1;
  Convolution2D& proj3;
  Convolution2D& conv3;
  Convolution2D& proj5;
  Convolution2D& conv5;
  Convolution2D& projp;
};

/// The pooling of an InceptionBN.
enum class PoolType : std::uint8_t { max, avg };

struct InceptionBNOptions {
  /// The channels of a projection after the pooling, if there is to be one.
  std::optional<std::int64_t> proj_pool = {};
  /// Of the last step of each branch.
  SizeN stride = 1;
  Initializer conv_init = initializers::LeCunNormal();
};

/// The module of GoogLeNet with batch normalisation. It joins a 1x1 convolution, one and two 3x3
/// ones that follow a projection, and a 3x3 pooling. With `out1` of 0 the first branch is left out;
/// otherwise the stride must be 1, and `proj_pool` given, or it throws ValueError.
///
/// Its convolutions are named conv1, proj3, conv3, proj33, conv33a, conv33b and poolp, and the
/// normalisation after each has an "n" added to that.
class InceptionBN : public Link {
 public:
  InceptionBN(std::int64_t out1, std::int64_t proj3, std::int64_t out3, std::int64_t proj33,
              std::int64_t out33, PoolType pooltype, const InceptionBNOptions& options = {});
  InceptionBN(std::int64_t in_channels, std::int64_t out1, std::int64_t proj3, std::int64_t out3,
              std::int64_t proj33, std::int64_t out33, PoolType pooltype,
              const InceptionBNOptions& options = {});

  Variable operator()(const Variable& x) const;

 private:
  struct Step {
    const Convolution2D* convolution;
    const BatchNormalization* normalization;
  };
  using Branch = std::vector<Step>;

  /// The last one follows the pooling.
  std::vector<Branch> branches_;
  PoolType pooltype_;
  SizeN stride_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
