#pragma once

#include <cstdint>
#include <optional>

#include "catena/links/connection.h"

// Activations with parameters, and the links that shift and scale.
// NOLINTBEGIN(readability-identifier-naming): W and W_shape are Chainer's names
namespace catena {

/// A linear layer of `out_size * pool_size` outputs, then `maxout`. The options are that layer's.
class Maxout : public Link {
 public:
  /// Takes the input size from the first input, or from a loaded file.
  Maxout(std::int64_t out_size, std::int64_t pool_size, const LinearOptions& options = {});
  Maxout(std::int64_t in_size, std::int64_t out_size, std::int64_t pool_size,
         const LinearOptions& options = {});

  Variable operator()(const Variable& x) const;

  /// Its rows from `k * pool_size` on compete for output k.
  Linear& linear;

 private:
  std::int64_t pool_size_;
};

struct PReLUOptions {
  Initializer init = 0.25;
};

/// The function `prelu` with its slopes: one for all elements, or `{channels}`, or more axes.
class PReLU : public Link {
 public:
  explicit PReLU(const Shape& shape = {}, const PReLUOptions& options = {});

  Variable operator()(const Variable& x) const;

  Parameter& W;
};

struct SwishOptions {
  Initializer beta_init = 1;
};

/// The function `swish` with its `beta`.
class Swish : public Link {
 public:
  explicit Swish(const Shape& beta_shape, const SwishOptions& options = {});
  /// Gives `beta` the shape of one example of the first input.
  explicit Swish(std::nullopt_t beta_shape = std::nullopt, const SwishOptions& options = {});

  Variable operator()(const Variable& x) const;

  Parameter& beta;
};

struct BiasOptions {
  Axis axis = 1;
  /// Of `b`. Without it there is no parameter, and the bias is an argument of each call.
  std::optional<Shape> shape = {};
};

/// The function `bias`. A call with the wrong number of arguments throws ValueError.
class Bias : public Link {
 public:
  explicit Bias(const BiasOptions& options = {});

  /// Adds `b`.
  Variable operator()(const Variable& x) const;
  /// Adds y, where the link has no `b`.
  Variable operator()(const Variable& x, const Variable& y) const;

  /// It starts at 0. Without a shape it is not `defined()`, and not among the link's parameters.
  Parameter& b;

 private:
  Axis axis_;
};

struct ScaleOptions {
  Axis axis = 1;
  /// Of `W`. Without it the factor is an argument of each call.
  std::optional<Shape> W_shape = {};
  /// Whether to add a learned bias, which has `W_shape` if that is given, else `bias_shape`.
  bool bias_term = false;
  std::optional<Shape> bias_shape = {};
};

/// The function `scale`, and then a `Bias` if asked for. A call with the wrong number of arguments
/// throws ValueError.
class Scale : public Link {
 public:
  explicit Scale(const ScaleOptions& options = {});

  /// Multiplies by `W`.
  Variable operator()(const Variable& x) const;
  /// Multiplies by y, where the link has no `W`.
  Variable operator()(const Variable& x, const Variable& y) const;

  /// It starts at 1. Without a shape it is not `defined()`, and not among the link's parameters.
  Parameter& W;
  /// Null without `bias_term`.
  Bias* const bias;

 private:
  Variable scaled(const Variable& x, const Variable& factor) const;

  Axis axis_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
