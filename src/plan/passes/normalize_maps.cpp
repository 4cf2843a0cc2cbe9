#include <algorithm>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"

namespace catena::plan {
namespace {

/// An array at the shape to which it is broadcast, without the axes of length 1.
const Layout* spread(Layouts& layouts, const Layout& layout, const Shape& whole) {
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < whole.ndim(); ++axis) {
    if (whole[axis] == 1) continue;
    shape.push_back(whole[axis]);
    strides.push_back(broadcast_stride(layout, axis, whole.ndim()));
  }
  return layouts.like(layout, shape, strides);
}

void express_as_map(Layouts& layouts, Task& task) {
  if (const auto* reduce = task.as<primitive::Reduce>()) {
    if (reduce->fold != primitive::Fold::sum) return;
    task.primitive = primitive::Map{&identity_program(), 0, true};
  } else if (task.as<primitive::Transfer>() != nullptr) {
    Ref& from = task.inputs[0];
    if (from.layout->device != task.device() || from.layout->dtype != task.output().layout->dtype)
      return;
    from.layout =
        layouts.like(*from.layout, task.output().layout->shape, task.output().layout->strides);
    task.primitive = primitive::Map{&identity_program()};
  }
}

class Normalizer {
 public:
  explicit Normalizer(Tape& tape) : tape_(tape) {}

  void add(Task task) {
    const primitive::Map map = *task.as<primitive::Map>();
    Shape whole = task.output().layout->shape;
    if (map.sums) {
      task.for_each_array(
          [&](const Ref& ref) { whole = broadcast_shapes("map", whole, ref.layout->shape); });
    }
    if (whole.elements() == 0) return add_empty_sums(task, map);

    const Dtype compute = compute_dtype_of(task);
    std::vector<Task> additions;
    std::uint32_t added_inside = 0;
    bool sums = false;
    for (std::size_t index = 0; index < task.outputs.size(); ++index) {
      Ref& output = task.outputs[index];
      const bool is_sum = output.layout->size != whole.elements();
      sums |= is_sum;
      if (!has_bit(map.accumulate, index)) continue;
      if (!is_sum) {
        added_inside |= 1U << index;
        continue;
      }
      const Ref total = std::exchange(
          output, tape_.add_temporary(tape_.layouts->of(
                      compute, task.device(), output.layout->shape, output.layout->strides)));
      additions.push_back(
          {primitive::Map{&program_of(Op::add)}, {total, output}, {total}, task.origin});
    }
    for (std::vector<Ref>* refs : {&task.inputs, &task.outputs}) {
      for (Ref& ref : *refs) {
        if (ref.is_array()) ref.layout = spread(*tape_.layouts, *ref.layout, whole);
      }
    }
    task.primitive = primitive::Map{map.program, 0, sums};
    tape_.tasks.push_back(added_inside == 0 ? std::move(task) : adding(task, added_inside));
    for (Task& addition : additions) add(std::move(addition));
  }

 private:
  Task adding(const Task& task, std::uint32_t added) {
    MapBuilder builder(tape_, compute_dtype_of(task));
    auto values = builder.apply(formula_of(task), builder.read(task.inputs));
    // One after another, since two outputs may add to the same array.
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (has_bit(added, index)) {
        const std::array terms{builder.read(task.outputs[index]), values[index]};
        values[index] = builder.apply(program_of(Op::add), terms)[0];
      }
      builder.write(task.outputs[index], values[index]);
    }
    return builder.finish(task.origin);
  }

  void add_empty_sums(const Task& task, const primitive::Map& map) {
    for (std::size_t index = 0; index < task.outputs.size(); ++index) {
      const Ref& output = task.outputs[index];
      if (output.layout->size == 0 || has_bit(map.accumulate, index)) continue;
      add({primitive::Map{&identity_program()}, {Ref{}}, {output}, task.origin});
    }
  }

  Tape& tape_;
};

}  // namespace

void normalize_maps(Tape& tape) {
  std::vector<Task> tasks = std::exchange(tape.tasks, {});
  tape.tasks.reserve(tasks.size() + tasks.size() / 8);
  Normalizer normalizer(tape);
  for (Task& task : tasks) {
    express_as_map(*tape.layouts, task);
    if (task.as<primitive::Map>() != nullptr) {
      normalizer.add(std::move(task));
    } else {
      tape.tasks.push_back(std::move(task));
    }
  }
}

}  // namespace catena::plan
