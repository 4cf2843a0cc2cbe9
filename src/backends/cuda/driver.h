#pragma once

#include <cuda.h>

#include <cstddef>

#include "backends/cuda/library.h"

namespace catena::cuda {

struct Driver {
  Library library{"the NVIDIA driver", "libcuda.so.1"};
  CATENA_IMPORT(cuInit);
  CATENA_IMPORT(cuDriverGetVersion);
  CATENA_IMPORT(cuGetErrorString);
  CATENA_IMPORT(cuDeviceGetCount);
  CATENA_IMPORT(cuDeviceGet);
  CATENA_IMPORT(cuDeviceGetName);
  CATENA_IMPORT(cuDeviceGetAttribute);
  CATENA_IMPORT(cuDeviceTotalMem);
  CATENA_IMPORT(cuDevicePrimaryCtxRetain);
  CATENA_IMPORT(cuCtxGetCurrent);
  CATENA_IMPORT(cuCtxSetCurrent);
  CATENA_IMPORT(cuCtxEnablePeerAccess);
  CATENA_IMPORT(cuStreamCreate);
  CATENA_IMPORT(cuStreamSynchronize);
  CATENA_IMPORT(cuStreamWaitEvent);
  CATENA_IMPORT(cuEventCreate);
  CATENA_IMPORT(cuEventDestroy);
  CATENA_IMPORT(cuEventRecord);
  CATENA_IMPORT(cuEventQuery);
  CATENA_IMPORT(cuEventSynchronize);
  CATENA_IMPORT(cuMemAlloc);
  CATENA_IMPORT(cuMemFree);
  CATENA_IMPORT(cuMemHostAlloc);
  CATENA_IMPORT(cuMemcpyHtoDAsync);
  CATENA_IMPORT(cuMemcpyDtoHAsync);
  CATENA_IMPORT(cuMemcpyDtoDAsync);
  CATENA_IMPORT(cuMemcpyPeerAsync);
  CATENA_IMPORT(cuModuleLoadData);
  CATENA_IMPORT(cuModuleGetFunction);
  CATENA_IMPORT(cuLaunchKernel);
  CATENA_IMPORT(cuStreamBeginCapture);
  CATENA_IMPORT(cuStreamEndCapture);
  CATENA_IMPORT(cuGraphInstantiateWithFlags);
  CATENA_IMPORT(cuGraphLaunch);
  CATENA_IMPORT(cuGraphDestroy);
  CATENA_IMPORT(cuGraphExecDestroy);
};

/// Loaded and initialised on first use. Throws DeviceError.
const Driver& driver();

/// Throws DeviceError or OutOfMemoryError unless the call succeeded.
void check(CUresult result, const char* doing);

inline CUdeviceptr device_address(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }

/// Makes a context the thread's for a scope. One that the program had chosen comes back.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  CUcontext displaced_ = nullptr;
};

/// A point in a stream of the context in which it was made.
class Event {
 public:
  Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(CUstream stream) const;
  bool has_passed() const;
  void wait() const;
  /// Later work on the stream, which may be of any context, waits for it.
  void hold_back(CUstream stream) const;

 private:
  CUevent event_ = nullptr;
};

}  // namespace catena::cuda
