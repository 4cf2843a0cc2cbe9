// cuDNN's graphs, interpreted one operation at a time. match_attention.cpp asks the real library
// which of them it takes.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "cuda_host/tensor.h"

namespace cuda_host {
namespace {

/// A descriptor holds copies of those that it was given.
struct Described {
  std::int64_t number(cudnnBackendAttributeName_t name) const { return numbers.at(name).at(0); }
  const Described& part(cudnnBackendAttributeName_t name) const { return *parts.at(name).at(0); }

  cudnnBackendDescriptorType_t type;
  bool is_finished = false;
  std::map<int, std::vector<std::int64_t>> numbers = {};
  std::map<int, std::vector<std::shared_ptr<const Described>>> parts = {};
};

Described& described(cudnnBackendDescriptor_t descriptor) {
  return *static_cast<Described*>(descriptor);
}

class GraphInterpreter {
 public:
  /// Reads the numbers that are passed by value, as cuDNN does before it returns.
  GraphInterpreter(const Described& graph, const Described& pack)
      : operations_(graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    const auto& ids = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const auto& addresses = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    insist(ids.size() == addresses.size(), "each tensor of a pack has an address");
    for (std::size_t i = 0; i < ids.size(); ++i) {
      std::memcpy(&addresses_[ids[i]], &addresses[i], sizeof(void*));
      insist(is_aligned(addresses_[ids[i]], 16), "a graph's tensors are aligned as declared");
    }
    for (const auto& operation : operations_) {
      for (const auto& [name, parts] : operation->parts) {
        const Described& x = *parts[0];
        if (x.type != CUDNN_BACKEND_TENSOR_DESCRIPTOR ||
            x.number(CUDNN_ATTR_TENSOR_IS_BY_VALUE) == 0)
          continue;
        values_[id_of(x)] = {factor(addresses_.at(id_of(x)))};
      }
    }
  }

  void operator()() {
    for (const auto& operation : operations_) run(*operation);
  }

 private:
  using Place = std::array<std::int64_t, 4>;

  /// A tensor's elements at its strides. An axis of length 1 is broadcast.
  struct Values {
    std::int64_t offset(const Place& at) const {
      std::int64_t sum = 0;
      for (int axis = 0; axis < 4; ++axis) sum += lengths[axis] == 1 ? 0 : at[axis] * strides[axis];
      return sum;
    }
    double& operator[](const Place& at) const { return elements[offset(at)]; }
    void for_each(const std::function<void(Place)>& visit) const {
      const std::int64_t matrix = lengths[2] * lengths[3];
      for (std::int64_t i = 0; i < lengths[0] * lengths[1] * matrix; ++i) {
        visit({i / matrix / lengths[1], i / matrix % lengths[1], i % matrix / lengths[3],
               i % lengths[3]});
      }
    }

    const std::vector<std::int64_t>& lengths;
    const std::vector<std::int64_t>& strides;
    std::vector<double>& elements;
  };

  static std::int64_t id_of(const Described& x) { return x.number(CUDNN_ATTR_TENSOR_UNIQUE_ID); }

  Elements memory_of(const Described& x) {
    const std::int64_t type = x.number(CUDNN_ATTR_TENSOR_DATA_TYPE);
    const catena::Dtype half = type == CUDNN_DATA_HALF ? catena::float16 : catena::bfloat16;
    return {addresses_.at(id_of(x)), type == CUDNN_DATA_FLOAT ? catena::float32 : half,
            static_cast<std::int64_t>(values_[id_of(x)].size())};
  }

  Values values_of(const Described& x, bool is_result = false) {
    const Values all{x.numbers.at(CUDNN_ATTR_TENSOR_DIMENSIONS),
                     x.numbers.at(CUDNN_ATTR_TENSOR_STRIDES), values_[id_of(x)]};
    if (!all.elements.empty()) return all;
    all.elements.resize(all.offset({all.lengths[0] - 1, all.lengths[1] - 1, all.lengths[2] - 1,
                                    all.lengths[3] - 1}) +
                        1);
    if (is_result) return all;
    const Elements memory = memory_of(x);
    all.for_each([&](Place at) { all[at] = memory[all.offset(at)]; });
    return all;
  }

