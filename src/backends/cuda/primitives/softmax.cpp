#include "backends/cuda/primitives.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::Softmax& how, const Launch& work) {
  constexpr int kFewHeld = 4;
  constexpr int kMostHeld = 32;
  const View& x = work.input(0);
  if (x.size == 0) return;
  const std::int64_t length = x.shape.at(-1);
  const std::int64_t rows = x.size / length;
  // A warp for each row, or more if the row would not fit its registers.
  const int wanted =
      std::max(std::min(bits_for(length), kWarpBits), bits_for(length) - bits_for(kMostHeld / 4));
  const Team team{0, std::min(wanted, kThreadBits)};
  const std::int64_t per_lane = divide_up(length, team.size());
  const int held = per_lane > kMostHeld ? 0 : std::max(kFewHeld, 1 << bits_for(per_lane));
  Kernel kernel("softmax", "Softmax", {code_of(x.dtype), how.log, how.only_totals, held});
  gpu.kernels.launch(
      kernel.pass(x.data, work.output().data, work.outputs.back()->data, rows, length, team),
      team.blocks(rows));
}

}  // namespace catena::cuda
