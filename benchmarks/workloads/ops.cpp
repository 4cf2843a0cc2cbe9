// A chain of operations on 16 floats: the cost of one call and its gradient.

#include <catena/catena.h>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {

Cases ops(const Settings& settings) {
  const std::int64_t rounds = 250 * settings.scale;
  const auto step = [rounds](const ct::Variables& data) {
    const ct::Variable x = ct::variable(data[0].array()), &a = data[1], &b = data[2];
    ct::Variable y = x;
    for (std::int64_t i = 0; i < rounds; ++i) y = tanh(y * a + b) - b;
    return ct::grad(sum(y), x, {.release_graph = true});
  };
  Case chain =
      case_of(settings, step,
              {Stream(kDataStream).uniform({16}), 1 + Stream(kDataStream + 1).uniform({16}, 0.01),
               Stream(kDataStream + 2).uniform({16}, 0.01)});
  chain.operations = 4 * rounds;
  return {chain};
}

}  // namespace bench
