#include <array>

#include "support/property.h"
#include "support/random_step.h"
#include "support/work.h"

namespace catena::test {
namespace {

void check_random_steps(int cases, const std::vector<int>& rows, const std::vector<int>& columns) {
  // On a GPU each case compiles kernels of its own.
  for_all(config().device.is_cpu() ? cases : 1 + cases / 50, [&] {
    const ThreadCount threads(1 + draw_below(3));
    require(replays_like_eager({static_cast<unsigned>(draw(1, 1000000)),
                                draw_bool() ? float32 : float64, draw_from(rows),
                                draw_from(columns), 1 + draw_below(25)}));
  });
}

TEST(RandomSteps, OfSmallArrays) {
  check_random_steps(300, {1, 2, 3, 8, 16}, {1, 2, 5, 8, 16, 20});
}

TEST(RandomSteps, OfArraysThatAreSplitByRows) {
  check_random_steps(20, {33, 64, 130, 257}, {20, 33, 64});
}

TEST(HugeRandomSteps, OfArraysThatAreRecomputed) { check_random_steps(3, {400}, {48, 400}); }

}  // namespace
}  // namespace catena::test
