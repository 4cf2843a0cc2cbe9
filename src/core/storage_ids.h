#pragma once

#include <atomic>
#include <cstdint>

#include "core/thread_state.h"

// Threads take the identities of storages in runs, so that they share no counter.
namespace catena {

inline constexpr std::uint64_t kStorageIdsInRun = 1 << 20;

/// Starts a run. Every storage made so far, on any thread, has an identity below the result.
inline std::uint64_t start_storage_ids() {
  static constinit std::atomic<std::uint64_t> next_run{kStorageIdsInRun};
  return this_thread.next_storage_id =
             next_run.fetch_add(kStorageIdsInRun, std::memory_order_relaxed) + 1;
}

inline std::uint64_t new_storage_id() {
  if (this_thread.next_storage_id % kStorageIdsInRun == 0) start_storage_ids();
  return this_thread.next_storage_id++;
}

}  // namespace catena
