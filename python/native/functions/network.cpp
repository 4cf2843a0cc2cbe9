// The functions behind layers: connections, images, normalisation, recurrence and attention.

#include "bindings.h"
#include "catena/functions/attention.h"
#include "catena/functions/bilinear.h"
#include "catena/functions/connection.h"
#include "catena/functions/convolution.h"
#include "catena/functions/layer_normalization.h"
#include "catena/functions/local_response.h"
#include "catena/functions/normalization.h"
#include "catena/functions/pooling.h"
#include "catena/functions/resampling.h"
#include "catena/functions/rnn.h"
#include "catena/functions/roi.h"

namespace catena::python {

template <>
inline constexpr const char* kChoices<Interpolation> = "bilinear nearest";
template <>
inline constexpr const char* kChoices<RNNActivation> = "tanh relu";

namespace {

using Sizes = In<SizeN>;
using Layers = In<std::vector<Variables>>;

template <auto Function>
Variable convolve(V x, V w, V b, Sizes stride, Sizes pad, bool cover_all, Sizes dilate,
                  Integer groups) {
  return Function(x, w, b, {stride, pad, cover_all, dilate, groups});
}

template <auto Function>
Variable deconvolve(V x, V w, V b, Sizes stride, Sizes pad, Sizes outsize, Sizes dilate,
                    Integer groups) {
  return Function(x, w, b, {stride, pad, outsize, dilate, groups});
}

template <auto Function, class Size = SizeN>
Variable pool_maxima(V x, In<Size> ksize, Sizes stride, Sizes pad, bool cover_all) {
  return Function(x, ksize, {stride, pad, cover_all});
}

template <auto Function, class Size = SizeN>
Variable pool_means(V x, In<Size> ksize, Sizes stride, Sizes pad, bool include_pad) {
  return Function(x, ksize, {stride, pad, include_pad});
}

template <auto Function, class Size = SizeN>
Variable unpool(V x, In<Size> ksize, Sizes stride, Sizes pad, Sizes outsize, bool cover_all) {
  return Function(x, ksize, {stride, pad, outsize, cover_all});
}

template <auto Function>
Variable align_regions(V x, In<Array> rois, In<Array> indices, Size2 outsize, double factor,
                       Size2 sampling_ratio) {
  return Function(x, rois, indices, outsize, factor, {sampling_ratio});
}

template <auto Function>
auto run_rnn(Integer layers, double dropout, V h, Layers ws, Layers bs, In<Variables> xs,
             RNNActivation activation) {
  NStepResult<> result = Function(layers, dropout, h, ws, bs, xs, {activation});
  return std::tuple(std::move(result.h), std::move(result.ys));
}

template <auto Function>
auto run_gru(Integer layers, double dropout, V h, Layers ws, Layers bs, In<Variables> xs) {
  NStepResult<> result = Function(layers, dropout, h, ws, bs, xs);
  return std::tuple(std::move(result.h), std::move(result.ys));
}

template <auto Function>
auto run_lstm(Integer layers, double dropout, V h, V c, Layers ws, Layers bs, In<Variables> xs) {
  NStepLSTMResult<> result = Function(layers, dropout, h, c, ws, bs, xs);
  return std::tuple(std::move(result.h), std::move(result.c), std::move(result.ys));
}

std::tuple<Variable, Variable> cell_and_output(LSTMState state) {
  return {std::move(state.c), std::move(state.h)};
}

void add_connections(const Table& table) {
  table.add("linear", [](V x, V w, V b, int batch_axes) { return linear(x, w, b, {batch_axes}); });
  table.add("embed_id", [](V ids, V w, std::optional<Integer> ignore_label) {
    return embed_id(ids, w, {ignore_label});
  });
  table.add("bilinear", bilinear);
  table.add("convolution_2d", convolve<convolution_2d>);
  table.add("convolution_nd", convolve<convolution_nd>);
  table.add("deconvolution_2d", deconvolve<deconvolution_2d>);
  table.add("deconvolution_nd", deconvolve<deconvolution_nd>);
  table.add("depthwise_convolution_2d", [](V x, V w, V b, Sizes stride, Sizes pad) {
    return depthwise_convolution_2d(x, w, b, {stride, pad});
  });
  table.add("local_convolution_2d",
            [](V x, V w, V b, Sizes stride) { return local_convolution_2d(x, w, b, {stride}); });
  table.add("deformable_convolution_2d_sampler",
            [](V x, V offset, V w, V b, Sizes stride, Sizes pad) {
              return deformable_convolution_2d_sampler(x, offset, w, b, {stride, pad});
            });
  table.add("shift", [](V x, Size2 ksize, Size2 dilate) { return shift(x, {ksize, dilate}); });
  table.add("im2col", [](V x, Size2 ksize, Sizes stride, Sizes pad, bool cover_all, Sizes dilate) {
    return im2col(x, ksize, {stride, pad, cover_all, dilate});
  });
  table.add("rotary_embedding",
            [](V x, In<Array> positions, Integer offset, double base, bool interleaved) {
              return rotary_embedding(x, {positions, offset, base, interleaved});
            });
  table.add("lstm", [](V c, V x) { return cell_and_output(lstm(c, x)); });
  table.add("slstm", [](V c1, V c2, V x1, V x2) { return cell_and_output(slstm(c1, c2, x1, x2)); });
  table.add("tree_lstm", [](In<Variables> cs, V x) { return cell_and_output(tree_lstm(cs, x)); });
}

void add_images(const Table& table) {
  table.add("max_pooling_2d", pool_maxima<max_pooling_2d, Size2>);
  table.add("max_pooling_nd", pool_maxima<max_pooling_nd>);
  table.add(
      "max_pooling_with_indices", [](V x, Sizes ksize, Sizes stride, Sizes pad, bool cover_all) {
        const auto [y, indices] = max_pooling_nd_with_indices(x, ksize, {stride, pad, cover_all});
        return std::tuple(y, Variable(indices));
      });
  table.add("spatial_pyramid_pooling_2d", spatial_pyramid_pooling_2d);
  table.add("average_pooling_2d", pool_means<average_pooling_2d, Size2>);
  table.add("average_pooling_nd", pool_means<average_pooling_nd>);
  table.add("unpooling_2d", unpool<unpooling_2d, Size2>);
  table.add("unpooling_nd", unpool<unpooling_nd>);
  table.add("upsampling_2d", [](V x, In<Array> indexes, Size2 ksize, Sizes stride, Sizes pad,
                                Sizes outsize, bool cover_all) {
    return upsampling_2d(x, indexes, ksize, {stride, pad, outsize, cover_all});
  });
  table.add("resize_images", [](V x, Size2 shape, Interpolation mode, bool align_corners) {
    return resize_images(x, shape, {mode, align_corners});
  });
  table.add("spatial_transformer_grid", spatial_transformer_grid);
  table.add("spatial_transformer_sampler", spatial_transformer_sampler);
  table.add("roi_average_pooling_2d", roi_average_pooling_2d);
  table.add("roi_max_pooling_2d", roi_max_pooling_2d);
  table.add("roi_pooling_2d", roi_pooling_2d);
  table.add("roi_average_align_2d", align_regions<roi_average_align_2d>);
  table.add("roi_max_align_2d", align_regions<roi_max_align_2d>);
}

void add_normalization(const Table& table) {
  using AnyAxes = In<std::optional<Axes>>;
  table.add("normalize", [](V x, double eps, In<Axes> axis) { return normalize(x, {eps, axis}); });
  table.add("batch_normalization", [](V x, V gamma, V beta, double eps, In<Target> mean,
                                      In<Target> var, double decay, AnyAxes axis) {
    return batch_normalization(x, gamma, beta, {eps, mean.array, var.array, decay, axis});
  });
  table.add("fixed_batch_normalization",
            [](V x, V gamma, V beta, V mean, V var, double eps, AnyAxes axis) {
              return fixed_batch_normalization(x, gamma, beta, mean, var, {eps, axis});
            });
  table.add("batch_renormalization",
            [](V x, V gamma, V beta, double rmax, double dmax, double eps, In<Target> mean,
               In<Target> var, double decay, bool update_statistics) {
              return batch_renormalization(x, gamma, beta, rmax, dmax,
                                           {eps, mean.array, var.array, decay, update_statistics});
            });
  table.add("decorrelated_batch_normalization", [](V x, Integer groups, double eps, In<Target> mean,
                                                   In<Target> projection, double decay) {
    return decorrelated_batch_normalization(x, {groups, eps, mean.array, projection.array, decay});
  });
  table.add("fixed_decorrelated_batch_normalization", fixed_decorrelated_batch_normalization);
  table.add("group_normalization", group_normalization);
  table.add("layer_normalization", [](V x, V gamma, V beta, double eps) {
    return layer_normalization(x, gamma, beta, {eps});
  });
  table.add("rms_normalization",
            [](V x, V gamma, double eps) { return rms_normalization(x, gamma, {eps}); });
  table.add("local_response_normalization",
            [](V x, Integer n, double k, double alpha, double beta) {
              return local_response_normalization(x, {n, k, alpha, beta});
            });
}

/// Their callers seed the stream, and only if there is dropout.
void add_sequences(const Table& table) {
  table.add("n_step_rnn", run_rnn<n_step_rnn>);
  table.add("n_step_birnn", run_rnn<n_step_birnn>);
  table.add("n_step_gru", run_gru<n_step_gru>);
  table.add("n_step_bigru", run_gru<n_step_bigru>);
  table.add("n_step_lstm", run_lstm<n_step_lstm>);
  table.add("n_step_bilstm", run_lstm<n_step_bilstm>);
  table.add(
      "scaled_dot_product_attention", [](V q, V k, V v, V mask, bool causal, Integer query_offset,
                                         std::optional<double> factor, double dropout) {
        return scaled_dot_product_attention(q, k, v, {mask, causal, query_offset, factor, dropout});
      });
}

}  // namespace

void add_network_functions(nb::module_& module) {
  const Table table(module);
  add_connections(table);
  add_images(table);
  add_normalization(table);
  add_sequences(table);
}

}  // namespace catena::python
