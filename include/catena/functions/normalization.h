#pragma once

#include <cstdint>
#include <optional>

#include "catena/autograd/variable.h"

namespace catena {

struct NormalizeOptions {
  double eps = 1e-5;
  Axes axis = 1;
};

/// `x / (norm(x) + eps)`. At a vector of zeros every derivative of the norm counts as 0.
Variable normalize(const Variable& x, const NormalizeOptions& options = {});

struct BatchNormalizationFunctionOptions {
  double eps = 2e-5;
  /// If given, these move in place towards the batch's mean and unbiased variance.
  Array running_mean = {};
  Array running_var = {};
  /// The weight of the old running value.
  double decay = 0.9;
  /// The axes to take statistics over. The default is all but those that gamma has, from axis 1.
  std::optional<Axes> axis = {};
};

/// Normalises x by the batch's mean and biased variance, then scales by gamma and shifts by beta.
Variable batch_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                             const BatchNormalizationFunctionOptions& options = {});

struct FixedBatchNormalizationOptions {
  double eps = 2e-5;
  std::optional<Axes> axis = {};
};

/// The same with the statistics given.
Variable fixed_batch_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                                   const Variable& mean, const Variable& var,
                                   const FixedBatchNormalizationOptions& options = {});

struct BatchRenormalizationFunctionOptions {
  double eps = 2e-5;
  /// These two must be given.
  Array running_mean = {};
  Array running_var = {};
  /// The weight of the old running value.
  double decay = 0.9;
  /// Afterwards, move the running values in place, as `batch_normalization` does.
  bool update_statistics = false;
};

/// Batch normalisation, corrected towards the running statistics by a factor from `1 / rmax` to
/// `rmax` and an offset of at most `dmax` (Ioffe, 2017). Both count as constants in gradients.
/// Throws ValueError unless rmax is at least 1 and dmax at least 0.
Variable batch_renormalization(const Variable& x, const Variable& gamma, const Variable& beta,
                               double rmax, double dmax,
                               const BatchRenormalizationFunctionOptions& options);

/// Another name for `fixed_batch_normalization`.
Variable fixed_batch_renormalization(const Variable& x, const Variable& gamma, const Variable& beta,
                                     const Variable& mean, const Variable& var, double eps = 2e-5);

struct DecorrelatedBatchNormalizationFunctionOptions {
  std::int64_t groups = 16;
  /// Added to the diagonal of each covariance.
  double eps = 2e-5;
  /// If given, these move in place towards the batch's: (groups, size) and (groups, size, size),
  /// for groups of `size` channels. As in Chainer, the projection of n samples counts `n / (n -
  /// 1)`.
  Array running_mean = {};
  Array running_projection = {};
  /// The weight of the old running value.
  double decay = 0.9;
};

/// Whitens each group of adjacent channels of x (batch, channels, ...): it subtracts their mean,
/// and multiplies by the inverse square root of their covariance (Huang et al., 2018). Gradients
/// are right where eigenvalues are equal too. Throws ShapeError unless the channels divide into the
/// groups.
Variable decorrelated_batch_normalization(
    const Variable& x, const DecorrelatedBatchNormalizationFunctionOptions& options = {});

/// The same with the mean (groups, size) and the projection (groups, size, size) given.
Variable fixed_decorrelated_batch_normalization(const Variable& x, const Variable& mean,
                                                const Variable& projection,
                                                std::int64_t groups = 16);

/// Normalises each example of x (batch, channels, ...) over each group of adjacent channels, then
/// scales by gamma and shifts by beta, both (channels,). Throws ShapeError unless the channels
/// divide into the groups.
Variable group_normalization(const Variable& x, std::int64_t groups, const Variable& gamma,
                             const Variable& beta, double eps = 1e-5);

}  // namespace catena
