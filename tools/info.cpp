#include <fmt/core.h>

#include "catena/core/runtime.h"
#include "commands.h"

namespace catena::command {

void print_info() {
  std::string devices = "cpu";
  for (int index = 0; index < cuda_device_count(); ++index) {
    const Device gpu(Device::Kind::cuda, index);
    devices += fmt::format(", {} ({})", to_string(gpu), device_name(gpu));
  }
  fmt::print("version: {}\ninstruction set: {}\nthreads: {}\ndevices: {}\n", version(),
             instruction_set(), num_threads(), devices);
}

}  // namespace catena::command
