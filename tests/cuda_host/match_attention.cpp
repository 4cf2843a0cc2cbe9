// Asks the real cuDNN whether it has fused kernels for our graphs of attention. It answers for a
// GPU that is only described to it, with the toolkit's stub for a driver.

#include <fmt/core.h>

#include "backends/cuda/attention_graph.h"

namespace catena::cuda {
namespace {

std::string described_gpu(int version, int multiprocessors, int shared_bytes) {
  return fmt::format(
      R"({{"deviceVer": {}, "multiProcessorCount": {}, "maxSharedMemoryPerBlockOptin": {},
      "warpSize": 32, "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
      "maxRegistersPerSM": 65536, "regsPerBlock": 65536, "maxCtasPerSM": 32,
      "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "totalGlobalMem": 85000000000,
      "smClockRateKHz": 1400000, "memClockRateKHz": 1600000, "l2CacheSize": 41943040,
      "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
      "supportCoopLaunch": 1, "pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0,
      "driverVer": 13000, "deviceName": "described"}})",
      version, multiprocessors, shared_bytes);
}

bool has_kernel(const primitive::Attention& how, bool has_bias, const std::string& gpu) {
  const Shape shape{8, 12, 1024, 64};
  const View x = make_view(nullptr, bfloat16, shape, {2359296, 64, 2304, 1});
  const View y = make_view(nullptr, bfloat16, shape, {786432, 64, 768, 1});
  const View totals = make_view(nullptr, float32, {8, 12, 1024, 1});
  std::vector<View> operands{x, x, x};
  if (how.is_gradient) operands.insert(operands.end(), {y, y, totals});
  if (has_bias) operands.push_back(make_view(nullptr, bfloat16, {8, 1, 1024, 1024}));
  if (how.is_gradient) operands.insert(operands.end(), {y, y});
  operands.insert(operands.end(), {y, totals});
  if (how.is_gradient) operands.push_back(make_view(nullptr, float32, shape));
  GraphPart properties(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  properties.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, gpu.size(),
                 gpu.data());
  GraphPart heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, properties.finish());
  return !attention_graph(how, operands).engines(nullptr, heuristic).empty();
}

}  // namespace
}  // namespace catena::cuda

int main() {
  using catena::cuda::described_gpu, catena::cuda::has_kernel;
  int missing = 0;
  for (const std::string& gpu :
       {described_gpu(800, 108, 166912), described_gpu(900, 132, 232448)}) {
    for (int kind = 0; kind < 8; ++kind) {
      const catena::primitive::Attention how{(kind & 1) != 0, (kind & 2) != 0, 0, 0.125};
      if (has_kernel(how, kind >= 4, gpu)) continue;
      fmt::print("none for gradient {}, causal {}, bias {} on {}\n", how.is_gradient, how.causal,
                 kind >= 4, gpu);
      ++missing;
    }
  }
  return missing;
}
