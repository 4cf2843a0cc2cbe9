#include "catena/links/parameter.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "array/step_recording.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {

struct Parameter::State {
  State(Initializer first_value, Dtype first_dtype)
      : initializer(std::move(first_value)), dtype(first_dtype) {
    require_floating("Parameter", dtype);
  }

  bool allows(const Shape& shape) const {
    return !pattern || std::ranges::equal(*pattern, shape, [](auto wanted, auto length) {
      return wanted == -1 || wanted == length;
    });
  }

  Initializer initializer;
  Dtype dtype;
  Device device = config().device;
  std::optional<Shape> pattern;
  std::function<void()> after_initialize;
  std::atomic<bool> update_enabled = true;
  /// Set once some thread has seen the value under the lock. From then on no lock is needed.
  std::atomic<bool> published = false;
  std::mutex mutex;
};

Parameter::Parameter(const Array& value) : Parameter(0, value.dtype()) { set_array(value); }

Parameter::Parameter(Initializer initializer, Dtype dtype)
    : Variable(unset_leaf()), state_(std::make_shared<State>(std::move(initializer), dtype)) {}

Parameter::Parameter(Initializer initializer, const Shape& shape, Dtype dtype)
    : Parameter(std::move(initializer), dtype) {
  if (std::ranges::any_of(shape, [](auto length) { return length < -1; })) {
    fail<ShapeError>("Parameter", "the shape {} has a negative length other than -1", shape);
  }
  state_->pattern = shape;
  if (std::ranges::count(shape, -1) == 0) initialize(shape);
}

Parameter& Parameter::operator=(const Parameter& other) {
  if (this == &other || is(other)) return *this;
  // Only plans need to know. Within a step a handle may be given another parameter freely.
  if (this_thread.step == nullptr) desert("Parameter", array());
  Variable::operator=(other);
  state_ = other.state_;
  return *this;
}

bool Parameter::is_initialized() const {
  if (state_->published.load(std::memory_order_acquire)) return defined();
  const std::scoped_lock lock(state_->mutex);
  if (defined()) state_->published.store(true, std::memory_order_release);
  return defined();
}

void Parameter::initialize(const Shape& shape) {
  if (is_initialized()) return;
  {
    const std::scoped_lock lock(state_->mutex);
    if (defined()) return;
    if (state_->pattern && !state_->allows(shape)) {
      fail<ShapeError>("initialize", "the shape {} does not fit {}", shape, *state_->pattern);
    }
    const auto there = using_device(state_->device);
    const InitializationScope once;
    set_array(state_->initializer(shape, state_->dtype));
  }
  if (state_->after_initialize) std::exchange(state_->after_initialize, {})();
}

bool Parameter::fits(const Shape& shape) const {
  return is_initialized() ? this->shape() == shape : state_->allows(shape);
}

Dtype Parameter::dtype() const { return is_initialized() ? Variable::dtype() : state_->dtype; }

Device Parameter::device() const { return is_initialized() ? Variable::device() : state_->device; }

void LinkAccess::set_first_device(const Parameter& param, Device device) {
  param.state_->device = device;
}

std::function<void()>& LinkAccess::after_initialize(const Parameter& param) {
  return param.state_->after_initialize;
}

void Parameter::disable_update() const { state_->update_enabled = false; }

void Parameter::enable_update() const { state_->update_enabled = true; }

bool Parameter::update_enabled() const { return state_->update_enabled; }

}  // namespace catena
