#pragma once

#include <cstdint>

#include "catena/array/creation.h"
#include "links/members.h"

// What the links with a weight and a bias share.
namespace catena {

/// A length of a parameter that the first input will give.
inline constexpr std::int64_t kUnknown = -1;

template <class Options>
Parameter& add_bias(Link& link, const Options& options, std::int64_t size) {
  return options.bias ? link.add("b", Parameter(options.initial_bias, {size}))
                      : absent_parameter(link);
}

/// Tries the layer on a stand-in first, so that a refused input does not fix the weight's shape.
template <class Layer>
void initialize_weight(Parameter& weight, const Shape& shape, const Layer& layer) {
  const auto scope = no_backprop_mode();
  layer(zeros(shape, weight.dtype(), weight.device()));
  weight.initialize(shape);
}

}  // namespace catena
