#include "plan/block.h"

#include <algorithm>

#include "core/memory.h"
#include "kernels/accelerator.h"

namespace catena::plan {

Block::Block(Device device, std::int64_t bytes)
    : device_(device),
      bytes_(std::max<std::int64_t>(bytes, 1)),
      data_(device.is_cpu() ? static_cast<std::byte*>(memory::allocate(bytes_))
                            : accelerator_for(device).allocate(bytes_)) {}

Block::~Block() {
  if (device_.is_cpu()) {
    memory::deallocate(data_, bytes_);
  } else {
    accelerator_for(device_).deallocate(data_);
  }
}

void copy_bytes(const std::byte* from, Device source, std::byte* to, Device target,
                std::int64_t bytes) {
  View input = make_view(const_cast<std::byte*>(from), uint8, {bytes});
  View output = make_view(to, uint8, {bytes});
  input.device = source;
  output.device = target;
  const Operand operand(input);
  const View* result = &output;
  const Launch work{primitive::Transfer{}, {&operand, 1}, {&result, 1}};
  backend_for(work.device()).run(work);
}

}  // namespace catena::plan
