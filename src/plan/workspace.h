#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "plan/block.h"

namespace catena::plan {

/// The memory behind the arenas of plans that never run at the same time.
class Workspace {
 public:
  /// The address changes only when it has to grow.
  std::byte* reserve(Device device, std::int64_t bytes) {
    const auto own = std::ranges::find(blocks_, device, &Block::device);
    if (own != blocks_.end() && (*own)->bytes() >= bytes) return (*own)->data();
    if (own != blocks_.end()) blocks_.erase(own);
    return blocks_.emplace_back(std::make_unique<Block>(device, bytes))->data();
  }

 private:
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace catena::plan
