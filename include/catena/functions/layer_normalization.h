#pragma once

#include "catena/autograd/variable.h"

namespace catena {

/// Options of `layer_normalization` and `rms_normalization`.
struct LayerNormalizationFunctionOptions {
  /// Added under the root.
  double eps = 1e-5;
};

/// `(x - mean) / sqrt(variance + eps) * gamma + beta`, with the statistics of the last axis of x.
/// gamma and beta have that axis alone, or ShapeError is thrown. For a half type they may be
/// float32.
Variable layer_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                             const LayerNormalizationFunctionOptions& options = {});

/// RMSNorm: `x / sqrt(mean(x^2) + eps) * gamma`, with the shapes of `layer_normalization`.
Variable rms_normalization(const Variable& x, const Variable& gamma,
                           const LayerNormalizationFunctionOptions& options = {});

}  // namespace catena
