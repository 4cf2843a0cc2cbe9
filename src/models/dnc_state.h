#pragma once

#include <vector>

#include "catena/models/dnc.h"

namespace catena::dnc {

/// Every variable of a state, absent ones too.
std::vector<Variable*> members_of(DNCState& state);

/// The state with `change` applied to each variable that it has.
template <class Change>
DNCState changed(DNCState state, const Change& change) {
  for (Variable* member : members_of(state)) {
    if (member->defined()) *member = change(*member);
  }
  return state;
}

DNCState zero_state(const DNCOptions& options, std::int64_t batch, std::int64_t rows, Dtype dtype,
                    Device device);

/// Throws unless it is a state of such a model, for this batch.
void check_state(const DNCState& state, const DNCOptions& options, std::int64_t batch, Dtype dtype);

}  // namespace catena::dnc
