#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>

#include "kernels/launch.h"

// What a profiler knows of launches.
namespace catena {

struct Origin {
  /// It lives as long as the process. Null outside every function.
  const char* function = nullptr;
  bool is_backward = false;
};

/// The user-facing function on whose behalf this thread is launching. See core/function_scope.h.
inline Origin current_origin() { return {this_thread.function, this_thread.function_is_backward}; }

/// "map", "gemm", ...
const char* name_of(const Primitive& primitive);

/// Read plus written. A broadcast operand counts once, an output that is added to twice, and of an
/// indexed array only the items count.
std::int64_t bytes_moved(const Launch& work);

/// The launches of one thread: totals of all, and the first so many one by one.
class Profile {
 public:
  struct Event {
    Origin origin;
    const char* primitive;
    Device device;
    std::int64_t start;
    std::int64_t end;
    std::int64_t bytes;
  };

  struct Total {
    std::int64_t calls = 0;
    std::int64_t nanoseconds = 0;
    std::int64_t bytes = 0;
  };

  /// Names are compared by address, which is fast, so one text may have several totals.
  struct ByAddress {
    bool operator()(Origin a, Origin b) const {
      return a.function != b.function ? std::less()(a.function, b.function)
                                      : !a.is_backward && b.is_backward;
    }
  };
  using Totals = std::map<Origin, Total, ByAddress>;

  explicit Profile(std::size_t max_events) : max_events_(max_events) {}

  /// In nanoseconds, on a steady clock.
  static std::int64_t now();

  /// Counts one launch, under the name of its primitive if the origin has none. That name too must
  /// live as long as the process.
  void note(Origin origin, const char* primitive, Device device, std::int64_t start,
            std::int64_t end, std::int64_t bytes);

  /// From now on `note` does nothing. Only these two may be called from another thread.
  void close() { is_closed_.store(true, std::memory_order_relaxed); }
  bool is_closed() const { return is_closed_.load(std::memory_order_relaxed); }

  void free_events() { events_.clear(); }

  std::int64_t start() const { return start_; }
  const Totals& totals() const { return totals_; }
  const std::deque<Event>& events() const { return events_; }
  /// How many launches came after the limit on events.
  std::int64_t dropped_events() const { return dropped_events_; }

 private:
  std::size_t max_events_;
  std::int64_t start_ = now();
  Totals totals_;
  std::deque<Event> events_;
  std::int64_t dropped_events_ = 0;
  std::atomic<bool> is_closed_{false};
};

}  // namespace catena
