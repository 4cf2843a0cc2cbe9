#pragma once

#include "autograd/precision.h"
#include "catena/autograd/argument.h"
#include "core/function_scope.h"

namespace catena {

/// `argument`, with a plain array cast to the dtype of a variable beside it. `cast` holds the copy.
inline Argument beside(const char* function, const Argument& argument, const Argument& partner,
                       Array& cast) {
  if (argument.variable() != nullptr || argument.array() == nullptr ||
      partner.variable() == nullptr || argument.array()->dtype() == partner.array()->dtype()) {
    return argument;
  }
  const FunctionScope scope(function);
  return cast = argument.array()->astype(raised(partner.array()->dtype()));
}

}  // namespace catena
