#pragma once

#include <cstdint>

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/links/parameter.h"

namespace catena {

/// Throws unless the state is absent, or has these rows and is an input for the weight.
inline void require_state(const char* link, const char* what, const Variable& state,
                          std::int64_t rows, std::int64_t units, const Parameter& weight) {
  if (!state.defined()) return;
  require_mixable(link, state.dtype(), weight.dtype());
  require_same_device(link, state.device(), weight.device());
  if (state.shape() == Shape{rows, units}) return;
  fail<ShapeError>(link,
                   "a batch of {} and {} units do not fit the state {} of shape {}; another batch "
                   "needs a new state",
                   rows, units, what, state.shape());
}

/// The same, and returns the state, or zeros for an absent one.
inline Variable state_or_zeros(const char* link, const char* what, const Variable& state,
                               std::int64_t rows, std::int64_t units, const Parameter& weight) {
  require_state(link, what, state, rows, units, weight);
  return state.defined() ? state : zeros({rows, units}, weight.dtype(), weight.device());
}

/// The batch of a recurrent link's input.
inline std::int64_t batch_of(const char* link, const Variable& x) {
  if (x.ndim() < 2) fail<ShapeError>(link, "x of shape {} is not a batch of inputs", x.shape());
  return x.shape()[0];
}

}  // namespace catena
