#pragma once

#include <optional>
#include <string>

#include "catena/links/link_hook.h"

namespace catena {

struct SpectralNormalizationOptions {
  int n_power_iteration = 1;
  double eps = 1e-6;
  /// Give the link a parameter "gamma", which multiplies the weight. It starts as the weight's
  /// largest singular value.
  bool use_gamma = false;
  /// The largest singular value that the weight is to have.
  double factor = 1;
  std::string weight_name = "W";
  /// The weight's axis of outputs. The default is 1 for a deconvolution, and else 0.
  std::optional<int> axis = {};
};

/// Divides a link's weight, as a matrix (outputs, all other axes), by an estimate of its largest
/// singular value. Each call in training mode improves the persistent vector "W_u", which the
/// estimate starts from. A weight of zeros stays zeros.
class SpectralNormalization : public WeightHook {
 public:
  explicit SpectralNormalization(SpectralNormalizationOptions options = {});

  void added(Link& link) override;
  void deleted(Link& link) override;

 private:
  Variable transform(const Variable& weight) override;
  Variable as_matrix(const Variable& weight) const;
  void initialize(const Variable& weight) const;

  SpectralNormalizationOptions options_;
  int axis_ = 0;
  Array* u_ = nullptr;
  Parameter* gamma_ = nullptr;
};

struct WeightStandardizationOptions {
  double eps = 1e-5;
  std::string weight_name = "W";
};

/// Gives each slice of a link's weight along axis 0 the mean 0 and the variance 1:
/// `(W - mean) / sqrt(variance + eps)`. The weight needs two axes or more.
class WeightStandardization : public WeightHook {
 public:
  explicit WeightStandardization(const WeightStandardizationOptions& options = {});

 private:
  Variable transform(const Variable& weight) override;

  double eps_;
};

}  // namespace catena
