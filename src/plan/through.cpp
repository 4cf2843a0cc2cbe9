#include "plan/through.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernels/loop_nest.h"
#include "plan/map_builder.h"

namespace catena::plan {

std::optional<Ref> seen_through(Layouts& layouts, const Ref& view, const Ref& made,
                                const Ref& source) {
  if (!source.is_array()) return source;
  if (made.offset != 0 || view.layout->size == 0) return {};
  constexpr std::size_t kMade = 0;
  constexpr std::size_t kSource = 1;
  LoopNest loops(made.layout->shape);
  loops.add(made.layout);
  loops.add(source.layout);
  loops.follow(kMade);
  loops.finish();

  // The view must move along each loop without running over into the next.
  LoopNest::Counts lowest = loops.position(0, view.offset / item_size(made.layout->dtype));
  LoopNest::Counts highest = lowest;
  const std::int64_t offset = loops.offset(kSource, lowest) * item_size(source.layout->dtype);
  Strides strides = view.layout->strides;
  for (int axis = 0; axis < strides.ndim(); ++axis) {
    const std::int64_t length = view.layout->shape[axis];
    if (length == 1 || strides[axis] == 0) continue;
    int loop = loops.depth() - 1;
    while (loop > 0 && loops.step(kMade, loop) > std::abs(strides[axis])) --loop;
    if (strides[axis] % loops.step(kMade, loop) != 0) return {};
    const std::int64_t step = strides[axis] / loops.step(kMade, loop);
    (step < 0 ? lowest : highest)[loop] += step * (length - 1);
    if (lowest[loop] < 0 || highest[loop] >= loops.length(loop)) return {};
    strides[axis] = step * loops.step(kSource, loop);
  }
  return Ref{source.buffer, source.offset + offset,
             layouts.like(*source.layout, view.layout->shape, strides)};
}

std::optional<Producers::Found> Producers::behind(const Ref& input, const Task& reader) const {
  if (!input.is_array() || input.buffer >= std::ssize(written_at_) || !uses_.is_value(input.buffer))
    return {};
  const std::int32_t position = written_at_[input.buffer];
  const Task& map = tape_.tasks[position];
  if (map.as<primitive::Map>() == nullptr) return {};
  const std::size_t output =
      std::ranges::find(map.outputs, input.buffer, &Ref::buffer) - map.outputs.begin();
  if (repeats(*map.outputs[output].layout)) return {};
  for (const Ref& source : map.inputs) {
    if (!source.is_array() || source.buffer >= std::ssize(written_at_)) continue;
    if (written_at_[source.buffer] >= position ||
        std::ranges::count(reader.outputs, source.buffer, &Ref::buffer) != 0) {
      return {};
    }
  }
  return Found{map, output, position};
}

bool Producers::compute_inside(std::int32_t position, std::size_t input, const Found& producer) {
  Task& reader = tape_.tasks[position];
  const Dtype compute = compute_dtype_of(reader);
  if (compute != compute_dtype_of(producer.map) ||
      !is_stored_exactly(producer.map, producer.output)) {
    return false;
  }
  const Effort effort = effort_of(formula_of(producer.map), producer.output);
  std::vector<Ref> sources(producer.map.inputs.size());
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if ((effort.inputs >> index & 1) == 0) continue;
    const auto source =
        seen_through(*tape_.layouts, reader.inputs[input], producer.map.outputs[producer.output],
                     producer.map.inputs[index]);
    if (!source) return false;
    sources[index] = *source;
  }

  MapBuilder builder(tape_, compute);
  auto arguments = builder.read(reader.inputs);
  arguments[input] =
      builder.apply(formula_of(producer.map), builder.read(sources))[producer.output];
  const auto values = builder.apply(formula_of(reader), arguments);
  for (std::size_t output = 0; output < values.size(); ++output) {
    builder.write(reader.outputs[output], values[output]);
  }
  Task joined = builder.finish(reader.origin);
  if (joined.inputs.size() > MapBuilder::kMostInputs ||
      formula_of(joined).schedule().code.size() > MapBuilder::kMostOperations) {
    return false;
  }
  reader = std::move(joined);
  return true;
}

void Producers::compute_inside_readers(
    const std::function<bool(std::int32_t, const Ref&, const Found&)>& wants) {
  for (std::int32_t position = 0; const Task& task : tape_.tasks) {
    for (std::size_t input = 0;
         task.as<primitive::Map>() != nullptr && input < task.inputs.size();) {
      const auto producer = behind(task.inputs[input], task);
      const bool is_inside = producer && wants(position, task.inputs[input], *producer) &&
                             compute_inside(position, input, *producer);
      // Its new inputs may have producers too.
      input = is_inside ? 0 : input + 1;
    }
    pass(position++);
  }
}

void Producers::pass(std::int32_t position) {
  for (const Ref& output : tape_.tasks[position].outputs) written_at_[output.buffer] = position;
}

}  // namespace catena::plan
