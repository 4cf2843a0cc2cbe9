#pragma once

#include <cstddef>

#include "kernels/profile.h"

namespace catena {

/// Times the launches of the thread that made it, and passes them on to the sink that was there
/// before or to the back end. On a GPU it waits before and after each, so that the times are those
/// of the work and not of putting it in a queue.
class ProfilingSink final : public LaunchSink {
 public:
  /// Becomes the thread's sink, and makes its profile the thread's.
  explicit ProfilingSink(std::size_t max_events);

  /// Stops the sink and destroys it. One that could not take itself off its thread may still be
  /// called, so it is kept, and only passes launches on.
  struct Retire {
    void operator()(ProfilingSink* sink) const noexcept;
  };

  void run(const Launch& work) override;
  void stop() noexcept;

  bool is_on_its_thread() const { return thread_ == &this_thread; }
  const Profile& profile() const { return profile_; }

 private:
  void leave_thread() noexcept;

  Profile profile_;
  const ThreadState* thread_ = &this_thread;
  LaunchSink* next_ = this_thread.sink;
  /// Whether it was stopped from another thread, or under a later sink that points to it.
  bool is_stranded_ = false;
  ProfilingSink* next_stranded_ = nullptr;
};

}  // namespace catena
