#include "catena/links/convolution_blocks.h"

#include <string>

#include "catena/functions/manipulation.h"
#include "catena/functions/pooling.h"
#include "functions/convolution/sliding.h"
#include "links/members.h"

namespace catena {
namespace {

/// Gives the filters of a convolution that was made without it their number of input channels.
void fix_in_channels(const char* link, Parameter& weight, Shape shape, std::int64_t in_channels) {
  shape.insert(1, checked_size(link, "in_channels", in_channels));
  weight.initialize(shape);
}

/// The result has its channels last in memory, as the next convolution wants them.
Variable concat_channels(Variables images) {
  for (Variable& each : images) each = with_channels_last(each);
  return with_channels_second(concat(images, -1));
}

std::int64_t offset_channels(Size2 ksize) {
  return 2 * per_axis("DeformableConvolution2D", "ksize", ksize, 2, 1).elements();
}

Convolution2DOptions padded_by(int pad, const InceptionOptions& options) {
  return {.pad = pad, .initialW = options.conv_init, .initial_bias = options.bias_init};
}

}  // namespace

DeformableConvolution2D::DeformableConvolution2D(std::int64_t out_channels, Size2 ksize,
                                                 const DeformableConvolution2DOptions& options)
    : offset_conv(add("offset_conv",
                      Convolution2D(offset_channels(ksize), ksize,
                                    {options.stride, options.pad, options.offset_bias,
                                     options.offset_initialW, options.offset_initial_bias}))),
      deform_conv(add("deform_conv", DeformableConvolution2DSampler(
                                         out_channels, ksize,
                                         {options.stride, options.pad, options.deform_bias,
                                          options.deform_initialW, options.deform_initial_bias}))) {
}

DeformableConvolution2D::DeformableConvolution2D(std::int64_t in_channels,
                                                 std::int64_t out_channels, Size2 ksize,
                                                 const DeformableConvolution2DOptions& options)
    : DeformableConvolution2D(out_channels, ksize, options) {
  fix_in_channels("DeformableConvolution2D", offset_conv.W,
                  {offset_channels(ksize), ksize.height, ksize.width}, in_channels);
  deform_conv.W.initialize({out_channels, in_channels, ksize.height, ksize.width});
}

Variable DeformableConvolution2D::operator()(const Variable& x) const {
  return deform_conv(x, offset_conv(x));
}

MLPConvolution2D::MLPConvolution2D(const std::vector<std::int64_t>& out_channels, Size2 ksize,
                                   const MLPConvolution2DOptions& options)
    : activation_(options.activation) {
  if (out_channels.empty()) fail<ValueError>("MLPConvolution2D", "out_channels is empty");
  if (activation_ == nullptr) fail<ValueError>("MLPConvolution2D", "the activation is null");
  add_link(
      Convolution2D(out_channels[0], ksize,
                    {options.stride, options.pad, true, options.conv_init, options.bias_init}));
  const Convolution2DOptions pointwise{.initialW = options.conv_init,
                                       .initial_bias = options.bias_init};
  for (std::size_t i = 1; i < out_channels.size(); ++i) {
    add_link(Convolution2D(out_channels[i - 1], out_channels[i], 1, pointwise));
  }
}

MLPConvolution2D::MLPConvolution2D(std::int64_t in_channels,
                                   const std::vector<std::int64_t>& out_channels, Size2 ksize,
                                   const MLPConvolution2DOptions& options)
    : MLPConvolution2D(out_channels, ksize, options) {
  fix_in_channels("MLPConvolution2D", (*this)[0].W, {out_channels[0], ksize.height, ksize.width},
                  in_channels);
}

Variable MLPConvolution2D::operator()(const Variable& x) const {
  Variable y = (*this)[0](x);
  for (std::int64_t i = 1; i < size(); ++i) y = (*this)[i](activation_(y));
  return y;
}

Inception::Inception(std::int64_t out1, std::int64_t project3, std::int64_t out3,
                     std::int64_t project5, std::int64_t out5, std::int64_t proj_pool,
                     const InceptionOptions& options)
    : conv1(add("conv1", Convolution2D(out1, 1, padded_by(0, options)))),
      proj3(add("proj3", Convolution2D(project3, 1, padded_by(0, options)))),
      conv3(add("conv3", Convolution2D(project3, out3, 3, padded_by(1, options)))),
      proj5(add("proj5", Convolution2D(project5, 1, padded_by(0, options)))),
      conv5(add("conv5", Convolution2D(project5, out5, 5, padded_by(2, options)))),
      projp(add("projp", Convolution2D(proj_pool, 1, padded_by(0, options)))) {}

Inception::Inception(std::int64_t in_channels, std::int64_t out1, std::int64_t project3,
                     std::int64_t out3, std::int64_t project5, std::int64_t out5,
                     std::int64_t proj_pool, const InceptionOptions& options)
    : Inception(out1, project3, out3, project5, out5, proj_pool, options) {
  for (const Convolution2D* first : {&conv1, &proj3, &proj5, &projp}) {
    fix_in_channels("Inception", first->W, {first->b.size(), 1, 1}, in_channels);
  }
}

Variable Inception::operator()(const Variable& x) const {
  return relu(concat_channels({conv1(x), conv3(relu(proj3(x))), conv5(relu(proj5(x))),
                               projp(max_pooling_2d(x, 3, {.stride = 1, .pad = 1}))}));
}

InceptionBN::InceptionBN(std::int64_t out1, std::int64_t proj3, std::int64_t out3,
                         std::int64_t proj33, std::int64_t out33, PoolType pooltype,
                         const InceptionBNOptions& options)
    : pooltype_(pooltype), stride_(per_axis("InceptionBN", "stride", options.stride, 2, 1)) {
  const auto step = [&](const std::string& name, Convolution2D convolution, std::int64_t channels) {
    return Step{&add(name, std::move(convolution)), &add(name + "n", BatchNormalization(channels))};
  };
  const auto projection = [&](const std::string& name, std::int64_t out) {
    return step(name, Convolution2D(out, 1, {.bias = false, .initialW = options.conv_init}), out);
  };
  const auto three_by_three = [&](const std::string& name, std::int64_t in, std::int64_t out,
                                  const SizeN& stride) {
    return step(name, Convolution2D(in, out, 3, {stride, 1, false, options.conv_init}), out);
  };
  if (checked_size("InceptionBN", "out1", out1) > 0) {
    if (stride_.list().elements() != 1 || !options.proj_pool) {
      fail<ValueError>("InceptionBN", "out1 of {} needs a stride of 1, and proj_pool", out1);
    }
    branches_.push_back({projection("conv1", out1)});
  }
  branches_.push_back({projection("proj3", proj3), three_by_three("conv3", proj3, out3, stride_)});
  branches_.push_back({projection("proj33", proj33), three_by_three("conv33a", proj33, out33, 1),
                       three_by_three("conv33b", out33, out33, stride_)});
  branches_.push_back(options.proj_pool ? Branch{projection("poolp", *options.proj_pool)}
                                        : Branch());
}

InceptionBN::InceptionBN(std::int64_t in_channels, std::int64_t out1, std::int64_t proj3,
                         std::int64_t out3, std::int64_t proj33, std::int64_t out33,
                         PoolType pooltype, const InceptionBNOptions& options)
    : InceptionBN(out1, proj3, out3, proj33, out33, pooltype, options) {
  for (const Branch& branch : branches_) {
    if (branch.empty()) continue;
    fix_in_channels("InceptionBN", branch[0].convolution->W,
                    {branch[0].normalization->gamma.size(), 1, 1}, in_channels);
  }
}

Variable InceptionBN::operator()(const Variable& x) const {
  require_images("InceptionBN", x, 2);
  Variables results(branches_.size(), x);
  results.back() = pooltype_ == PoolType::max
                       ? max_pooling_2d(x, 3, {.stride = stride_, .pad = 1, .cover_all = false})
                       : average_pooling_2d(x, 3, {.stride = stride_, .pad = 1});
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const auto& [convolution, normalization] : branches_[i]) {
      results[i] = relu((*normalization)((*convolution)(results[i])));
    }
  }
  return concat_channels(std::move(results));
}

}  // namespace catena
