#include "backends/cuda/dnn_graph.h"

#include <array>

#include "backends/cuda/library.h"

namespace catena::cuda {
namespace {

struct GraphLibrary {
  Library library{"the cuDNN library", "libcudnn.so." + std::to_string(CUDNN_MAJOR)};
  CATENA_IMPORT(cudnnGetVersion);
  CATENA_IMPORT(cudnnBackendCreateDescriptor);
  CATENA_IMPORT(cudnnBackendDestroyDescriptor);
  CATENA_IMPORT(cudnnBackendSetAttribute);
  CATENA_IMPORT(cudnnBackendGetAttribute);
  CATENA_IMPORT(cudnnBackendFinalize);
  CATENA_IMPORT(cudnnBackendExecute);
};

const GraphLibrary& graph_api() {
  static const GraphLibrary api;
  return api;
}

GraphPart pointwise_settings(cudnnPointwiseMode_t mode) {
  const cudnnDataType_t math =
      mode == CUDNN_POINTWISE_CMP_GE ? CUDNN_DATA_BOOLEAN : CUDNN_DATA_FLOAT;
  return GraphPart(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, math);
}

/// The configurations that a finished heuristic prefers, the best first.
std::vector<GraphPart> preferred_by(const GraphPart& heuristic) {
  constexpr int kMostTried = 8;
  std::vector<GraphPart> configurations;
  std::array<cudnnBackendDescriptor_t, kMostTried> raw{};
  for (cudnnBackendDescriptor_t& each : raw) {
    each = configurations.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  }
  std::int64_t count = 0;
  if (heuristic.status() != CUDNN_STATUS_SUCCESS ||
      graph_api().cudnnBackendGetAttribute(heuristic.get(), CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                           CUDNN_TYPE_BACKEND_DESCRIPTOR, kMostTried, &count,
                                           raw.data()) != CUDNN_STATUS_SUCCESS) {
    return {};
  }
  if (count < kMostTried)
    configurations.erase(configurations.begin() + count, configurations.end());
  return configurations;
}

}  // namespace

std::size_t dnn_version() { return graph_api().cudnnGetVersion(); }

GraphPart::GraphPart(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t made = nullptr;
  status_ = graph_api().cudnnBackendCreateDescriptor(type, &made);
  if (made != nullptr) descriptor_.reset(made, graph_api().cudnnBackendDestroyDescriptor);
}

GraphPart& GraphPart::set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                          std::size_t count, const void* values) {
  if (status_ == CUDNN_STATUS_SUCCESS) {
    status_ = graph_api().cudnnBackendSetAttribute(get(), name, type,
                                                   static_cast<std::int64_t>(count), values);
  }
  return *this;
}

GraphPart& GraphPart::set(cudnnBackendAttributeName_t name, const GraphPart& other) {
  if (status_ == CUDNN_STATUS_SUCCESS) status_ = other.status_;
  uses_.push_back(other);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
}

GraphPart& GraphPart::finish() {
  if (status_ == CUDNN_STATUS_SUCCESS) status_ = graph_api().cudnnBackendFinalize(get());
  return *this;
}

DnnGraph::Tensor DnnGraph::tensor(const Shape& shape, const Strides& strides, cudnnDataType_t type,
                                  Place place) {
  constexpr std::int64_t kAlignment = 16;
  const std::array<std::int64_t, 4> lengths{shape[0], shape[1], shape[2], shape[3]};
  const std::array<std::int64_t, 4> steps{strides[0], strides[1], strides[2], strides[3]};
  GraphPart part(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  part.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, lengths.size(), lengths.data())
      .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, steps.size(), steps.data())
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, ++tensors_)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, kAlignment)
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, place == Place::nowhere)
      .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, place == Place::host);
  return {part.finish(), shape, strides, type};
}

DnnGraph::Tensor DnnGraph::operand(const View& view) {
  operand_ids_.push_back(tensors_ + 1);
  return tensor(view.shape, view.strides, dnn_type(view.dtype), Place::device);
}

DnnGraph::Tensor DnnGraph::number(float value) {
  number_ids_.push_back(tensors_ + 1);
  numbers_.push_back(value);
  return tensor({1, 1, 1, 1}, {1, 1, 1, 1}, CUDNN_DATA_FLOAT, Place::host);
}

