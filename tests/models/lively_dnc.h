#pragma once

#include <vector>

#include "catena/catena.h"

namespace catena::test {

inline constexpr int kIn = 3;
inline constexpr int kOut = 2;

/// With weights large enough to move the gates and weightings well away from uniform.
inline DNC lively_dnc(const DNCOptions& options, Dtype dtype = float64) {
  const auto scope = using_config(&Config::dtype, dtype);
  seed(7);
  DNC model(kIn, kOut, options);
  for (const Parameter& param : model.params()) param.array().assign(normal(param.shape()));
  return model;
}

inline Variables params_of(const Link& link) {
  const Parameters params = link.params();
  return {params.begin(), params.end()};
}

/// The output, and each part of the state that is of floats.
inline Variables floats_of(const DNCResult& result) {
  const DNCState& s = result.state;
  Variables all{result.y, s.memory, s.usage, s.write_weights, s.read_weights, s.read_vectors};
  if (s.links.defined()) all.insert(all.end(), {s.precedence, s.links});
  for (const LSTMState& layer : s.controller) all.insert(all.end(), {layer.c, layer.h});
  return all;
}

/// Between them they have every option, alone or beside others.
inline std::vector<DNCOptions> dnc_variants() {
  using enum DNCLinks;
  return {
      {5, 1, 4, 1},
      {4, 2, 3, 3},
      {3, 3, 1, 2},
      {.hidden_size = 4, .layers = 2, .memory_width = 3, .controller = DNCController::feed_forward},
      {.hidden_size = 3, .memory_width = 3, .read_heads = 2, .masking = true},
      {.hidden_size = 3, .memory_width = 2, .read_heads = 2, .deallocation = true},
      {.hidden_size = 3, .memory_width = 3, .read_heads = 2, .sharpening = true},
      {.hidden_size = 3, .memory_width = 3, .read_heads = 2, .links = sparse, .sparse_links = 4},
      {.hidden_size = 3,
       .memory_width = 3,
       .read_heads = 2,
       .links = none,
       .masking = true,
       .deallocation = true,
       .layer_normalization = true,
       .bidirectional = true},
  };
}

}  // namespace catena::test
