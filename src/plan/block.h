#pragma once

#include <cstddef>
#include <cstdint>

#include "catena/core/device.h"
#include "core/rounding.h"

namespace catena::plan {

/// Uninitialised memory on a device.
class Block {
 public:
  Block(Device device, std::int64_t bytes);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  std::byte* data() const { return data_; }
  Device device() const { return device_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  Device device_;
  std::int64_t bytes_;
  std::byte* data_;
};

/// What an allocation of this size takes on the device.
inline std::int64_t aligned_bytes(Device device, std::int64_t bytes) {
  return round_up(bytes, device.is_cpu() ? 64 : 256);
}

void copy_bytes(const std::byte* from, Device source, std::byte* to, Device target,
                std::int64_t bytes);

}  // namespace catena::plan
