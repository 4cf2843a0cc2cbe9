#pragma once

#include <cstdint>

#include "catena/links/link.h"

namespace catena {

/// Options of `LayerNormalization`.
struct LayerNormalizationOptions {
  double eps = 1e-6;
  Initializer initial_gamma = 1;
  Initializer initial_beta = 0;
};

/// The function `layer_normalization` with its parameters.
class LayerNormalization : public Link {
 public:
  /// Without a size it takes that of the first input's last axis, or of a loaded file.
  explicit LayerNormalization(const LayerNormalizationOptions& options = {});
  explicit LayerNormalization(std::int64_t size, const LayerNormalizationOptions& options = {});

  /// Normalises the last axis of x.
  Variable operator()(const Variable& x) const;

  /// The scale and the shift, each (size,).
  Parameter& gamma;
  Parameter& beta;

 private:
  double eps_;
};

/// Options of `RMSNormalization`.
struct RMSNormalizationOptions {
  double eps = 1e-6;
  Initializer initial_gamma = 1;
};

/// The function `rms_normalization` with its parameter.
class RMSNormalization : public Link {
 public:
  /// Without a size it takes that of the first input's last axis, or of a loaded file.
  explicit RMSNormalization(const RMSNormalizationOptions& options = {});
  explicit RMSNormalization(std::int64_t size, const RMSNormalizationOptions& options = {});

  /// Normalises the last axis of x.
  Variable operator()(const Variable& x) const;

  /// The scale, (size,).
  Parameter& gamma;

 private:
  double eps_;
};

}  // namespace catena
