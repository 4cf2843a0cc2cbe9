#include "kernels/launch.h"

namespace catena {

constinit std::atomic<bool> uses_accelerators{false};

void require_one_device(const Launch& work) {
  if (std::holds_alternative<primitive::Transfer>(work.primitive) ||
      std::holds_alternative<primitive::Random>(work.primitive) ||
      std::holds_alternative<primitive::Exchange>(work.primitive)) {
    return;
  }
  const char* function = this_thread.composite != nullptr ? this_thread.composite : "launch";
  const Device device = work.output().device;
  for (const Operand& input : work.inputs) {
    if (input.view != nullptr) require_same_device(function, device, input.view->device);
  }
  for (const View* output : work.outputs) require_same_device(function, device, output->device);
}

}  // namespace catena
