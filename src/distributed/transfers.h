#pragma once

#include "array/step_recording.h"
#include "distributed/world.h"

// Arrays between ranks, through NCCL or through the host.
namespace catena::distributed {

/// An array, and whether its sender waits for a gradient.
struct Parcel {
  Array array;
  bool wants_gradient = false;
};

// Their shapes are known only when they arrive, so these refuse to run inside static_graph.
void send_parcel(const Parcel& parcel, int destination, int tag);
Parcel receive_parcel(int source, int tag);
Parcel broadcast_parcel(const Parcel& parcel, int root);

/// Throws ValueError unless it is another rank, and the tag in range. Returns the tag of the
/// values.
int checked_tag(const char* function, int other, int tag);

/// The ranks' call, as their errors show it.
std::string describe_call(const char* function, const Array& array, const DeviceGroup* group);

/// Launches a primitive::Exchange. The function finds its operands from position 1 on.
void launch_exchange(void (*run)(const Launch&, std::int64_t), std::int64_t detail,
                     const Arrays& inputs, const Arrays& outputs);

/// For such a function: the array routines that it calls really run, and nothing sees them.
class ExchangeScope {
 public:
  /// An operand as an array.
  static Array borrow(const View& operand);

 private:
  ConfigScope<LaunchSink*> sink_{this_thread.sink, nullptr};
  ConfigScope<StepRecording*> step_{this_thread.step, nullptr};
  ConfigScope<FunctionWatcher*> watcher_{this_thread.watcher, nullptr};
};

}  // namespace catena::distributed
