#pragma once

#include <cstdint>
#include <optional>

#include "catena/functions/connection.h"
#include "catena/links/link.h"

// An input size that is left out is taken from the first input, or from a loaded file.
// NOLINTBEGIN(readability-identifier-naming): W and initialW are Chainer's names
namespace catena {

struct LinearOptions {
  bool bias = true;
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

/// The function `linear` with its parameters.
class Linear : public Link {
 public:
  explicit Linear(std::int64_t out_size, const LinearOptions& options = {});
  Linear(std::int64_t in_size, std::int64_t out_size, const LinearOptions& options = {});

  Variable operator()(const Variable& x, const LinearFunctionOptions& options = {}) const;

  /// (out, in).
  Parameter& W;
  /// (out,). Without a bias it is not `defined()`, and not among the link's parameters.
  Parameter& b;

 private:
  std::int64_t out_size_;
};

struct EmbedIDOptions {
  Initializer initialW = initializers::Normal(1);
  /// An id that gives a row of zeros.
  std::optional<std::int64_t> ignore_label = {};
};

/// The function `embed_id` with its table of `in_size` vectors.
class EmbedID : public Link {
 public:
  EmbedID(std::int64_t in_size, std::int64_t out_size, const EmbedIDOptions& options = {});

  Variable operator()(const Variable& ids) const;

  /// (in, out).
  Parameter& W;

 private:
  EmbedIDFunctionOptions options_;
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
