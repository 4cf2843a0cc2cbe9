#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "backends/cuda/driver.h"
#include "catena/core/runtime.h"

namespace catena::cuda {

/// Working memory that a graph of launches keeps, since it will use it again.
struct KeptBlock {
  std::byte* data;
  std::size_t bytes;
  bool is_lent;
};

/// Cuts blocks best-fit from segments that it keeps. All work is on one stream, so a freed block
/// can be handed out again at once: its next use comes after its last.
class Allocator {
 public:
  Allocator(Device device, CUcontext context, CUstream stream, std::int64_t capacity);

  /// Aligned to 256 bytes. Throws OutOfMemoryError.
  std::byte* allocate(std::size_t bytes);
  void deallocate(std::byte* data) noexcept;
  // The same for working memory, under the device's lock.
  std::byte* lend(std::size_t bytes);
  void take_back(std::byte* data) noexcept;
  /// Until it is called with null, what is lent goes into this list and is not freed.
  void keep_lent_in(std::vector<KeptBlock>* kept) { kept_ = kept; }
  /// Returns the segments that are wholly free.
  void release();

  MemoryStatistics statistics() const;
  void reset_peaks();

 private:
  struct Block {
    std::size_t bytes;
    CUdeviceptr segment;
    /// Small blocks have segments of their own, so that they never pin a large one.
    bool is_small;
    bool is_free;
  };
  using Blocks = std::map<CUdeviceptr, Block>;
  using Vacancy = std::tuple<bool, std::size_t, CUdeviceptr>;

  static Vacancy vacancy(Blocks::const_iterator block);
  Blocks::iterator add_segment(std::size_t bytes, bool is_small);
  void release_segments() noexcept;

  Device device_;
  CUcontext context_;
  CUstream stream_;
  /// Off, each block is a segment of just its size, whose ends compute-sanitizer can see.
  bool caches_;
  mutable std::mutex mutex_;
  Blocks blocks_;
  std::set<Vacancy> vacancies_;
  MemoryStatistics statistics_;
  std::vector<KeptBlock>* kept_ = nullptr;
};

/// Working memory for the launches that are made during its life.
class Scratch {
 public:
  Scratch(Allocator& allocator, std::int64_t bytes)
      : allocator_(allocator), data_(bytes != 0 ? allocator.lend(bytes) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) allocator_.take_back(data_);
  }

  /// Null if it has no bytes.
  std::byte* data() const { return data_; }

 private:
  Allocator& allocator_;
  std::byte* data_;
};

}  // namespace catena::cuda
