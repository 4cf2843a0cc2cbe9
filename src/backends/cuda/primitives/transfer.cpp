#include "backends/cuda/primitives.h"

namespace catena::cuda {
namespace {

/// Each stream waits for the other, since the source's memory may be reused as soon as this
/// returns.
void copy_between(const Gpu& source, const std::byte* from, Gpu& target, std::byte* to,
                  std::size_t bytes) {
  if (!target.peers[source.device.index()]) {
    // Where this fails, the driver copies by way of the host.
    driver().cuCtxEnablePeerAccess(source.context, 0);
    target.peers.set(source.device.index());
  }
  source.hand_over(target.stream);
  check(driver().cuMemcpyPeerAsync(device_address(to), target.context, device_address(from),
                                   source.context, bytes, target.stream),
        "copy between devices");
  target.hand_over(source.stream);
}

}  // namespace

void run(Gpu& gpu, const primitive::Transfer& /*how*/, const Launch& work) {
  const View& from = work.input(0);
  const View& to = work.output();
  const std::size_t bytes = to.size * item_size(to.dtype);
  if (bytes == 0) return;
  if (from.device.is_cpu()) return gpu.uploader.upload(from.data, to.data, bytes);
  if (from.device == to.device) {
    return check(driver().cuMemcpyDtoDAsync(device_address(to.data), device_address(from.data),
                                            bytes, gpu.target),
                 "copy on the device");
  }
  if (!to.device.is_cpu()) return copy_between(gpu_of(from.device), from.data, gpu, to.data, bytes);
  check(driver().cuMemcpyDtoHAsync(to.data, device_address(from.data), bytes, gpu.stream),
        "copy to the host");
  gpu.synchronize();
}

}  // namespace catena::cuda
