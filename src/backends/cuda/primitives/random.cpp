#include "backends/cuda/primitives.h"
#include "kernels/random_stream.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::Random& how, const Launch& work) {
  const View& out = work.output();
  const void* own_state = work.input(0).device.is_cpu() ? nullptr : work.input(0).data;
  const RandomBlocks blocks =
      own_state == nullptr ? take_random_blocks(work) : RandomBlocks{0, 0, random_blocks_for(out)};
  const Scalar a = work.inputs[1].scalar;
  const Scalar b = work.inputs[2].scalar;
  const UniformRange range(a.to_double(), b.to_double(),
                           is_floating(out.dtype) ? out.dtype : float64);
  const auto lowest = static_cast<std::uint64_t>(a.to_int64());
  Kernel kernel("random", "Random", {code_of(out.dtype), static_cast<int>(how.distribution)});
  kernel.pass(out.data, out.size, own_state, blocks.key, blocks.first, a.to_double(), b.to_double(),
              range.least, range.most, lowest, static_cast<std::uint64_t>(b.to_int64()) - lowest);
  gpu.kernels.launch(kernel, blocks_for(blocks.count));
}

}  // namespace catena::cuda
