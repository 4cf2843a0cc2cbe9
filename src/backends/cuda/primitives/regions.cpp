#include "backends/cuda/primitives.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::PoolRegions& how, const Launch& work) {
  const View& to = work.output();
  const bool is_adjoint = how.kind == primitive::RegionsKind::adjoint;
  const Shape& x = is_adjoint ? to.shape : work.input(0).shape;
  const Shape& y = is_adjoint ? work.input(0).shape : to.shape;
  Kernel kernel("regions", "PoolRegions", {code_of(to.dtype), static_cast<int>(how.kind)});
  for (const Operand& input : work.inputs) kernel.pass(input.view->data);
  kernel.pass(to.data, work.outputs.back()->data, Divisor{x[1]}, Divisor{x[2]}, Divisor{x[3]},
              Divisor{y[1]}, Divisor{y[2]}, y[0], to.size);
  gpu.kernels.launch(kernel, blocks_for(to.size));
}

}  // namespace catena::cuda