DnnGraph::Tensor DnnGraph::temporary(const Shape& shape, cudnnDataType_t type) {
  return tensor(shape, make_view(nullptr, float32, shape).strides, type, Place::nowhere);
}

DnnGraph::Tensor DnnGraph::matmul(const Tensor& a, const Tensor& b, const Tensor& result) {
  GraphPart how(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
  how.set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT).finish();
  operations_.emplace_back(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, a.part)
      .set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, b.part)
      .set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.part)
      .set(CUDNN_ATTR_OPERATION_MATMUL_DESC, how);
  return result;
}

DnnGraph::Tensor DnnGraph::reduce(cudnnReduceTensorOp_t fold, const Tensor& x,
                                  const Tensor& result) {
  GraphPart how(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
  how.set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, fold)
      .finish();
  operations_.emplace_back(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x.part)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.part)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, how);
  return result;
}

DnnGraph::Tensor DnnGraph::add_pointwise(const GraphPart& how, const std::vector<Tensor>& inputs,
                                         const Tensor& result) {
  constexpr std::array kInputs{CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                               CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                               CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  GraphPart& operation = operations_.emplace_back(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
                             .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how)
                             .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.part);
  for (std::size_t index = 0; index < inputs.size(); ++index)
    operation.set(kInputs.at(index), inputs[index].part);
  return result;
}

DnnGraph::Tensor DnnGraph::pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs,
                                     const Tensor& result) {
  return add_pointwise(pointwise_settings(mode).finish(), inputs, result);
}

DnnGraph::Tensor DnnGraph::pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs) {
  return pointwise(mode, inputs, temporary(inputs[0].shape));
}

DnnGraph::Tensor DnnGraph::positions(const Tensor& x, std::int64_t axis) {
  GraphPart how = pointwise_settings(CUDNN_POINTWISE_GEN_INDEX);
  how.set(CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, axis).finish();
  return add_pointwise(how, {x}, temporary(x.shape, CUDNN_DATA_INT32));
}

DnnGraph::Tensor DnnGraph::transposed(const Tensor& x, cudnnDataType_t type) {
  const auto& [part, shape, strides, given] = x;
  Tensor result = tensor({shape[0], shape[1], shape[3], shape[2]},
                         {strides[0], strides[1], strides[3], strides[2]}, type, Place::nowhere);
  operations_.emplace_back(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, part)
      .set(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, result.part);
  return result;
}

std::vector<GraphPart> DnnGraph::engines(cudnnHandle_t handle, GraphPart heuristic) {
  std::vector<cudnnBackendDescriptor_t> raw;
  for (GraphPart& operation : operations_) {
    if (operation.finish().status() != CUDNN_STATUS_SUCCESS) return {};
    raw.push_back(operation.get());
  }
  GraphPart graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw.size(), raw.data());
  if (handle != nullptr) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph.finish())
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A);
  // An engine may refer to its graph.
  return preferred_by(operations_.emplace_back(heuristic.finish()));
}

void DnnGraph::compile(cudnnHandle_t handle) {
  for (const GraphPart& engine : engines(handle, GraphPart(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR))) {
    GraphPart plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine)
        .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle);
    if (plan.finish().status() == CUDNN_STATUS_SUCCESS &&
        graph_api().cudnnBackendGetAttribute(plan.get(), CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                             CUDNN_TYPE_INT64, 1, nullptr,
                                             &workspace_bytes_) == CUDNN_STATUS_SUCCESS) {
      plan_ = plan;
      return;
    }
  }
}

cudnnStatus_t DnnGraph::run(cudnnHandle_t handle, std::vector<const void*> operands,
                            void* workspace) const {
  if (!plan_) return CUDNN_STATUS_NOT_SUPPORTED;
  std::vector<std::int64_t> ids = operand_ids_;
  ids.insert(ids.end(), number_ids_.begin(), number_ids_.end());
  // These too are declared aligned.
  struct alignas(16) Number {
    float value;
  };
  std::vector<Number> numbers;
  numbers.reserve(numbers_.size());
  for (const float value : numbers_) operands.push_back(&numbers.emplace_back(Number{value}));
  GraphPart pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids.size(), ids.data())
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, operands.size(),
           operands.data())
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace);
  if (pack.finish().status() != CUDNN_STATUS_SUCCESS) return pack.status();
  return graph_api().cudnnBackendExecute(handle, plan_->get(), pack.get());
}

}  // namespace catena::cuda
