#pragma once

#include <span>

#include "catena/links/parameter.h"

// Hooks for `Optimizer::add_hook`. They give each parameter a new gradient array and never write
// to the old one. A parameter without a gradient is skipped.
namespace catena {

/// Adds `rate * p` to the gradient of each parameter p.
class WeightDecay {
 public:
  explicit WeightDecay(double rate);
  void operator()(std::span<const Parameter> params) const;

 private:
  double rate_;
};

/// Adds `rate * sign(p)` to the gradient of each parameter p.
class Lasso {
 public:
  explicit Lasso(double rate);
  void operator()(std::span<const Parameter> params) const;

 private:
  double rate_;
};

/// Scales all gradients by one factor, so that their joint L2 norm is at most the threshold.
class GradientClipping {
 public:
  explicit GradientClipping(double threshold);
  void operator()(std::span<const Parameter> params) const;

 private:
  double threshold_;
};

/// Clips each element of each gradient to the bounds. NaN stays NaN.
class GradientHardClipping {
 public:
  GradientHardClipping(double lower_bound, double upper_bound);
  void operator()(std::span<const Parameter> params) const;

 private:
  double lower_bound_;
  double upper_bound_;
};

struct GradientLARSOptions {
  /// A parameter whose norm is no larger gets the weight decay alone.
  double threshold = 1e-2;
  double weight_decay = 0;
  double eps = 1e-9;
};

/// Layer-wise rate scaling. With the L2 norms of each parameter p and its gradient g, the gradient
/// becomes `(g + weight_decay p) |p| / (eps + |g| + weight_decay |p|)`.
class GradientLARS {
 public:
  explicit GradientLARS(const GradientLARSOptions& options = {});
  void operator()(std::span<const Parameter> params) const;

 private:
  GradientLARSOptions options_;
};

struct GradientNoiseOptions {
  double gamma = 0.55;
};

/// Adds normal noise of variance `eta / (1 + t)^gamma`, where t counts the earlier updates.
class GradientNoise {
 public:
  explicit GradientNoise(double eta, const GradientNoiseOptions& options = {});
  void operator()(std::span<const Parameter> params, const Array& t) const;

 private:
  double eta_;
  GradientNoiseOptions options_;
};

}  // namespace catena
