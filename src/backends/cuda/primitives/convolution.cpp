#include <array>
#include <vector>

#include "backends/cuda/dnn.h"
#include "backends/cuda/primitives/relaid.h"

namespace catena::cuda {
namespace {

using primitive::ConvolutionKind;

constexpr std::size_t kMostDnnWorkspaceBytes = std::size_t{1} << 30;

/// The input, the weights and the output of the forward convolution, or their gradients.
struct Roles {
  const View &x, &w, &y;
};

Roles roles_of(ConvolutionKind kind, const Launch& work) {
  switch (kind) {
    case ConvolutionKind::forward: return {work.input(0), work.input(1), work.output()};
    case ConvolutionKind::input_gradient: return {work.output(), work.input(1), work.input(0)};
    default: return {work.input(0), work.output(), work.input(1)};
  }
}

constexpr int kMostDnnSpatialDims = 3;

/// cuDNN convolves over two or three axes, so a line becomes an image of one row.
Shape with_rows(Shape shape) {
  if (shape.ndim() == 3) shape.insert(2, 1);
  return shape;
}

/// The same for one of a window's sizes.
std::vector<int> with_rows(const primitive::Window::Sizes& sizes, int ndim, int of_rows) {
  return ndim == 1 ? std::vector{of_rows, sizes[0]}
                   : std::vector(sizes.begin(), sizes.begin() + ndim);
}

std::vector<int> as_ints(const Shape& shape) { return {shape.begin(), shape.end()}; }

Descriptor<cudnnTensorStruct> describe_convolved(const View& images) {
  const Shape shape = with_rows(images.shape);
  auto tensor =
      make_descriptor(cudnn().cudnnCreateTensorDescriptor, cudnn().cudnnDestroyTensorDescriptor);
  check_dnn(cudnn().cudnnSetTensorNdDescriptor(tensor.get(), dnn_type(images.dtype), shape.ndim(),
                                               as_ints(shape).data(),
                                               as_ints(channels_last_strides(shape)).data()));
  return tensor;
}

/// cuDNN's default lets float32 use TF32.
cudnnMathType_t math_type(Dtype dtype) {
  if (dtype != float32) return CUDNN_TENSOR_OP_MATH;
  return config().tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
}

/// Takes the first of the ranked algorithms that the settings allow. The three kinds have functions
/// of one form, which take the descriptors in the order of `operands`.
template <class Ranked, class... Descriptors>
void choose_algorithm(ConvolutionPlan& plan, cudnnHandle_t handle, cudnnMathType_t math, auto rank,
                      auto measure, Descriptors... operands) {
  std::array<Ranked, 16> ranking{};
  int count = 0;
  const cudnnStatus_t status =
      rank(handle, operands..., static_cast<int>(ranking.size()), &count, ranking.data());
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return;
  check_dnn(status);
  for (const Ranked& each : std::span(ranking).first(count)) {
    if (each.status != CUDNN_STATUS_SUCCESS) continue;
    if (config().deterministic && each.determinism != CUDNN_DETERMINISTIC) continue;
    // An entry is ranked together with its math type, which may be a narrower one than is allowed.
    if (each.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION) continue;
    check_dnn(cudnn().cudnnSetConvolutionMathType(plan.convolution.get(),
                                                  math == CUDNN_FMA_MATH ? math : each.mathType));
    if (measure(handle, operands..., each.algo, &plan.workspace_bytes) == CUDNN_STATUS_SUCCESS &&
        plan.workspace_bytes <= kMostDnnWorkspaceBytes) {
      plan.algorithm = each.algo;
      return;
    }
  }
}

const ConvolutionPlan& plan_for(Gpu& gpu, const primitive::Convolution& how, const Roles& roles) {
  const auto& [x, w, y] = roles;
  std::vector<std::int64_t> key{static_cast<int>(how.kind), how.groups, code_of(x.dtype),
                                math_type(x.dtype), config().deterministic};
  key.insert(key.end(), x.shape.begin(), x.shape.end());
  key.insert(key.end(), w.shape.begin(), w.shape.end());
  for (const auto& sizes : {how.window.stride, how.window.pad, how.window.dilate})
    key.insert(key.end(), sizes.begin(), sizes.begin() + how.window.ndim);
  return gpu.dnn().convolutions.find_or_make(std::move(key), gpu.dnn().handle, how, x, w, y);
}

}  // namespace

ConvolutionPlan::ConvolutionPlan(cudnnHandle_t handle, const primitive::Convolution& how,
                                 const View& x_view, const View& w_view, const View& y_view)
    : x(describe_convolved(x_view)),
      y(describe_convolved(y_view)),
      w(make_descriptor(cudnn().cudnnCreateFilterDescriptor, cudnn().cudnnDestroyFilterDescriptor)),
      convolution(make_descriptor(cudnn().cudnnCreateConvolutionDescriptor,
                                  cudnn().cudnnDestroyConvolutionDescriptor)) {
  const DnnLibrary& api = cudnn();
  const Shape filter = with_rows(w_view.shape);
  const primitive::Window& window = how.window;
  check_dnn(api.cudnnSetFilterNdDescriptor(w.get(), dnn_type(w_view.dtype), CUDNN_TENSOR_NHWC,
                                           filter.ndim(), as_ints(filter).data()));
  check_dnn(api.cudnnSetConvolutionNdDescriptor(
      convolution.get(), filter.ndim() - 2, with_rows(window.pad, window.ndim, 0).data(),
      with_rows(window.stride, window.ndim, 1).data(),
      with_rows(window.dilate, window.ndim, 1).data(), CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  check_dnn(api.cudnnSetConvolutionGroupCount(convolution.get(), how.groups));
  const cudnnMathType_t math = math_type(x_view.dtype);
  check_dnn(api.cudnnSetConvolutionMathType(convolution.get(), math));
  switch (how.kind) {
    case ConvolutionKind::forward:
      choose_algorithm<cudnnConvolutionFwdAlgoPerf_t>(*this, handle, math,
                                                      api.cudnnGetConvolutionForwardAlgorithm_v7,
                                                      api.cudnnGetConvolutionForwardWorkspaceSize,
                                                      x.get(), w.get(), convolution.get(), y.get());
      break;
    case ConvolutionKind::input_gradient:
      choose_algorithm<cudnnConvolutionBwdDataAlgoPerf_t>(
          *this, handle, math, api.cudnnGetConvolutionBackwardDataAlgorithm_v7,
          api.cudnnGetConvolutionBackwardDataWorkspaceSize, w.get(), y.get(), convolution.get(),
          x.get());
      break;
    case ConvolutionKind::weight_gradient:
      choose_algorithm<cudnnConvolutionBwdFilterAlgoPerf_t>(
          *this, handle, math, api.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
          api.cudnnGetConvolutionBackwardFilterWorkspaceSize, x.get(), y.get(), convolution.get(),
          w.get());
  }
}

bool supports(Gpu& gpu, const primitive::Convolution& how, const Launch& work) {
  const Roles roles = roles_of(how.kind, work);
  const int ndim = how.window.ndim + 2;
  return how.window.ndim <= kMostDnnSpatialDims && suits_cudnn(roles.x, ndim) &&
         suits_cudnn(roles.w, ndim) && suits_cudnn(roles.y, ndim) &&
         has_plain_ends(how.window, roles.x.shape) && plan_for(gpu, how, roles).algorithm >= 0;
}

void run(Gpu& gpu, const primitive::Convolution& how, const Launch& work) {
  const ConvolutionPlan& plan = plan_for(gpu, how, roles_of(how.kind, work));
  const Relaid first = in_channels_last(gpu, work.input(0));
  const Relaid second = in_channels_last(gpu, work.input(1));
  const Relaid out = in_channels_last(gpu, work.output());
  const Scratch workspace(gpu.allocator, static_cast<std::int64_t>(plan.workspace_bytes));
  const std::byte* a = first.read().data;
  const std::byte* b = second.read().data;
  const DnnLibrary& api = cudnn();
  cudnnHandle_t handle = gpu.dnn().handle;
  switch (how.kind) {
    case ConvolutionKind::forward:
      check_dnn(api.cudnnConvolutionForward(
          handle, &kAll, plan.x.get(), a, plan.w.get(), b, plan.convolution.get(),
          static_cast<cudnnConvolutionFwdAlgo_t>(plan.algorithm), workspace.data(),
          plan.workspace_bytes, &kNone, plan.y.get(), out.target()));
      break;
    case ConvolutionKind::input_gradient:
      check_dnn(api.cudnnConvolutionBackwardData(
          handle, &kAll, plan.w.get(), b, plan.y.get(), a, plan.convolution.get(),
          static_cast<cudnnConvolutionBwdDataAlgo_t>(plan.algorithm), workspace.data(),
          plan.workspace_bytes, &kNone, plan.x.get(), out.target()));
      break;
    case ConvolutionKind::weight_gradient:
      check_dnn(api.cudnnConvolutionBackwardFilter(
          handle, &kAll, plan.x.get(), a, plan.y.get(), b, plan.convolution.get(),
          static_cast<cudnnConvolutionBwdFilterAlgo_t>(plan.algorithm), workspace.data(),
          plan.workspace_bytes, &kNone, plan.w.get(), out.target()));
  }
  out.write_back();
  if (work.inputs.size() > 2) {
    const View& bias = work.input(2);
    Shape shape{bias.size};
    while (shape.ndim() <= how.window.ndim) shape.push_back(1);
    Strides strides = shape;
    strides[0] = bias.strides[0];
    copy(gpu, make_view(bias.data, bias.dtype, shape, strides), work.output(), true);
  }
}

}  // namespace catena::cuda
