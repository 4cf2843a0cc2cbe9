// cuBLASLt's matrices are column-major, so it gets the transposed product: out' = b' a'. Its first
// factor is then our b, and its bias, which has a value for each of its rows, is ours.

#include "backends/cuda/blas.h"

#include <cublasLt.h>

#include <bit>

#include "core/fail.h"

namespace catena::cuda {
namespace {

/// What NVIDIA recommends for Hopper; older chips use less.
constexpr std::uint64_t kMostWorkspaceBytes = 32 << 20;

struct BlasLibrary {
  Library library{"the cuBLASLt library", fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR)};
  CATENA_IMPORT(cublasLtCreate);
  CATENA_IMPORT(cublasLtGetStatusString);
  CATENA_IMPORT(cublasLtMatmulDescCreate);
  CATENA_IMPORT(cublasLtMatmulDescDestroy);
  CATENA_IMPORT(cublasLtMatmulDescSetAttribute);
  CATENA_IMPORT(cublasLtMatrixLayoutCreate);
  CATENA_IMPORT(cublasLtMatrixLayoutDestroy);
  CATENA_IMPORT(cublasLtMatrixLayoutSetAttribute);
  CATENA_IMPORT(cublasLtMatmulPreferenceCreate);
  CATENA_IMPORT(cublasLtMatmulPreferenceDestroy);
  CATENA_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  CATENA_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  CATENA_IMPORT(cublasLtMatmul);
};

const BlasLibrary& lt() {
  static const BlasLibrary api;
  return api;
}

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    fail<OutOfMemoryError>("cuda", "no memory for cuBLASLt");
  fail<DeviceError>("cuda", "cuBLASLt failed: {}", lt().cublasLtGetStatusString(status));
}

template <class Opaque>
using Owned = std::unique_ptr<Opaque, cublasStatus_t (*)(Opaque*)>;

cudaDataType blas_type(Dtype dtype) {
  switch (dtype) {
    case float16: return CUDA_R_16F;
    case bfloat16: return CUDA_R_16BF;
    case float32: return CUDA_R_32F;
    default: return CUDA_R_64F;
  }
}

cublasComputeType_t compute_type(Dtype dtype) {
  if (dtype == float64) return CUBLAS_COMPUTE_64F;
  return dtype == float32 && config().tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Matrices result_of(const BlasProduct& product) {
  return {product.out, product.n, product.m * product.n, false};
}

/// Of every matrix of the batch. Unless told, the heuristic assumes 256 bytes.
std::uint32_t alignment_of(const BlasProduct& product, const Matrices& matrices) {
  const std::uintptr_t step = product.batch > 1 ? matrices.step * item_size(product.dtype) : 0;
  return 1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(matrices.data) | step | 256);
}

/// For our matrices of `rows` by `columns`.
Owned<cublasLtMatrixLayoutOpaque_t> make_layout(const BlasProduct& product,
                                                const Matrices& matrices, std::int64_t rows,
                                                std::int64_t columns) {
  if (!matrices.by_columns) std::swap(rows, columns);
  cublasLtMatrixLayout_t made = nullptr;
  check_blas(lt().cublasLtMatrixLayoutCreate(&made, blas_type(product.dtype), rows, columns,
                                             matrices.pitch));
  Owned<cublasLtMatrixLayoutOpaque_t> layout(made, lt().cublasLtMatrixLayoutDestroy);
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check_blas(lt().cublasLtMatrixLayoutSetAttribute(made, attribute, &value, sizeof value));
  };
  if (product.batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(product.batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrices.step);
  }
  return layout;
}

Owned<cublasLtMatmulDescOpaque_t> make_operation(const BlasProduct& product) {
  cublasLtMatmulDesc_t made = nullptr;
  check_blas(lt().cublasLtMatmulDescCreate(&made, compute_type(product.dtype),
                                           product.dtype == float64 ? CUDA_R_64F : CUDA_R_32F));
  Owned<cublasLtMatmulDescOpaque_t> operation(made, lt().cublasLtMatmulDescDestroy);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check_blas(lt().cublasLtMatmulDescSetAttribute(made, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, product.b.by_columns ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_TRANSB, product.a.by_columns ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (product.bias != nullptr) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
  }
  return operation;
}

Owned<cublasLtMatmulPreferenceOpaque_t> make_preference(const BlasProduct& product) {
  cublasLtMatmulPreference_t made = nullptr;
  check_blas(lt().cublasLtMatmulPreferenceCreate(&made));
  Owned<cublasLtMatmulPreferenceOpaque_t> preference(made, lt().cublasLtMatmulPreferenceDestroy);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check_blas(lt().cublasLtMatmulPreferenceSetAttribute(made, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
  // Partial sums are neither rounded to a half type nor added in a varying order.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(product, product.b));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(product, product.a));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(product, result_of(product)));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(product, result_of(product)));
  return preference;
}

}  // namespace

struct Blas::Plan {
  Plan(cublasLtHandle_t handle, const BlasProduct& product)
      : operation(make_operation(product)),
        first(make_layout(product, product.b, product.k, product.n)),
        second(make_layout(product, product.a, product.m, product.k)),
        result(make_layout(product, result_of(product), product.m, product.n)) {
    int found = 0;
    const cublasStatus_t status = lt().cublasLtMatmulAlgoGetHeuristic(
        handle, operation.get(), first.get(), second.get(), result.get(), result.get(),
        make_preference(product).get(), 1, &choice, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check_blas(status);
    exists = status == CUBLAS_STATUS_SUCCESS && found == 1 && choice.state == CUBLAS_STATUS_SUCCESS;
  }

  Owned<cublasLtMatmulDescOpaque_t> operation;
  Owned<cublasLtMatrixLayoutOpaque_t> first, second, result;
  cublasLtMatmulHeuristicResult_t choice{};
  bool exists;
};

Blas::Blas(Allocator& allocator, const CUstream& stream) : allocator_(allocator), stream_(stream) {
  check_blas(lt().cublasLtCreate(&handle_));
}

Blas::~Blas() = default;

bool Blas::try_multiply(const BlasProduct& product) {
  const auto& [dtype, batch, m, n, k, a, b, out, bias, accumulate] = product;
  const Plan& plan = plans_.find_or_make(
      {blas_type(dtype), compute_type(dtype), batch, m, n, k, a.pitch, a.step, a.by_columns,
       alignment_of(product, a), b.pitch, b.step, b.by_columns, alignment_of(product, b),
       alignment_of(product, result_of(product)), bias != nullptr},
      handle_, product);
  if (!plan.exists) return false;
  if (bias != nullptr) {
    check_blas(lt().cublasLtMatmulDescSetAttribute(
        plan.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, &product.bias, sizeof(void*)));
  }
  const Scratch workspace(allocator_, static_cast<std::int64_t>(plan.choice.workspaceSize));
  const auto multiply = [&](auto one) {
    const decltype(one) kept = product.accumulate ? 1 : 0;
    return lt().cublasLtMatmul(
        handle_, plan.operation.get(), &one, product.b.data, plan.first.get(), product.a.data,
        plan.second.get(), &kept, product.out, plan.result.get(), product.out, plan.result.get(),
        &plan.choice.algo, workspace.data(), plan.choice.workspaceSize, stream_);
  };
  const cublasStatus_t status = dtype == float64 ? multiply(1.0) : multiply(1.0F);
  // The library may still refuse what its heuristic offered.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  check_blas(status);
  return true;
}

}  // namespace catena::cuda
