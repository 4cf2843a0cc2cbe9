#include "backends/cuda/primitives.h"

namespace catena::cuda {

void run(Gpu& gpu, const primitive::Factorize& how, const Launch& work) {
  using primitive::Factorization;
  constexpr int kMostSweeps = 40;
  const View& a = work.input(0);
  const View& out = work.output();
  if (a.size == 0) return;
  const std::int64_t count = a.shape[0];
  const std::int64_t n = a.shape[1];
  const Team team{0, std::min(bits_for(n * n / 4), kThreadBits)};
  const auto factorize = [&](const char* name, int constant, const View& matrices,
                             const auto&... more) {
    copy(gpu, a, matrices);
    Kernel kernel("linear_algebra", name, {constant});
    kernel.pass(matrices.data, count, n, team, how.function, how.flaw(), gpu.fault, more...);
    gpu.kernels.launch(kernel, team.blocks(count));
  };
  if (how.kind == Factorization::cholesky) return factorize("Cholesky", code_of(out.dtype), out);
  if (how.kind == Factorization::lu) {
    return factorize("Lu", code_of(out.dtype), out, work.output(1).data, work.output(2).data);
  }
  const Scratch matrices(gpu.allocator, a.size * item_size(float64));
  const Scratch turns(gpu.allocator, count * (n + 1) * item_size(float64));
  factorize("Eigh", kMostSweeps, make_view(matrices.data(), float64, a.shape), out.data,
            work.output(1).data, turns.data());
}

void run(Gpu& gpu, const primitive::SolveTriangular& how, const Launch& work) {
  constexpr std::int64_t kTermsOfLane = 8;
  const View& a = work.input(0);
  const View& x = work.output();
  if (x.size == 0) return;
  copy(gpu, work.input(1), x);
  const std::int64_t n = a.shape[1];
  const std::int64_t columns = x.shape.at(-1);
  const Team team = gpu.occupancy.team_for(x.size / n, n / kTermsOfLane, columns == 1);
  Kernel kernel("linear_algebra", "SolveTriangular", {code_of(x.dtype)});
  kernel.pass(a.data, x.data, a.shape[0], n, columns, a.strides[0], a.strides[1], a.strides[2],
              how.lower, how.unit_diagonal, team);
  gpu.kernels.launch(kernel, team.blocks(x.size / n));
}

}  // namespace catena::cuda
