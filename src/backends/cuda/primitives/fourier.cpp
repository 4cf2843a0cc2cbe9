#include <array>
#include <numbers>

#include "backends/cuda/primitives.h"
#include "kernels/radix.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::Fourier& how, const Launch& work) {
  using Parts = std::array<std::byte*, 2>;
  const View& y = work.output();
  if (y.size == 0) return;
  const std::int64_t n = y.shape.at(-1);
  const Scratch roots(gpu.allocator, 2 * n * item_size(y.dtype));
  Kernel fill("fourier", "FourierRoots", {code_of(y.dtype)});
  gpu.kernels.launch(fill.pass(roots.data(), n, -2 * std::numbers::pi / static_cast<double>(n)),
                     blocks_for(n));

  const std::int64_t bytes = y.size * item_size(y.dtype);
  const Scratch spare(gpu.allocator, 2 * bytes);
  const std::array targets{Parts{y.data, work.output(1).data},
                           Parts{spare.data(), spare.data() + bytes}};
  Parts from{work.input(0).data, work.input(1).data};
  std::int64_t stride = 1;
  for (int left = std::max(fourier_stages(n), 1) - 1; left >= 0; --left) {
    const std::int64_t radix = n == 1 ? 1 : next_radix(n / stride);
    const std::int64_t rest = n / stride / radix;
    const Parts& to = targets[left % 2];
    Kernel stage("fourier", "FourierStage", {code_of(y.dtype)});
    stage.pass(from[0], from[1], to[0], to[1], roots.data(), y.size, stride, radix, rest,
               Divisor{stride}, Divisor{radix}, Divisor{rest}, left == 0 ? how.scale : 1.0);
    gpu.kernels.launch(stage, blocks_for(y.size));
    from = to;
    stride *= radix;
  }
}

}  // namespace catena::cuda
