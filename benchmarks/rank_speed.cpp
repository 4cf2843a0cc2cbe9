// Under mpirun: the median time of a data-parallel step of resnet18, on one thread for each rank.
// It takes turns with a step in which the ranks only wait for each other, which shows what the
// machine allows. One rank alone exchanges nothing. peers/torch_ranks.py times PyTorch likewise.

#include <catena/core/runtime.h>
#include <catena/distributed/communicator.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "benchmarks/workload.h"

int main() try {
  namespace ct = catena;
  ct::set_num_threads(1);
  const ct::distributed::Communicator comm;
  const std::array cases{bench::resnet18({.is_data_parallel = comm.size() > 1}).front(),
                         bench::resnet18({}).front()};
  double check = 0;
  for (int i = 0; i < 3; ++i) {
    check = bench::check_value(cases[0].step());
    cases[1].step();
  }

  constexpr int kSteps = 9;
  std::array<std::array<double, kSteps>, 2> seconds{};
  for (int i = 0; i < 2 * kSteps; ++i) {
    const auto start = std::chrono::steady_clock::now();
    cases[i % 2].step();
    comm.barrier();
    seconds[i % 2][i / 2] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  for (auto& each : seconds) std::ranges::sort(each);
  if (comm.rank() == 0) {
    std::printf("{\"seconds\": %g, \"without_exchange\": %g, \"check\": %g}\n",
                seconds[0][kSteps / 2], seconds[1][kSteps / 2], check);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "rank_speed: %s\n", error.what());
  return 1;
}
