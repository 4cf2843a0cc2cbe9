#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "backends/cuda/allocator.h"
#include "backends/cuda/kernel.h"
#include "backends/cuda/uploader.h"
#include "kernels/accelerator.h"

namespace catena::cuda {

class Blas;
class Dnn;

/// As in device/fault.cuh.
struct Fault {
  std::uint64_t is_set;
  const char* function;
  std::int64_t wraps, index, axis, length;
  const char* flaw;
};

/// What the primitives need of one device. They hold its lock, and its context is current.
struct Gpu {
  explicit Gpu(int index);

  /// These two load their library on first use.
  Blas& blas();
  Dnn& dnn();

  /// Waits for the stream, and throws what went wrong on it.
  void synchronize() const;
  /// Makes later work on another stream wait for the launches so far. It needs no lock.
  void hand_over(CUstream other) const;

  Device device;
  CUdevice handle;
  CUcontext context;
  CUstream stream;
  /// Where launches go: `stream`, or while a graph is captured one that nothing else can reach.
  CUstream target;
  CUstream capturing = nullptr;
  Occupancy occupancy;
  /// In pinned memory, which both sides address alike.
  Fault* fault;
  Allocator allocator;
  KernelTable kernels;
  Uploader uploader;
  /// The devices from which it has copied.
  std::bitset<UINT8_MAX> peers;
  std::recursive_mutex mutex;

 private:
  std::shared_ptr<Blas> blas_;
  std::shared_ptr<Dnn> dnn_;
};

int device_count();

/// Of a device that has been used.
Gpu& gpu_of(Device device);

}  // namespace catena::cuda
