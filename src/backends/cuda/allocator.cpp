#include "backends/cuda/allocator.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "core/fail.h"
#include "core/rounding.h"

namespace catena::cuda {
namespace {

constexpr std::size_t kGrain = 256;
constexpr std::size_t kLargestSmallBlock = 1 << 20;
constexpr std::size_t kPage = 2 << 20;
constexpr std::size_t kLeastLargeSegment = 32 << 20;

bool caching_is_on() {
  const char* setting = std::getenv("CATENA_CUDA_POOL");
  return setting == nullptr || std::string_view(setting) != "0";
}

}  // namespace

Allocator::Allocator(Device device, CUcontext context, CUstream stream, std::int64_t capacity)
    : device_(device),
      context_(context),
      stream_(stream),
      caches_(caching_is_on()),
      statistics_{.capacity = capacity} {}

Allocator::Vacancy Allocator::vacancy(Blocks::const_iterator block) {
  return {block->second.is_small, block->second.bytes, block->first};
}

Allocator::Blocks::iterator Allocator::add_segment(std::size_t bytes, bool is_small) {
  const ContextScope scope(context_);
  const std::size_t least = caches_ ? round_up(bytes, kPage) : bytes;
  std::size_t size = caches_ && !is_small ? std::max(least, kLeastLargeSegment) : least;
  CUdeviceptr address = 0;
  CUresult result = driver().cuMemAlloc(&address, size);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    release_segments();
    size = least;
    result = driver().cuMemAlloc(&address, size);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    fail<OutOfMemoryError>(
        "allocate", "cannot get {} bytes on {}, which has {}; arrays hold {}, in segments of {}",
        bytes, device_, statistics_.capacity, statistics_.in_use, statistics_.reserved);
  }
  check(result, "allocate memory");
  ++statistics_.driver_allocations;
  statistics_.reserved += size;
  statistics_.peak_reserved = std::max(statistics_.peak_reserved, statistics_.reserved);
  return blocks_.emplace(address, Block{size, address, is_small, true}).first;
}

std::byte* Allocator::allocate(std::size_t bytes) {
  if (caches_) bytes = round_up(bytes, kGrain);
  const bool is_small = bytes <= kLargestSmallBlock;
  const std::scoped_lock lock(mutex_);
  Blocks::iterator found;
  if (const auto fit = vacancies_.lower_bound({is_small, bytes, 0});
      fit != vacancies_.end() && std::get<bool>(*fit) == is_small) {
    found = blocks_.find(std::get<2>(*fit));
    vacancies_.erase(fit);
  } else {
    found = add_segment(bytes, is_small);
  }

  auto& [address, block] = *found;
  if (block.bytes > bytes) {
    const Block rest{block.bytes - bytes, block.segment, is_small, true};
    vacancies_.insert(vacancy(blocks_.emplace_hint(std::next(found), address + bytes, rest)));
    block.bytes = bytes;
  }
  block.is_free = false;
  ++statistics_.allocations;
  statistics_.in_use += bytes;
  statistics_.peak_in_use = std::max(statistics_.peak_in_use, statistics_.in_use);
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void Allocator::deallocate(std::byte* data) noexcept {
  const std::scoped_lock lock(mutex_);
  auto freed = blocks_.find(device_address(data));
  statistics_.in_use -= freed->second.bytes;
  const auto can_join = [&](Blocks::iterator other) {
    return other->second.is_free && other->second.segment == freed->second.segment;
  };
  if (const auto next = std::next(freed); next != blocks_.end() && can_join(next)) {
    vacancies_.erase(vacancy(next));
    freed->second.bytes += next->second.bytes;
    blocks_.erase(next);
  }
  if (freed != blocks_.begin() && can_join(std::prev(freed))) {
    const auto previous = std::prev(freed);
    vacancies_.erase(vacancy(previous));
    previous->second.bytes += freed->second.bytes;
    blocks_.erase(std::exchange(freed, previous));
  }
  freed->second.is_free = true;
  vacancies_.insert(vacancy(freed));
  if (!caches_) release_segments();
}

std::byte* Allocator::lend(std::size_t bytes) {
  if (kept_ == nullptr) return allocate(bytes);
  for (KeptBlock& block : *kept_) {
    if (block.is_lent || block.bytes < bytes) continue;
    block.is_lent = true;
    return block.data;
  }
  kept_->reserve(kept_->size() + 1);
  return kept_->emplace_back(KeptBlock{allocate(bytes), bytes, true}).data;
}

void Allocator::take_back(std::byte* data) noexcept {
  if (kept_ == nullptr) return deallocate(data);
  std::ranges::find(*kept_, data, &KeptBlock::data)->is_lent = false;
}

// An error here is one that the next wait reports too.
void Allocator::release_segments() noexcept {
  const ContextScope scope(context_);
  driver().cuStreamSynchronize(stream_);
  std::erase_if(vacancies_, [&](const Vacancy& each) {
    const auto block = blocks_.find(std::get<2>(each));
    const auto next = std::next(block);
    const CUdeviceptr segment = block->second.segment;
    if (block->first != segment || (next != blocks_.end() && next->second.segment == segment)) {
      return false;
    }
    driver().cuMemFree(segment);
    statistics_.reserved -= block->second.bytes;
    blocks_.erase(block);
    return true;
  });
}

void Allocator::release() {
  const std::scoped_lock lock(mutex_);
  release_segments();
}

MemoryStatistics Allocator::statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

void Allocator::reset_peaks() {
  const std::scoped_lock lock(mutex_);
  statistics_.peak_in_use = statistics_.in_use;
  statistics_.peak_reserved = statistics_.reserved;
}

}  // namespace catena::cuda
