#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "catena/links/link.h"

namespace catena {

struct BatchNormalizationOptions {
  /// The weight of the old running value.
  double decay = 0.9;
  double eps = 2e-5;
  /// Without them the scale stays 1 and the shift 0, and neither is among the link's parameters.
  bool use_gamma = true;
  bool use_beta = true;
  Initializer initial_gamma = 1;
  Initializer initial_beta = 0;
  /// The axes to take statistics over. The default is all but axis 1.
  std::optional<Axes> axis = {};
  Initializer initial_avg_mean = 0;
  Initializer initial_avg_var = 1;
};

struct BatchNormalizationCallOptions {
  /// Make the running values the plain average of all batches since `start_finetuning`.
  bool finetune = false;
};

/// Normalises by the batch's statistics in training mode, and by their running averages otherwise.
/// A call in training mode writes those averages, so make such calls on one thread at a time.
class BatchNormalization : public Link {
 public:
  /// Takes its size from the first input, or from a loaded file.
  explicit BatchNormalization(const BatchNormalizationOptions& options = {});
  explicit BatchNormalization(std::int64_t size, const BatchNormalizationOptions& options = {});

  Variable operator()(const Variable& x, const BatchNormalizationCallOptions& options = {}) const;

  /// Sets N to 0.
  void start_finetuning() const;

  Parameter& gamma;
  Parameter& beta;
  Array& avg_mean;
  /// The running unbiased variance.
  Array& avg_var;
  /// The int64 count of calls with `finetune`.
  Array& N;  // NOLINT(readability-identifier-naming): Chainer's

 private:
  struct Settings;
  void initialize(const Shape& shape) const;
  void initialize_for(const Variable& x) const;

  std::shared_ptr<Settings> settings_;
};

/// The rest are as in BatchNormalizationOptions.
struct BatchRenormalizationOptions {
  /// The limits of the correction. With these defaults there is none.
  double rmax = 1;
  double dmax = 0;
  double decay = 0.9;
  double eps = 2e-5;
  bool use_gamma = true;
  bool use_beta = true;
  Initializer initial_gamma = 1;
  Initializer initial_beta = 0;
  Initializer initial_avg_mean = 0;
  Initializer initial_avg_var = 1;
};

/// A BatchNormalization that uses `batch_renormalization` in training mode.
class BatchRenormalization : public BatchNormalization {
 public:
  explicit BatchRenormalization(std::int64_t size, const BatchRenormalizationOptions& options = {});

  Variable operator()(const Variable& x, const BatchNormalizationCallOptions& options = {}) const;

  /// Changes the limits, which are usually widened as training goes on. They are not saved, and
  /// `static_graph` records a step anew after each change.
  void set_limits(double rmax, double dmax) const;

 private:
  struct Limits;
  std::shared_ptr<Limits> limits_;
  double decay_;
  double eps_;
};

struct DecorrelatedBatchNormalizationOptions {
  std::int64_t groups = 16;
  /// The weight of the old running value.
  double decay = 0.9;
  double eps = 2e-5;
};

/// Whitens groups of channels by the batch's statistics in training mode, and by their running
/// averages otherwise. It has no parameters. Make calls in training mode on one thread at a time.
class DecorrelatedBatchNormalization : public Link {
 public:
  explicit DecorrelatedBatchNormalization(
      std::int64_t size, const DecorrelatedBatchNormalizationOptions& options = {});

  Variable operator()(const Variable& x, const BatchNormalizationCallOptions& options = {}) const;

  /// Sets N to 0.
  void start_finetuning() const;

  /// (groups, size / groups).
  Array& avg_mean;
  /// (groups, size / groups, size / groups).
  Array& avg_projection;
  /// The int64 count of calls with `finetune`.
  Array& N;  // NOLINT(readability-identifier-naming): Chainer's

 private:
  DecorrelatedBatchNormalizationOptions options_;
};

struct GroupNormalizationOptions {
  double eps = 1e-5;
  Initializer initial_gamma = 1;
  Initializer initial_beta = 0;
};

/// The function `group_normalization` with its parameters.
class GroupNormalization : public Link {
 public:
  /// Takes the number of channels from the first input, or from a loaded file.
  explicit GroupNormalization(std::int64_t groups, const GroupNormalizationOptions& options = {});
  GroupNormalization(std::int64_t groups, std::int64_t size,
                     const GroupNormalizationOptions& options = {});

  Variable operator()(const Variable& x) const;

  Parameter& gamma;
  Parameter& beta;

 private:
  std::int64_t groups_;
  double eps_;
};

}  // namespace catena
