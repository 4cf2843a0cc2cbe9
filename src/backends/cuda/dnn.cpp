#include "backends/cuda/dnn.h"

namespace catena::cuda {

const DnnLibrary& cudnn() {
  static const DnnLibrary api;
  return api;
}

void check_dnn(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    fail<OutOfMemoryError>("cuda", "no memory for cuDNN");
  }
  fail<DeviceError>("cuda", "cuDNN failed: {}", cudnn().cudnnGetErrorString(status));
}

bool suits_cudnn(const View& images, int ndim) {
  return images.shape.ndim() == ndim && is_floating(images.dtype) && images.dtype != float64 &&
         images.size > 0 && images.size <= INT32_MAX;
}

bool has_plain_ends(const primitive::Window& window, const Shape& images) {
  for (int axis = 0; axis < window.ndim; ++axis) {
    const std::int64_t padded = images[2 + axis] + 2 * std::int64_t{window.pad[axis]};
    const std::int64_t slack =
        padded - (window.size[axis] - std::int64_t{1}) * window.dilate[axis] - 1;
    if (padded > INT32_MAX || slack < 0 || slack / window.stride[axis] + 1 != window.out[axis])
      return false;
  }
  return true;
}

Descriptor<cudnnTensorStruct> describe_images(const Shape& shape, Dtype dtype,
                                              cudnnTensorFormat_t format) {
  auto images =
      make_descriptor(cudnn().cudnnCreateTensorDescriptor, cudnn().cudnnDestroyTensorDescriptor);
  check_dnn(cudnn().cudnnSetTensor4dDescriptor(images.get(), format, dnn_type(dtype), shape[0],
                                               shape[1], shape[2], shape[3]));
  return images;
}

Dnn::Dnn() { check_dnn(cudnn().cudnnCreate(&handle)); }

void Dnn::launch_on(CUstream stream) {
  if (stream != stream_) check_dnn(cudnn().cudnnSetStream(handle, stream));
  stream_ = stream;
}

}  // namespace catena::cuda
