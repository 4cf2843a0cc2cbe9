#include "backends/cuda/gpu.h"

#include <utility>

#include "backends/cuda/blas.h"
#include "backends/cuda/dnn.h"

namespace catena::cuda {
namespace {

CUdevice find_device(Device device) {
  const int count = device_count();
  if (device.index() >= count) {
    fail<DeviceError>("cuda", "the device {} is missing: the driver sees {}", device, count);
  }
  CUdevice handle = 0;
  check(driver().cuDeviceGet(&handle, device.index()), "find the device");
  return handle;
}

int attribute(CUdevice handle, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, handle), "describe the device");
  return value;
}

/// The one that the CUDA runtime uses, so that memory and streams can be shared with other code.
CUcontext primary_context(CUdevice handle) {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, handle), "open the device");
  return context;
}

CUstream new_stream(CUcontext context) {
  const ContextScope scope(context);
  CUstream stream = nullptr;
  // It takes turns with the default stream, on which CuPy and most other code start.
  check(driver().cuStreamCreate(&stream, CU_STREAM_DEFAULT), "make a stream");
  return stream;
}

Fault* new_fault(CUcontext context) {
  const ContextScope scope(context);
  void* memory = nullptr;
  check(driver().cuMemHostAlloc(&memory, sizeof(Fault), CU_MEMHOSTALLOC_DEVICEMAP), "pin a buffer");
  return new (memory) Fault{};
}

std::int64_t capacity_of(CUdevice handle) {
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, handle), "describe the device");
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

int device_count() {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the devices");
  return count;
}

Gpu::Gpu(int index)
    : device(Device::Kind::cuda, index),
      handle(find_device(device)),
      context(primary_context(handle)),
      stream(new_stream(context)),
      target(stream),
      occupancy{std::int64_t{attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)} *
                attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)},
      fault(new_fault(context)),
      allocator(device, context, stream, capacity_of(handle)),
      kernels(target, 10 * attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      uploader(stream) {}

Blas& Gpu::blas() {
  if (blas_ == nullptr) blas_ = std::make_shared<Blas>(allocator, target);
  return *blas_;
}

Dnn& Gpu::dnn() {
  if (dnn_ == nullptr) dnn_ = std::make_shared<Dnn>();
  dnn_->launch_on(target);
  return *dnn_;
}

void Gpu::hand_over(CUstream other) const {
  const ContextScope scope(context);
  const Event done;
  done.record(stream);
  done.hold_back(other);
}

void Gpu::synchronize() const {
  check(driver().cuStreamSynchronize(stream), "finish the work on the device");
  if (fault->is_set == 0) return;
  const Fault found = std::exchange(*fault, {});
  if (found.flaw != nullptr) {
    fail<ValueError>(found.function, "matrix {} of {} is {}, on {}", found.index, found.length,
                     found.flaw, device);
  }
  fail<IndexError>(found.function, "{} {} is out of range for axis {} of length {}, on {}",
                   found.wraps != 0 ? "index" : "label", found.index, found.axis, found.length,
                   device);
}

}  // namespace catena::cuda