  void compute(const Described& y, const std::function<double(Place)>& element) {
    const Values all = values_of(y, true);
    all.for_each([&](Place at) { all[at] = element(at); });
    if (y.number(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0) return;
    const Elements memory = memory_of(y);
    all.for_each([&](Place at) { memory.blend(all.offset(at), all[at], 1, 0); });
  }

  void run_pointwise(const Described& operation) {
    const Described& how = operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    const auto input = [&](cudnnBackendAttributeName_t name) {
      return values_of(operation.part(
          operation.parts.contains(name) ? name : CUDNN_ATTR_OPERATION_POINTWISE_XDESC));
    };
    const Values x = input(CUDNN_ATTR_OPERATION_POINTWISE_XDESC);
    const Values b = input(CUDNN_ATTR_OPERATION_POINTWISE_BDESC);
    const Values t = input(CUDNN_ATTR_OPERATION_POINTWISE_TDESC);
    const std::int64_t mode = how.number(CUDNN_ATTR_POINTWISE_MODE);
    compute(operation.part(CUDNN_ATTR_OPERATION_POINTWISE_YDESC), [&](Place at) -> double {
      switch (mode) {
        case CUDNN_POINTWISE_ADD: return x[at] + b[at];
        // A row that is all -inf stays so.
        case CUDNN_POINTWISE_SUB: return std::isinf(x[at]) ? x[at] : x[at] - b[at];
        case CUDNN_POINTWISE_MUL: return x[at] * b[at];
        case CUDNN_POINTWISE_DIV: return x[at] / b[at];
        case CUDNN_POINTWISE_EXP: return std::exp(x[at]);
        case CUDNN_POINTWISE_LOG: return std::log(x[at]);
        case CUDNN_POINTWISE_CMP_GE: return x[at] >= b[at] ? 1 : 0;
        case CUDNN_POINTWISE_BINARY_SELECT: return t[at] != 0 ? x[at] : b[at];
        case CUDNN_POINTWISE_GEN_INDEX:
          return static_cast<double>(at.at(how.number(CUDNN_ATTR_POINTWISE_AXIS)));
        default:
          insist(mode == CUDNN_POINTWISE_IDENTITY, "the operation is simulated");
          return x[at];
      }
    });
  }

  void run(const Described& operation) {
    if (operation.type == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR) {
      const Values a = values_of(operation.part(CUDNN_ATTR_OPERATION_MATMUL_ADESC));
      const Values b = values_of(operation.part(CUDNN_ATTR_OPERATION_MATMUL_BDESC));
      insist(a.lengths[3] == b.lengths[2], "a product's inner sizes agree");
      compute(operation.part(CUDNN_ATTR_OPERATION_MATMUL_CDESC), [&](Place at) {
        double sum = 0;
        for (std::int64_t k = 0; k < a.lengths[3]; ++k)
          sum += a[{at[0], at[1], at[2], k}] * b[{at[0], at[1], k, at[3]}];
        return sum;
      });
    } else if (operation.type == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR) {
      const Values x = values_of(operation.part(CUDNN_ATTR_OPERATION_REDUCTION_XDESC));
      const bool adds = operation.part(CUDNN_ATTR_OPERATION_REDUCTION_DESC)
                            .number(CUDNN_ATTR_REDUCTION_OPERATOR) == CUDNN_REDUCE_TENSOR_ADD;
      compute(operation.part(CUDNN_ATTR_OPERATION_REDUCTION_YDESC), [&](Place at) {
        double total = x[at];
        while (++at[3] < x.lengths[3]) total = adds ? total + x[at] : std::max(total, x[at]);
        return total;
      });
    } else if (operation.type == CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR) {
      values_[id_of(operation.part(CUDNN_ATTR_OPERATION_RESHAPE_YDESC))] =
          values_of(operation.part(CUDNN_ATTR_OPERATION_RESHAPE_XDESC)).elements;
    } else {
      run_pointwise(operation);
    }
  }

  std::vector<std::shared_ptr<const Described>> operations_;
  std::map<std::int64_t, const void*> addresses_;
  std::map<std::int64_t, std::vector<double>> values_;
};

}  // namespace
}  // namespace cuda_host

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

std::size_t cudnnGetVersion() { return CUDNN_VERSION; }

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* made) {
  *made = new cuda_host::Described{type};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return cuda_host::discard(&cuda_host::described(descriptor));
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, std::int64_t count,
                                       const void* values) {
  cuda_host::Described& target = cuda_host::described(descriptor);
  cuda_host::insist(!target.is_finished, "a finished descriptor does not change");
  const bool is_wide =
      type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE;
  const std::size_t bytes = is_wide ? 8 : type == CUDNN_TYPE_BOOLEAN ? 1 : 4;
  for (std::int64_t i = 0; i < count; ++i) {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      const cuda_host::Described& part =
          cuda_host::described(static_cast<const cudnnBackendDescriptor_t*>(values)[i]);
      cuda_host::insist(part.is_finished, "a descriptor is finished before another uses it");
      target.parts[name].push_back(std::make_shared<cuda_host::Described>(part));
    } else {
      std::memcpy(&target.numbers[name].emplace_back(),
                  static_cast<const char*>(values) + i * bytes, bytes);
    }
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  cuda_host::described(descriptor).is_finished = true;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t /*type*/, std::int64_t /*room*/,
                                       std::int64_t* count, void* values) {
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    *count = cuda_host::lacks("algorithms") ? 0 : 1;
    cuda_host::described(*static_cast<cudnnBackendDescriptor_t*>(values)) =
        cuda_host::described(descriptor);
  } else {
    cuda_host::insist(name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                      "the attribute is simulated");
    *static_cast<std::int64_t*>(values) = 256;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t pack) {
  using cuda_host::GraphInterpreter;
  const cuda_host::Described& graph = cuda_host::described(plan)
                                          .part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                                          .part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  // A captured graph runs it again, from the same start.
  cuda_host::enqueue(handle->stream, [start = GraphInterpreter(graph, cuda_host::described(pack))] {
    GraphInterpreter{start}();
  });
  return CUDNN_STATUS_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
