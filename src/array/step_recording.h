#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "array/internal.h"

// What the layers under static_graph tell it while it records a step, beside their launches.
namespace catena {

class Variable;
namespace detail {
struct Cell;
}

/// Something that a step does on the host, and that each replay must do again.
class HostWork {
 public:
  virtual ~HostWork() = default;
  /// False once its owner is gone. Then nothing else is called.
  virtual bool is_alive() const = 0;
  /// Changes the host's state as the step did. If it throws, nothing has changed.
  virtual void advance() = 0;
  virtual void retreat() noexcept = 0;
  /// Makes the launches whose numbers depend on that state, after `advance`.
  virtual void relaunch() = 0;
};

/// `this_thread.step`. The checks throw RecordingError.
class StepRecording {
 public:
  /// The step makes a view of this array.
  virtual void reach(const Array& /*array*/) {}
  /// Whether the array is neither an argument nor made by the step.
  virtual bool is_captured(const Array& /*array*/) const { return false; }
  virtual void check_host_access(const char* /*function*/, const Array& /*array*/,
                                 bool /*writes*/) {}
  /// A variable or a link is about to give up this array for another.
  virtual void check_rebinding(const char* /*function*/, const Array& /*old*/) {}
  /// The call would not do at a replay what it does now. `way_out` says what to do instead.
  virtual void refuse(const char* /*function*/, const char* /*reason*/, const char* /*way_out*/) {}

  // Call these before reading or replacing what lasts from one call of the step to the next.
  virtual void use_gradient(detail::Cell& /*cell*/, bool /*reads*/) {}
  virtual void use_state(const std::shared_ptr<Variable>& /*state*/, bool /*reads*/) {}

  /// The plan holds while this gives what it gives at the end of the recording. Only the first
  /// fingerprint of a subject counts. `change` says in a warning what another value means.
  virtual void watch(const void* /*subject*/, const char* /*change*/,
                     const std::function<std::size_t()>& /*fingerprint*/) {}
  /// The work has just advanced, and `launches` are those that it can make again.
  virtual void repeat(std::unique_ptr<HostWork> /*work*/, const std::function<void()>& launches) {
    launches();
  }

  /// Sets whether launches run at once, unrecorded, and returns the old setting.
  virtual bool set_immediate(bool /*immediate*/) { return false; }

 protected:
  ~StepRecording() = default;
};

/// For making what is made once and then kept, such as a lazy parameter: it really runs.
class InitializationScope {
 public:
  InitializationScope()
      : step_(this_thread.step), outer_(step_ != nullptr && step_->set_immediate(true)) {}
  InitializationScope(const InitializationScope&) = delete;
  InitializationScope& operator=(const InitializationScope&) = delete;
  ~InitializationScope() {
    if (step_ != nullptr) step_->set_immediate(outer_);
  }

 private:
  StepRecording* step_;
  bool outer_;
  // A function that `forget` runs again will not come this way.
  ConfigScope<Recomputation*> recomputation_{this_thread.recomputation, nullptr};
};

/// Hides work on arrays that the step's launches have nothing to do with.
class UnrecordedScope {
 private:
  ConfigScope<LaunchSink*> sink_{this_thread.sink,
                                 this_thread.step != nullptr ? nullptr : this_thread.sink};
  ConfigScope<StepRecording*> step_{this_thread.step, nullptr};
};

inline void check_host_access(const char* function, const Array& array, bool writes = false) {
  if (this_thread.step != nullptr) this_thread.step->check_host_access(function, array, writes);
}

/// Call it before a variable or a link gives up an array, which plans may have taken for its own.
inline void desert(const char* function, const Array& old) {
  if (!old.defined()) return;
  if (this_thread.step != nullptr) this_thread.step->check_rebinding(function, old);
  ++view_of(old).storage->desertions;
}

}  // namespace catena
