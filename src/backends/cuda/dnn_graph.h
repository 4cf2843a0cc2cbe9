#pragma once

#include <cudnn.h>

#include <memory>
#include <optional>
#include <vector>

#include "core/layout.h"

// A graph of cuDNN's operations, and the fused kernel that cuDNN makes of it. This needs no driver.
namespace catena::cuda {

/// One of cuDNN's "backend" descriptors. After a failure it ignores what it is told.
class GraphPart {
 public:
  explicit GraphPart(cudnnBackendDescriptorType_t type);

  GraphPart& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                 std::size_t count, const void* values);
  template <class T>
  GraphPart& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return set(name, type, 1, &value);
  }
  /// It keeps the other alive, and fails if the other has.
  GraphPart& set(cudnnBackendAttributeName_t name, const GraphPart& other);
  GraphPart& finish();

  cudnnStatus_t status() const { return status_; }
  cudnnBackendDescriptor_t get() const { return descriptor_.get(); }

 private:
  std::shared_ptr<void> descriptor_;
  std::vector<GraphPart> uses_;
  cudnnStatus_t status_;
};

class DnnGraph {
 public:
  /// It has four axes.
  struct Tensor {
    GraphPart part;
    Shape shape;
    Strides strides;
    cudnnDataType_t type;
  };

  DnnGraph() = default;
  /// The graph that `build` returns. It stays uncompiled if cuDNN has no kernel for it.
  template <class Build>
  DnnGraph(const Build& build, cudnnHandle_t handle) : DnnGraph(build()) {
    compile(handle);
  }

  /// A tensor in memory. `run` takes their addresses in the order in which they were made.
  Tensor operand(const View& view);
  Tensor number(float value);
  /// One that never reaches memory.
  Tensor temporary(const Shape& shape, cudnnDataType_t type = CUDNN_DATA_FLOAT);

  // Each returns its result.
  Tensor matmul(const Tensor& a, const Tensor& b, const Tensor& result);
  Tensor reduce(cudnnReduceTensorOp_t fold, const Tensor& x, const Tensor& result);
  Tensor pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs,
                   const Tensor& result);
  /// Into a float temporary of the first input's shape.
  Tensor pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs);
  /// The position of each element along an axis.
  Tensor positions(const Tensor& x, std::int64_t axis);
  /// With its last two axes exchanged.
  Tensor transposed(const Tensor& x, cudnnDataType_t type);

  /// The ways in which cuDNN could run the finished graph, the best first. Without a handle, the
  /// unfinished heuristic must describe a GPU.
  std::vector<GraphPart> engines(cudnnHandle_t handle, GraphPart heuristic);
  bool is_compiled() const { return plan_.has_value(); }
  std::int64_t workspace_bytes() const { return workspace_bytes_; }

  cudnnStatus_t run(cudnnHandle_t handle, std::vector<const void*> operands, void* workspace) const;

 private:
  enum class Place : std::uint8_t { device, host, nowhere };

  void compile(cudnnHandle_t handle);
  Tensor tensor(const Shape& shape, const Strides& strides, cudnnDataType_t type, Place place);
  Tensor add_pointwise(const GraphPart& how, const std::vector<Tensor>& inputs,
                       const Tensor& result);

  std::int64_t tensors_ = 0;
  std::vector<std::int64_t> operand_ids_, number_ids_;
  std::vector<float> numbers_;
  std::vector<GraphPart> operations_;
  std::optional<GraphPart> plan_;
  std::int64_t workspace_bytes_ = 0;
};

constexpr cudnnDataType_t dnn_type(Dtype dtype) {
  return dtype == float16    ? CUDNN_DATA_HALF
         : dtype == bfloat16 ? CUDNN_DATA_BFLOAT16
                             : CUDNN_DATA_FLOAT;
}

/// As CUDNN_VERSION counts, of the library that is loaded.
std::size_t dnn_version();

}  // namespace catena::cuda
