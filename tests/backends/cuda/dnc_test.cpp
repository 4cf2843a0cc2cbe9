// The DNC's memory access, against the CPU.

#include "backends/cuda/on_gpu.h"

namespace catena::test {
namespace {

class MemoryAccess : public OnGpu {};

TEST_F(MemoryAccess, AgreesInEachVariant) {
  const auto check = [](const DNCOptions& options, std::int64_t rows) {
    const auto run = with_gradients([=](const Variables& x) {
      const DNC model(3, 2, options);
      DNCState first = model.initial_state(2, rows);
      first.memory = x[1];
      first.usage = x[2];
      const DNCResult result = model(first, x[0]);
      return Variables{result.y, result.state.memory, result.state.read_weights};
    });
    seed(1);
    return agrees(run,
                  {normal({3, 2, 3}), normal({2, rows, options.memory_width}), uniform({2, rows})},
                  1e-3);
  };
  EXPECT_TRUE(check({.hidden_size = 4, .memory_width = 3, .read_heads = 2}, 5));
  EXPECT_TRUE(check({.hidden_size = 4,
                     .memory_width = 9,
                     .masking = true,
                     .deallocation = true,
                     .sharpening = true},
                    37));
  EXPECT_TRUE(check({.hidden_size = 4, .memory_width = 3, .links = DNCLinks::none}, 260));
}

}  // namespace
}  // namespace catena::test
