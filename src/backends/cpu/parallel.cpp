#include "backends/cpu/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "backends/cpu/one_thread.h"
#include "catena/core/runtime.h"
#include "core/denormals.h"
#include "core/fail.h"

#if defined(_OPENMP)
#include <omp.h>
#include <pthread.h>
#endif

namespace catena {
namespace {

constexpr int kMostThreads = 1024;

std::atomic<int> chosen_threads{0};

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > kMostThreads) {
    fail<ValueError>("set_num_threads", "the count must be from 1 to {}, not {}", kMostThreads,
                     count);
  }
  chosen_threads = count;
}

#if defined(_OPENMP)

int num_threads() {
  static const int default_threads = omp_get_max_threads();
  if (cpu::keeps_to_one_thread) return 1;
  const int chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen != 0 ? chosen : default_threads;
}

int cpu::threads_for_large(std::int64_t work, std::int64_t pieces) {
  if (omp_in_parallel() != 0) return 1;
  return static_cast<int>(
      std::clamp<std::int64_t>(std::min(work / kWorkPerThread, pieces), 1, num_threads()));
}

void cpu::prepare_openmp() {
  // libgomp's pool would outlive its threads in the child, and hang it.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
  omp_set_num_threads(num_threads());
}

void cpu::run_parts(int parts, void (*run)(const void* context, int part), const void* context) {
  prepare_openmp();
  const bool flush = this_thread.flushes_denormals;
  std::exception_ptr failure;
  // The team always has one size, since libgomp ends and starts threads when it changes.
#pragma omp parallel for schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    try {
      // A new thread inherits its creator's hardware mode, but not the record of it.
      this_thread.flushes_denormals = !flush;
      const DenormalScope mode(flush);
      run(context, part);
    } catch (...) {
#pragma omp critical(catena_failure)
      failure = std::current_exception();
    }
  }
  this_thread.flushes_denormals = flush;
  if (failure) std::rethrow_exception(failure);
}

#else

int num_threads() { return cpu::keeps_to_one_thread ? 1 : std::max(chosen_threads.load(), 1); }

int cpu::threads_for_large(std::int64_t /*work*/, std::int64_t /*pieces*/) { return 1; }

void cpu::prepare_openmp() {}

void cpu::run_parts(int parts, void (*run)(const void* context, int part), const void* context) {
  for (int part = 0; part < parts; ++part) run(context, part);
}

#endif

}  // namespace catena
