#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "catena/core/dtype.h"
#include "cuda_host/machine.h"

// Two small GPUs, simulated on the host. This library stands in for the driver, NVRTC, cuBLASLt,
// cuDNN and NCCL, so the CUDA module runs unchanged. It aborts on what NVIDIA's documentation
// forbids.
namespace cuda_host {

/// Aborts with the rule unless it holds.
void insist(bool holds, const std::string& rule);

/// Work runs only when the host waits for it, so that a missing wait shows.
void enqueue(CUstream stream, std::function<void()> work);

/// The host cannot read a device address. This is where its bytes are, for the work that is
/// running, whose device they must be on.
std::byte* resolve(const void* device_address, std::size_t bytes);

using KernelEntry = void (*)(const void* arguments);

extern Machine machine;

/// Runs every thread of the grid, with its barriers and shuffles.
void run_grid(KernelEntry entry, const void* arguments, Coordinates grid, unsigned threads);

/// Floats on the device, as a library reads and writes them.
class Elements {
 public:
  Elements(const void* device_address, catena::Dtype dtype, std::int64_t count)
      : data_(resolve(device_address, count * item_size(dtype))), dtype_(dtype) {}

  double operator[](std::int64_t index) const;
  /// `alpha * value + beta * old`. With a beta of 0 the old value is not read.
  void blend(std::int64_t index, double value, double alpha, double beta) const;

 private:
  std::byte* data_;
  catena::Dtype dtype_;
};

inline bool is_aligned(const void* address, std::uintptr_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

/// Whether the environment variable CUDA_HOST_LACKS names this: "device" or "algorithms".
bool lacks(const std::string& what);

}  // namespace cuda_host
