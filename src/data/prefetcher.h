#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "catena/array/array.h"

namespace catena::data {

/// Runs jobs on threads of its own, and hands their results to its owner in the order of the jobs.
class Prefetcher {
 public:
  /// Once the flag is set nobody wants the result, and the job should return soon.
  using Job = std::function<Arrays(const std::atomic<bool>& is_abandoned)>;

  explicit Prefetcher(int threads);
  ~Prefetcher() { stop(); }

  /// How many results have not been taken.
  std::size_t pending() const { return tasks_.size(); }
  void add(Job job);
  /// Waits for the oldest job, and returns or throws what it did.
  Arrays take();

 private:
  struct Task {
    Job job;
    Arrays result = {};
    std::exception_ptr failure = {};
    bool is_done = false;
  };

  void work();
  void stop();

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_result_;
  /// Only the owner adds and removes. The first `started_` are running or done.
  std::deque<Task> tasks_;
  std::size_t started_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace catena::data
