#pragma once

#include <cstdint>
#include <functional>

#include "catena/functions/activation.h"
#include "catena/functions/noise.h"
#include "catena/links/connection.h"

// Fully connected layers other than Linear.
// NOLINTBEGIN(readability-identifier-naming): W, V1 and their like are Chainer's names
namespace catena {

struct BilinearOptions {
  /// Whether there are V1, V2 and b.
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initialV1 = initializers::LeCunNormal();
  Initializer initialV2 = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

/// The function `bilinear` with its parameters.
class Bilinear : public Link {
 public:
  Bilinear(std::int64_t left_size, std::int64_t right_size, std::int64_t out_size,
           const BilinearOptions& options = {});

  Variable operator()(const Variable& e1, const Variable& e2) const;

  /// (left, right, out).
  Parameter& W;
  /// (left, out), (right, out) and (out,). Without a bias they are not `defined()`, and not among
  /// the link's parameters.
  Parameter& V1;
  Parameter& V2;
  Parameter& b;
};

struct HighwayOptions {
  bool bias = true;
  std::function<Variable(const Variable&)> activate = [](const Variable& x) { return relu(x); };
  /// The weights and the biases of `plain` (h) and of `transform` (t).
  Initializer init_Wh = initializers::LeCunNormal();
  Initializer init_Wt = initializers::LeCunNormal();
  Initializer init_bh = 0;
  Initializer init_bt = -1;
};

/// `activate(plain(x)) * t + x * (1 - t)` for x (batch, size), where `t = sigmoid(transform(x))`.
class Highway : public Link {
 public:
  explicit Highway(std::int64_t in_out_size, const HighwayOptions& options = {});

  Variable operator()(const Variable& x) const;

  Linear& plain;
  Linear& transform;

 private:
  std::function<Variable(const Variable&)> activate_;
};

struct SimplifiedDropconnectOptions {
  /// The probability of dropping a weight, in [0, 1).
  double ratio = 0.5;
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

/// As in SimplifiedDropconnectFunctionOptions.
struct SimplifiedDropconnectCallOptions {
  bool train = true;
  Array mask = {};
  bool use_batchwise_mask = true;
};

/// The function `simplified_dropconnect` with its parameters. As in Chainer, it drops weights
/// unless a call says `{.train = false}`.
class SimplifiedDropconnect : public Link {
 public:
  /// Takes its input size from the first input, or from a loaded file.
  explicit SimplifiedDropconnect(std::int64_t out_size,
                                 const SimplifiedDropconnectOptions& options = {});
  SimplifiedDropconnect(std::int64_t in_size, std::int64_t out_size,
                        const SimplifiedDropconnectOptions& options = {});

  Variable operator()(const Variable& x,
                      const SimplifiedDropconnectCallOptions& options = {}) const;

  /// (out, in).
  Parameter& W;
  /// (out,). Without a bias it is not `defined()`, and not among the link's parameters.
  Parameter& b;

 private:
  std::int64_t out_size_;
  double ratio_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
