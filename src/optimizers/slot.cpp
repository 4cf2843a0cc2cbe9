#include "optimizers/slot.h"

#include <algorithm>

#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "kernels/program.h"
#include "optimizers/map_batch.h"

namespace catena::detail {
namespace {

bool is_half(Dtype dtype) { return dtype == float16 || dtype == bfloat16; }

}  // namespace

const Array* OptimizerSlot::find(std::string_view name) const {
  const auto entry = std::ranges::find(state_, name, &Entry::name);
  return entry == state_.end() ? nullptr : &entry->array;
}

const Array& OptimizerSlot::find_or_make(std::string_view name, double initial) {
  if (const Array* found = find(name)) return *found;
  const InitializationScope once;
  // In a half type the squares of ordinary gradients underflow.
  Array fresh = allocate_like(view_of(value()), is_half(dtype_) ? float32 : dtype_);
  fresh.fill(initial);
  return state_.emplace_front(Entry{std::string(name), std::move(fresh), initial}).array;
}

void OptimizerSlot::resume(OptimizerSlot&& other, std::int64_t t, Array master) {
  shape_ = other.shape_;
  dtype_ = other.dtype_;
  t_ = t;
  state_ = std::move(other.state_);
  master_ = std::move(master);
  rounded_as_ = {};
}

OptimizerSlot::Stamp OptimizerSlot::stamp() const {
  const View& view = view_of(param_.array());
  return {view.storage->id, version_of(param_.array()), view.data};
}

void OptimizerSlot::begin_update(bool fp32_update) {
  const Array& array = param_.array();
  if (array.shape() != shape_ || array.dtype() != dtype_) {
    shape_ = array.shape();
    dtype_ = array.dtype();
    state_.clear();
    t_ = 0;
  }
  for (Entry& entry : state_) {
    if (entry.array.device() == array.device()) continue;
    const InitializationScope once;
    entry.array = entry.array.to(array.device());
  }
  ++t_;
  if (!fp32_update || !is_half(dtype_)) {
    master_ = {};
  } else if (!master_.defined() || master_.shape() != shape_ ||
             master_.device() != array.device()) {
    const InitializationScope once;
    master_ = array.astype(float32);
  } else if (this_thread.step != nullptr || rounded_as_ != stamp()) {
    // A replay cannot know whether the parameter was written, so its values say.
    const Program& follow =
        program_of([](Expr p, Expr rounded, Expr own) { return where(p == rounded, own, p); });
    launch(primitive::Map{&follow}, {array, master_.astype(dtype_), master_}, {master_});
  }
}

void OptimizerSlot::end_update() {
  if (!master_.defined()) return;
  param_.array().assign(master_);
  rounded_as_ = this_thread.step != nullptr ? Stamp() : stamp();
}

void OptimizerSlot::back_up(MapBatch& batch) {
  const auto copy = [&](const Array& array, Array& backup) {
    backup = empty_like(array);
    batch.add(identity_program(), {array}, {backup});
  };
  copy(value(), value_backup_);
  for (Entry& entry : state_) copy(entry.array, entry.backup);
}

void OptimizerSlot::restore_if(const Array& condition, MapBatch& batch) {
  const Array near = condition.to(value().device());
  const auto restore = [&](const Array& array, Array& backup, double initial) {
    // State that this update made has no backup.
    batch.add(program_of(Op::where), {near, backup.defined() ? Argument(backup) : initial, array},
              {array});
    backup = {};
  };
  restore(value(), value_backup_, 0);
  for (Entry& entry : state_) restore(entry.array, entry.backup, entry.initial);
}

}  // namespace catena::detail
