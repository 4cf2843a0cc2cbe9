#pragma once

#include <cstdint>
#include <string>

#include "catena/core/dtype.h"
#include "support/expect.h"

namespace catena::test {

struct RandomStepOptions {
  /// It decides the program and the data.
  unsigned seed;
  Dtype dtype;
  std::int64_t rows;
  std::int64_t columns;
  int operations;
};

/// Makes up a training step of views, aliases, writes in place, broadcasts, products, dropout,
/// carried state and gradients of gradients. Says whether, over several steps, static_graph gives
/// what running it gives: results, parameters, gradients and every array that it writes.
Verdict replays_like_eager(const RandomStepOptions& options);

}  // namespace catena::test
