#pragma once

#include <functional>
#include <memory>

#include "backends/cuda/gpu.h"
#include "kernels/accelerator.h"

namespace catena::cuda {

/// As Accelerator::capture, under the device's lock.
std::unique_ptr<LaunchGraph> capture_graph(Gpu& gpu, const std::function<void()>& launches);

}  // namespace catena::cuda
