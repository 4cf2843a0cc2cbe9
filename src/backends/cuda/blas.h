#pragma once

#include <cstdint>

#include "backends/cuda/allocator.h"
#include "backends/cuda/bounded_cache.h"

struct cublasLtContext;

namespace catena::cuda {

/// A batch of matrices whose rows, or else columns, have no gaps. Distances are in elements.
struct Matrices {
  const std::byte* data;
  /// From one row or column to the next.
  std::int64_t pitch;
  /// From one matrix to the next; 0 if one serves the whole batch.
  std::int64_t step;
  bool by_columns;
};

/// Contiguous out (batch, m, n) = a b + bias, or += that. No size is 0 or past int32.
struct BlasProduct {
  Dtype dtype;
  std::int64_t batch, m, n, k;
  Matrices a, b;
  std::byte* out;
  /// Null, or n values aligned to 16 bytes.
  const std::byte* bias;
  bool accumulate;
};

/// cuBLASLt on one device.
class Blas {
 public:
  /// The stream may change.
  Blas(Allocator& allocator, const CUstream& stream);
  ~Blas();

  /// False if the library has no algorithm for it.
  bool try_multiply(const BlasProduct& product);

 private:
  struct Plan;

  Allocator& allocator_;
  const CUstream& stream_;
  cublasLtContext* handle_ = nullptr;
  BoundedCache<Plan> plans_;
};

}  // namespace catena::cuda
