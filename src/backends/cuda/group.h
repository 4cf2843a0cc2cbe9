#pragma once

#include "backends/cuda/gpu.h"

// DeviceGroup on NCCL. Both throw DeviceError if that is missing.
namespace catena::cuda {

std::string new_group_key();
std::unique_ptr<DeviceGroup> join_group(const Gpu& gpu, const std::string& key, int rank, int size);

}  // namespace catena::cuda
