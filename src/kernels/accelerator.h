#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "catena/core/runtime.h"
#include "kernels/launch.h"

namespace catena {

/// Launches that a device repeats as one, on the same addresses.
class LaunchGraph {
 public:
  virtual ~LaunchGraph() = default;
  virtual void run() const = 0;
};

/// One device of each of several processes. Operations take contiguous arrays, and run on a stream
/// of their own, after the launches so far.
class DeviceGroup {
 public:
  virtual ~DeviceGroup() = default;
  /// In place. The fold is a sum, a maximum or a minimum, of any dtype but bool and int16.
  virtual void allreduce(const View& array, primitive::Fold fold) = 0;
  virtual void broadcast(const View& array, int root) = 0;
  virtual void send(const View& array, int destination) = 0;
  virtual void receive(const View& array, int source) = 0;
  /// Makes the launches from now on wait for the operations so far.
  virtual void rejoin() = 0;
};

/// The back end of one device that has memory of its own. It runs launches in order, behind the
/// host, so memory can be freed as soon as the last launch that uses it has been made.
class Accelerator : public Backend {
 public:
  /// `bytes` is not 0. Throws OutOfMemoryError.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void deallocate(std::byte* block) noexcept = 0;
  virtual void release_memory() = 0;
  virtual MemoryStatistics statistics() const = 0;
  virtual void reset_peaks() = 0;

  virtual void synchronize() = 0;
  /// The same, but any error is left for the next `synchronize`.
  virtual void wait() noexcept = 0;
  virtual void* stream() const = 0;
  /// Makes what is put on another stream from now on wait for the launches so far.
  virtual void hand_over(void* other_stream) = 0;
  virtual std::string name() const = 0;
  /// Takes the launches that the function makes, without running them. They involve no other
  /// device, and have run once before, so that the libraries have done their setting up.
  virtual std::unique_ptr<LaunchGraph> capture(const std::function<void()>& launches) = 0;
  /// One process makes the key of a group, and all join with it at the same time.
  virtual std::string new_group_key() = 0;
  virtual std::unique_ptr<DeviceGroup> join_group(const std::string& key, int rank, int size) = 0;

 protected:
  ~Accelerator() = default;
};

/// What a back end's module exports, as `catena_module`. Both functions throw DeviceError.
struct AcceleratorModule {
  /// That of the library that it was built with.
  const char* version;
  int (*device_count)();
  /// Called once for each device. The result lives as long as the process.
  Accelerator& (*open)(int index);
};

/// Defined by the back ends' registry. The device is not the CPU. Throws DeviceError.
Accelerator& accelerator_for(Device device);

}  // namespace catena
