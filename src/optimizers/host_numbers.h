#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "array/step_recording.h"
#include "catena/array/creation.h"

// For code whose numbers come from a count on the host, under static_graph.
namespace catena {

/// HostWork made of functions, which may use what `owner` keeps alive.
struct HostFunctions {
  std::weak_ptr<const void> owner;
  std::function<void()> launches;
  std::function<void()> advance = [] {};
  std::function<void()> retreat = [] {};
};

/// Advances, and makes the launches with `first`. Each replay then follows with new numbers.
inline void repeat_on_host(HostFunctions functions, const std::function<void()>& first) {
  struct Work final : HostWork {
    explicit Work(HostFunctions given) : of(std::move(given)) {}
    bool is_alive() const override { return !of.owner.expired(); }
    void advance() override { of.advance(); }
    void retreat() noexcept override { of.retreat(); }
    void relaunch() override { of.launches(); }

    HostFunctions of;
  };
  functions.advance();
  if (this_thread.step == nullptr) return first();
  this_thread.step->repeat(std::make_unique<Work>(std::move(functions)), first);
}

/// An array with this one's layout but no memory, for launches that run only for their numbers.
inline Array layout_stand_in(const Array& array) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it overlaps no real memory, and is never read
  void* const nowhere = reinterpret_cast<void*>(std::uintptr_t{1} << 61);
  const UnrecordedScope unrecorded;
  return from_memory(nowhere, array.shape(), array.dtype(),
                     {.strides = array.strides(), .device = array.device()});
}

/// The gradient that a rule may be given: zeros for none, and a copy of one that overlaps the
/// value.
inline Array gradient_for_rule(const Array& value, Array grad) {
  if (!grad.defined()) return zeros_like(value);
  // A replay runs the rule on stand-ins, which cannot pass for an array that lasts.
  const bool is_captured = this_thread.step != nullptr && this_thread.step->is_captured(grad);
  return is_captured || grad.shares_storage(value) ? grad.copy() : std::move(grad);
}

/// Throws RecordingError while a step is being recorded.
inline void refuse_in_step(const char* function, const char* reason,
                           const char* way_out = "call it between the steps") {
  if (this_thread.step != nullptr) this_thread.step->refuse(function, reason, way_out);
}

}  // namespace catena
