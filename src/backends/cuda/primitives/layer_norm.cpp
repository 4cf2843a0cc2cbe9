#include <array>

#include "backends/cuda/primitives.h"
#include "catena/kernels/expr.h"

namespace catena::cuda {
namespace {

void sum_parameter_gradients(Gpu& gpu, const Launch& work) {
  static const Program& moments = detail::trace([](Expr x, Expr gy, Expr mean, Expr scale) {
    return std::array{gy * ((x - mean) * scale), gy};
  });
  const primitive::Map sums{&moments, 0, true};
  const std::array inputs{work.inputs[0], work.inputs[1], work.inputs[3], work.inputs[4]};
  run(gpu, sums, Launch{sums, inputs, work.outputs.subspan(1)});
}

}  // namespace

void run(Gpu& gpu, const primitive::LayerNorm& how, const Launch& work) {
  const View& x = work.input(0);
  const std::int64_t length = x.shape.at(-1);
  const std::int64_t rows = x.size / length;
  const Team team = gpu.occupancy.team_for(rows, length, true);
  Kernel kernel("layer_norm", how.is_gradient ? "LayerNormGradient" : "LayerNorm",
                {code_of(x.dtype)});
  for (const Operand& input : work.inputs) kernel.pass(input.view->data);
  kernel.pass(work.output().data);
  if (!how.is_gradient) kernel.pass(work.output(1).data, work.output(2).data, how.eps);
  gpu.kernels.launch(kernel.pass(how.centers, rows, length, team), team.blocks(rows));
  if (how.is_gradient) sum_parameter_gradients(gpu, work);
}

}  // namespace catena::cuda
