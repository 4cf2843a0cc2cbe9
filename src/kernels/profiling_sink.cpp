#include "kernels/profiling_sink.h"

#include "kernels/accelerator.h"

namespace catena {
namespace {

/// A list that keeps them reachable, so that a leak checker has nothing to report.
constinit std::atomic<ProfilingSink*> stranded{nullptr};

/// An error that the GPU has met is left for where it would show without a profiler.
std::int64_t time_when_idle(Device device) {
  if (!device.is_cpu()) accelerator_for(device).wait();
  return Profile::now();
}

}  // namespace

ProfilingSink::ProfilingSink(std::size_t max_events) : profile_(max_events) {
  this_thread.sink = this;
  this_thread.profile = &profile_;
}

void ProfilingSink::Retire::operator()(ProfilingSink* sink) const noexcept {
  sink->stop();
  if (!sink->is_stranded_) {
    delete sink;
    return;
  }
  if (sink->is_on_its_thread()) sink->profile_.free_events();
  sink->next_stranded_ = stranded.exchange(sink);
}

void ProfilingSink::run(const Launch& work) {
  const Device device = work.device();
  LaunchSink& next = next_ != nullptr ? *next_ : backend_for(device);
  if (profile_.is_closed()) {
    leave_thread();
    return next.run(work);
  }
  const std::int64_t start = time_when_idle(device);
  next.run(work);
  const std::int64_t end = time_when_idle(device);
  profile_.note(current_origin(), name_of(work.primitive), device, start, end, bytes_moved(work));
}

void ProfilingSink::stop() noexcept {
  if (profile_.is_closed()) return;
  profile_.close();
  is_stranded_ = this_thread.sink != this;
  leave_thread();
}

void ProfilingSink::leave_thread() noexcept {
  if (this_thread.sink == this) this_thread.sink = next_;
  if (this_thread.profile == &profile_) this_thread.profile = nullptr;
}

}  // namespace catena
