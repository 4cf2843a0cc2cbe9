#pragma once

#include <cudnn.h>

#include <memory>

#include "backends/cuda/bounded_cache.h"
#include "backends/cuda/dnn_graph.h"
#include "backends/cuda/driver.h"
#include "kernels/launch.h"

// What the primitives that call cuDNN share. Images are (batch, channels, spatial...), and go to
// it with their channels last in memory.
namespace catena::cuda {

struct DnnLibrary {
  Library library{"the cuDNN library", "libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  CATENA_IMPORT(cudnnCreate);
  CATENA_IMPORT(cudnnSetStream);
  CATENA_IMPORT(cudnnGetErrorString);
  CATENA_IMPORT(cudnnCreateTensorDescriptor);
  CATENA_IMPORT(cudnnDestroyTensorDescriptor);
  CATENA_IMPORT(cudnnSetTensor4dDescriptor);
  CATENA_IMPORT(cudnnSetTensorNdDescriptor);
  CATENA_IMPORT(cudnnCreateFilterDescriptor);
  CATENA_IMPORT(cudnnDestroyFilterDescriptor);
  CATENA_IMPORT(cudnnSetFilterNdDescriptor);
  CATENA_IMPORT(cudnnCreateConvolutionDescriptor);
  CATENA_IMPORT(cudnnDestroyConvolutionDescriptor);
  CATENA_IMPORT(cudnnSetConvolutionNdDescriptor);
  CATENA_IMPORT(cudnnSetConvolutionGroupCount);
  CATENA_IMPORT(cudnnSetConvolutionMathType);
  CATENA_IMPORT(cudnnGetConvolutionForwardAlgorithm_v7);
  CATENA_IMPORT(cudnnGetConvolutionBackwardDataAlgorithm_v7);
  CATENA_IMPORT(cudnnGetConvolutionBackwardFilterAlgorithm_v7);
  CATENA_IMPORT(cudnnGetConvolutionForwardWorkspaceSize);
  CATENA_IMPORT(cudnnGetConvolutionBackwardDataWorkspaceSize);
  CATENA_IMPORT(cudnnGetConvolutionBackwardFilterWorkspaceSize);
  CATENA_IMPORT(cudnnConvolutionForward);
  CATENA_IMPORT(cudnnConvolutionBackwardData);
  CATENA_IMPORT(cudnnConvolutionBackwardFilter);
  CATENA_IMPORT(cudnnCreatePoolingDescriptor);
  CATENA_IMPORT(cudnnDestroyPoolingDescriptor);
  CATENA_IMPORT(cudnnSetPooling2dDescriptor);
  CATENA_IMPORT(cudnnPoolingForward);
  CATENA_IMPORT(cudnnPoolingBackward);
  CATENA_IMPORT(cudnnBatchNormalizationForwardTraining);
  CATENA_IMPORT(cudnnBatchNormalizationBackward);
};

const DnnLibrary& cudnn();
void check_dnn(cudnnStatus_t status);

/// Results overwrite their target. These are floats for every dtype that cuDNN gets here.
inline constexpr float kAll = 1;
inline constexpr float kNone = 0;

template <class Opaque>
using Descriptor = std::unique_ptr<Opaque, cudnnStatus_t (*)(Opaque*)>;

template <class Opaque>
Descriptor<Opaque> make_descriptor(cudnnStatus_t (*create)(Opaque**),
                                   cudnnStatus_t (*destroy)(Opaque*)) {
  Opaque* made = nullptr;
  check_dnn(create(&made));
  return {made, destroy};
}

/// cuDNN's pooling and batch normalisation refuse more.
inline constexpr std::int64_t kMostImages = 65535;

/// Whether it has so many axes, one of cuDNN's dtypes other than float64, which lacks kernels for
/// this layout, and a size that is neither 0 nor past int32.
bool suits_cudnn(const View& images, int ndim = 4);

/// Whether cuDNN, which pads both ends alike and drops a partial window, counts the same windows.
bool has_plain_ends(const primitive::Window& window, const Shape& images);

Descriptor<cudnnTensorStruct> describe_images(const Shape& shape, Dtype dtype,
                                              cudnnTensorFormat_t format = CUDNN_TENSOR_NHWC);

/// The descriptors of one convolution, and the algorithm that cuDNN's heuristic prefers for it.
struct ConvolutionPlan {
  ConvolutionPlan(cudnnHandle_t handle, const primitive::Convolution& how, const View& x_view,
                  const View& w_view, const View& y_view);

  Descriptor<cudnnTensorStruct> x, y;
  Descriptor<cudnnFilterStruct> w;
  Descriptor<cudnnConvolutionStruct> convolution;
  /// Negative if there is none.
  int algorithm = -1;
  std::size_t workspace_bytes = 0;
};

/// cuDNN on one device.
class Dnn {
 public:
  Dnn();
  void launch_on(CUstream stream);

  cudnnHandle_t handle = nullptr;
  BoundedCache<ConvolutionPlan> convolutions;
  BoundedCache<DnnGraph> graphs;

 private:
  CUstream stream_ = nullptr;
};

}  // namespace catena::cuda
