// cuDNN's convolutions, as one loop over their terms.

#include <algorithm>
#include <cstring>
#include <vector>

#include "cuda_host/tensor.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cudnnFilterStruct : cudnnTensorStruct {};

struct cudnnConvolutionStruct {
  int axes = 0;
  /// Along the depth, the height and the width.
  std::array<int, 3> pad{0, 0, 0}, stride{1, 1, 1}, dilation{1, 1, 1};
  int groups = 1;
};

namespace cuda_host {
namespace {

struct Convolution {
  void check() const {
    insist(x.dtype == w.dtype && x.dtype == y.dtype && x.format == w.format && x.format == y.format,
           "a convolution has one type and one layout");
    insist(x.sizes[0] == y.sizes[0] && x.sizes[1] == w.sizes[1] * how.groups &&
               y.sizes[1] == w.sizes[0] && w.sizes[0] % how.groups == 0,
           "a convolution's channels agree");
    insist(x.axes == how.axes + 2 && w.axes == x.axes && y.axes == x.axes,
           "a convolution's operands have its axes");
    for (int axis = 0; axis < 3; ++axis) {
      const int span = (w.extent()[axis] - 1) * how.dilation[axis] + 1;
      insist(
          y.extent()[axis] == 1 + (x.extent()[axis] + 2 * how.pad[axis] - span) / how.stride[axis],
          "a convolution's output has cuDNN's size");
    }
  }

  /// Calls `visit` with the offsets in x, w and y of each term.
  template <class Visit>
  void for_terms(const Visit& visit) const {
    const Tensor filter{w.format, w.dtype, {1, w.sizes[1], w.sizes[2], w.sizes[3]}};
    y.for_each([&](const Tensor::Position& out) {
      const int first_channel = out[1] / (w.sizes[0] / how.groups) * w.sizes[1];
      filter.for_each([&](const Tensor::Position& tap) {
        const auto place = [&](int axis, int window, int element) {
          return window * how.stride[axis] - how.pad[axis] + element * how.dilation[axis];
        };
        const int slice = place(0, out[2] / y.extent()[1], tap[2] / w.extent()[1]);
        const int line = place(1, out[2] % y.extent()[1], tap[2] % w.extent()[1]);
        const int row = slice * x.extent()[1] + line;
        const int column = place(2, out[3], tap[3]);
        if (line < 0 || line >= x.extent()[1] || !x.has_pixel(row, column)) return;
        visit(std::array{x.offset({out[0], first_channel + tap[1], row, column}),
                         w.offset({out[1], tap[1], tap[2], tap[3]}), y.offset(out)});
      });
    });
  }

