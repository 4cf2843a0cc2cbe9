#include "backends/cuda/primitives.h"
#include "backends/dnc_launch.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::MemoryAccess& how, const Launch& work) {
  const dnc::Layout layout = dnc::layout_of(how, work);
  const auto operands = dnc::operands_of<std::byte>(work);
  Kernel kernel("dnc", "MemoryAccess", {code_of(work.output().dtype), how.is_gradient});
  kernel.pass(layout.rows, layout.width, layout.heads, layout.has_links, layout.masks,
              layout.deallocates, layout.sharpens);
  for (const std::byte* array : operands.arrays) kernel.pass(array);
  for (const dnc::Size step : operands.steps) kernel.pass(step);
  gpu.kernels.launch(kernel, work.output().shape[0]);
}

}  // namespace catena::cuda
