// Under mpirun: the median time of a data-parallel step of resnet18, on one thread for each rank.
// One rank alone trains without any exchange. peers/torch_ranks.py does the same with PyTorch.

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
  const bench::Case work = bench::resnet18({.is_data_parallel = comm.size() > 1}).front();
  double check = 0;
  for (int i = 0; i < 3; ++i) check = bench::check_value(work.step());

  std::array<double, 9> seconds{};
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    work.step();
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  if (comm.rank() == 0) {
    std::printf("{\"seconds\": %g, \"check\": %g}\n", seconds[seconds.size() / 2], check);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "rank_speed: %s\n", error.what());
  return 1;
}
