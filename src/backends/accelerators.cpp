// Loads the CUDA module on first use, and keeps the GPUs that are open.

#include <array>
#include <atomic>
#include <mutex>

#include "core/memory.h"
#include "core/module.h"
#include "kernels/accelerator.h"

namespace catena {
namespace {

constinit std::array<std::atomic<Accelerator*>, UINT8_MAX> opened{};

#if defined(CATENA_STATIC)

/// The module links the shared library, so it would bring in a second Catena.
const AcceleratorModule& load_cuda_module() {
  fail<DeviceError>(
      "cuda", "a static Catena cannot load the CUDA module; build Catena as a shared library");
}

#else

const AcceleratorModule& load_cuda_module() {
  const auto [exported, path, failure] = load_module("libcatena_cuda.so");
  const auto* module = static_cast<const AcceleratorModule*>(exported);
  if (module == nullptr) {
    fail<DeviceError>("cuda",
                      "the CUDA module is missing ({}); it is built where CMake finds the CUDA "
                      "toolkit and cuDNN",
                      failure);
  }
  if (module->version != version()) {
    fail<DeviceError>("cuda", "the CUDA module {} is of version {}, but the library of {}", path,
                      module->version, version());
  }
  return *module;
}

#endif

const AcceleratorModule& cuda_module() {
  static const AcceleratorModule& module = load_cuda_module();
  return module;
}

[[gnu::cold]] Accelerator& open(Device device) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::atomic<Accelerator*>& known = opened[device.index()];
  if (known == nullptr) known = &cuda_module().open(device.index());
  return *known;
}

Accelerator& checked_gpu(const char* function, Device device) {
  if (device.is_cpu()) fail<DeviceError>(function, "needs a GPU, but got {}", device);
  return accelerator_for(device);
}

}  // namespace

Accelerator& accelerator_for(Device device) {
  Accelerator* known = opened[device.index()].load(std::memory_order_acquire);
  return known != nullptr ? *known : open(device);
}

int cuda_device_count() {
  try {
    return cuda_module().device_count();
  } catch (const DeviceError&) {
    return 0;
  }
}

std::string device_name(Device device) {
  return device.is_cpu() ? to_string(device) : accelerator_for(device).name();
}

void synchronize(Device device) {
  if (!device.is_cpu()) accelerator_for(device).synchronize();
}

void* cuda_stream(Device device) { return checked_gpu("cuda_stream", device).stream(); }

MemoryStatistics memory_statistics(Device device) {
  return checked_gpu("memory_statistics", device).statistics();
}

void reset_peak_memory(Device device) { checked_gpu("reset_peak_memory", device).reset_peaks(); }

void release_memory() {
  memory::release_unused();
  for (Accelerator* each : opened) {
    if (each != nullptr) each->release_memory();
  }
}

}  // namespace catena