  Tensor x, w;
  cudnnConvolutionStruct how;
  Tensor y;
};

std::size_t workspace_of(int algorithm) { return 512 * static_cast<std::size_t>(algorithm); }

/// The first algorithm fails, the second is not deterministic, and the third serves always.
template <class Ranked>
cudnnStatus_t rank(const Convolution& convolution, int* found, Ranked* ranking) {
  convolution.check();
  for (*found = 0; *found < 3; ++*found) {
    Ranked& each = ranking[*found] = {};
    each.algo = static_cast<decltype(each.algo)>(*found);
    each.status =
        *found == 0 || lacks("algorithms") ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS;
    each.determinism = *found == 1 ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t measure(const Convolution& convolution, int algorithm, std::size_t* bytes) {
  convolution.check();
  *bytes = workspace_of(algorithm);
  return CUDNN_STATUS_SUCCESS;
}

struct Method {
  int algorithm;
  void* workspace;
  std::size_t bytes;
};

/// The data are those of x, w and y, and the one at `result` is computed from the others.
cudnnStatus_t convolve(cudnnHandle_t handle, const Convolution& convolution,
                       std::array<const void*, 3> data, int result, Method method, double alpha,
                       double beta) {
  convolution.check();
  insist(method.algorithm != 0 && method.bytes >= workspace_of(method.algorithm),
         "the algorithm works and has its workspace");
  enqueue(handle->stream, [=] {
    std::memset(resolve(method.workspace, method.bytes), 0xFF, method.bytes);
    const std::array tensors{convolution.x, convolution.w, convolution.y};
    const int a = (result + 1) % 3;
    const int b = (result + 2) % 3;
    const Elements first = tensors[a].elements(data[a]);
    const Elements second = tensors[b].elements(data[b]);
    std::vector<double> sums(tensors[result].size());
    convolution.for_terms(
        [&](const auto& at) { sums[at[result]] += first[at[a]] * second[at[b]]; });
    const Elements out = tensors[result].elements(data[result]);
    for (std::int64_t index = 0; const double sum : sums) out.blend(index++, sum, alpha, beta);
  });
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* w) { return make(w); }
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t w) { return discard(w); }
cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* how) {
  return make(how);
}
cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t how) {
  return discard(how);
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t x, cudnnDataType_t type, int count,
                                         const int* lengths, const int* strides) {
  int step = lengths[1];
  for (int axis = count - 1; axis >= 2; step *= lengths[axis--])
    insist(strides[axis] == step, "only packed tensors with their channels last are simulated");
  insist(strides[0] == step && strides[1] == 1, "the batch is first in memory, the channels last");
  return x->set(CUDNN_TENSOR_NHWC, type, count, lengths);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t w, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int count,
                                         const int* lengths) {
  return w->set(format, type, count, lengths);
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t how, int axes,
                                              const int* pad, const int* stride,
                                              const int* dilation, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t compute) {
  insist((axes == 2 || axes == 3) && mode == CUDNN_CROSS_CORRELATION && compute == CUDNN_DATA_FLOAT,
         "this convolution is not simulated");
  *how = {axes};
  std::copy_n(pad, axes, how->pad.end() - axes);
  std::copy_n(stride, axes, how->stride.end() - axes);
  std::copy_n(dilation, axes, how->dilation.end() - axes);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t how, int groups) {
  how->groups = groups;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t /*how*/,
                                          cudnnMathType_t math) {
  insist(math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION, "float32 is not computed in float16");
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t y, int /*wanted*/, int* found,
    cudnnConvolutionFwdAlgoPerf_t* ranking) {
  return rank({*x, *w, *how, *y}, found, ranking);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdAlgo_t algorithm, std::size_t* bytes) {
  return measure({*x, *w, *how, *y}, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                      cudnnTensorDescriptor_t x, const void* first,
                                      cudnnFilterDescriptor_t w, const void* second,
                                      cudnnConvolutionDescriptor_t how,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      std::size_t bytes, const void* beta,
                                      cudnnTensorDescriptor_t y, void* result) {
  return convolve(handle, {*x, *w, *how, *y}, {first, second, result}, 2,
                  {algorithm, workspace, bytes}, factor(alpha), factor(beta));
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t x, int /*wanted*/, int* found,
    cudnnConvolutionBwdDataAlgoPerf_t* ranking) {
  return rank({*x, *w, *how, *y}, found, ranking);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t x,
    cudnnConvolutionBwdDataAlgo_t algorithm, std::size_t* bytes) {
  return measure({*x, *w, *how, *y}, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t w, const void* first,
                                           cudnnTensorDescriptor_t y, const void* second,
                                           cudnnConvolutionDescriptor_t how,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           std::size_t bytes, const void* beta,
                                           cudnnTensorDescriptor_t x, void* result) {
  return convolve(handle, {*x, *w, *how, *y}, {result, first, second}, 0,
                  {algorithm, workspace, bytes}, factor(alpha), factor(beta));
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t how, cudnnFilterDescriptor_t w, int /*wanted*/, int* found,
    cudnnConvolutionBwdFilterAlgoPerf_t* ranking) {
  return rank({*x, *w, *how, *y}, found, ranking);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t how, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterAlgo_t algorithm, std::size_t* bytes) {
  return measure({*x, *w, *how, *y}, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                             cudnnTensorDescriptor_t x, const void* first,
                                             cudnnTensorDescriptor_t y, const void* second,
                                             cudnnConvolutionDescriptor_t how,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, std::size_t bytes, const void* beta,
                                             cudnnFilterDescriptor_t w, void* result) {
  return convolve(handle, {*x, *w, *how, *y}, {first, result, second}, 1,
                  {algorithm, workspace, bytes}, factor(alpha), factor(beta));
}

}  // extern "C"
}  // namespace cuda_host

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
