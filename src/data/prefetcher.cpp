#include "data/prefetcher.h"

#include <pthread.h>

#include <csignal>

namespace catena::data {
namespace {

/// Threads that start in this scope never take the signals that ask a run to stop.
class StopSignalsBlocked {
 public:
  StopSignalsBlocked() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, &earlier_);
  }
  StopSignalsBlocked(const StopSignalsBlocked&) = delete;
  StopSignalsBlocked& operator=(const StopSignalsBlocked&) = delete;
  ~StopSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_{};
};

}  // namespace

Prefetcher::Prefetcher(int threads) {
  const StopSignalsBlocked blocked;
  try {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
  } catch (...) {
    stop();
    throw;
  }
}

void Prefetcher::add(Job job) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back({std::move(job)});
  }
  has_work_.notify_one();
}

Arrays Prefetcher::take() {
  std::unique_lock lock(mutex_);
  has_result_.wait(lock, [this] { return tasks_.front().is_done; });
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  --started_;
  lock.unlock();
  if (task.failure) std::rethrow_exception(task.failure);
  return std::move(task.result);
}

void Prefetcher::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_work_.wait(lock, [this] { return is_stopping_ || started_ < tasks_.size(); });
    if (is_stopping_) return;
    Task& task = tasks_[started_++];
    lock.unlock();
    try {
      task.result = task.job(is_stopping_);
    } catch (...) {
      task.failure = std::current_exception();
    }
    lock.lock();
    task.is_done = true;
    has_result_.notify_one();
  }
}

void Prefetcher::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace catena::data
