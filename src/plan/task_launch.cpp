#include "plan/task_launch.h"

#include "core/small_vector.h"
#include "plan/rows.h"

namespace catena::plan {
namespace {

/// Gives a Map's arrays a length of 1 where they repeat, as long as they still show its shape.
void shrink_repeats(std::vector<View>& views) {
  const Shape whole = views.back().shape;
  for (int axis = 0; axis < whole.ndim(); ++axis) {
    bool is_shown = false;
    for (View& view : views) {
      if (view.strides[axis] == 0) view.shape[axis] = 1;
      is_shown |= view.shape[axis] == whole[axis];
    }
    if (!is_shown) views[0].shape[axis] = whole[axis];
  }
}

}  // namespace

TaskLaunch::TaskLaunch(const Task& task, std::int64_t rows)
    : primitive_(task.primitive), inputs_(task.inputs) {
  if (rows == kAllRows) {
    task.for_each_array([&](const Ref& ref) { views_.push_back(*ref.layout); });
  } else {
    for_each_by_rows(task, [&](const Ref& ref, int axis, bool /*is_output*/) {
      View& view = views_.emplace_back(*ref.layout);
      if (axis != kNone) view.shape[axis] = rows;
    });
  }
  if (task.as<primitive::Map>() != nullptr) shrink_repeats(views_);
  for (View& view : views_) describe_layout(view);
}

template <class Change, class Use>
auto TaskLaunch::with_launch(const Primitive& primitive, const Change& change,
                             const Use& use) const {
  SmallVector<View, 16> views;
  for (std::size_t index = 0; index < views_.size(); ++index)
    change(views.emplace_back(views_[index]), index);
  SmallVector<Operand, 16> inputs;
  SmallVector<const View*, 8> outputs;
  const View* next = views.begin();
  for (const Ref& input : inputs_)
    inputs.emplace_back(input.is_array() ? Operand(*next++) : Operand(input.number));
  while (next != views.end()) outputs.emplace_back(next++);
  return use(Launch{primitive, inputs, outputs});
}

namespace {

auto placing(std::byte* const* arrays) {
  return [arrays](View& view, std::size_t index) { view.data = arrays[index]; };
}

void run_on_backend(const Launch& work) { backend_for(work.device()).run(work); }

}  // namespace

void TaskLaunch::run(const Primitive& primitive, std::byte* const* arrays) const {
  with_launch(primitive, placing(arrays), run_on_backend);
}

void TaskLaunch::run_rows(std::byte* const* arrays, std::int64_t first, std::int64_t count) const {
  const auto cut = [&](View& view, std::size_t index) {
    view.data = arrays[index] + first * row_step(view, 0);
    if (view.shape[0] != 1) view.shape[0] = count;
    describe_layout(view);
  };
  with_launch(primitive_, cut, run_on_backend);
}

std::unique_ptr<Routine> TaskLaunch::prepare(std::byte* const* arrays, bool may_use_threads) const {
  return with_launch(primitive_, placing(arrays), [&](const Launch& work) {
    return backend_for(work.device()).prepare(work, may_use_threads);
  });
}

std::int64_t TaskLaunch::bytes_moved() const {
  return with_launch(
      primitive_, [](View& /*view*/, std::size_t /*index*/) {}, catena::bytes_moved);
}

void EndedProduct::run(std::byte* const* arrays) const {
  struct Ending final : primitive::ProductEnding {
    Ending(const TaskLaunch& task, std::byte* const* own) : map(task), arrays(own) {}
    void take_rows(std::int64_t first, std::int64_t count) const override {
      map.run_rows(arrays, first, count);
    }

    const TaskLaunch& map;
    std::byte* const* arrays;
  };
  const Ending ending(ending_, arrays + product_.array_count());
  primitive::Gemm gemm = gemm_;
  gemm.ending = &ending;
  product_.run(gemm, arrays);
}

}  // namespace catena::plan
