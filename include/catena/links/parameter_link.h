#pragma once

#include "catena/links/link.h"

namespace catena {

/// Chainer's `links.Parameter`: a link that is one parameter, so that an optimizer can take it.
class ParameterLink : public Link {
 public:
  /// Shares the array, which must be of floats.
  explicit ParameterLink(const Array& array) : W(add("W", Parameter(array))) {}

  Variable operator()() const { return W; }

  Parameter& W;  // NOLINT(readability-identifier-naming): Chainer's
};

}  // namespace catena
