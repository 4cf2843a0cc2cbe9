#include "plan/map_builder.h"

#include <algorithm>
#include <array>

namespace catena::plan {
namespace {

std::vector<bool> needed_for(const std::vector<Value>& values, std::span<const std::int32_t> ends) {
  std::vector<bool> needed(values.size());
  for (const std::int32_t end : ends) needed[end] = true;
  for (std::size_t index = values.size(); index-- > 0;) {
    for (int k = 0; needed[index] && k < operand_count(values[index].op); ++k) {
      needed[values[index].operands[k]] = true;
    }
  }
  return needed;
}

/// A back end takes a Map's dtype and shape from its arrays, so one may be there just to tell it.
Ref placeholder(Tape& tape, Dtype dtype, const Layout& model) {
  constexpr std::array<std::byte, 8> kZeros{};
  const auto block = std::make_shared<Block>(model.device, kZeros.size());
  copy_bytes(kZeros.data(), Device(), block->data(), model.device, kZeros.size());
  Strides still = model.shape;
  for (int axis = 0; axis < still.ndim(); ++axis) still[axis] = 0;
  return {tape.add({Buffer::Kind::constant, model.device, kZeros.size(), block}), 0,
          tape.layouts->of(dtype, model.device, model.shape, still)};
}

}  // namespace

MapBuilder::ValueId MapBuilder::add(const Value& value) {
  const auto [entry, is_new] = known_.try_emplace(value, static_cast<ValueId>(values_.size()));
  if (is_new) values_.push_back(value);
  return entry->second;
}

MapBuilder::ValueId MapBuilder::read(const Ref& ref) {
  if (const auto own = std::ranges::find(outputs_, ref); own != outputs_.end()) {
    return written_[own - outputs_.begin()];
  }
  const auto place = std::ranges::find(inputs_, ref) - inputs_.begin();
  if (place == std::ssize(inputs_)) inputs_.push_back(ref);
  return add({Op::input, {static_cast<std::int32_t>(place)}});
}

std::vector<MapBuilder::ValueId> MapBuilder::read(std::span<const Ref> refs) {
  std::vector<ValueId> values;
  values.reserve(refs.size());
  for (const Ref& ref : refs) values.push_back(read(ref));
  return values;
}

std::vector<MapBuilder::ValueId> MapBuilder::apply(const Program& program,
                                                   std::span<const ValueId> arguments) {
  const Definition& formula = program.definition();
  std::vector<ValueId> own(arguments.begin(), arguments.end());
  own.reserve(formula.values.size());
  for (Value value : std::span(formula.values).subspan(formula.input_count)) {
    for (int k = 0; k < operand_count(value.op); ++k) value.operands[k] = own[value.operands[k]];
    own.push_back(add(value));
  }
  std::vector<ValueId> results;
  results.reserve(formula.outputs.size());
  for (const std::int32_t output : formula.outputs) results.push_back(own[output]);
  return results;
}

void MapBuilder::write(const Ref& ref, ValueId value) {
  if (const auto own = std::ranges::find(outputs_, ref); own != outputs_.end()) {
    written_[own - outputs_.begin()] = value;
    return;
  }
  outputs_.push_back(ref);
  written_.push_back(value);
}

Task MapBuilder::finish(Origin origin) const {
  const std::vector<bool> needed = needed_for(values_, written_);
  std::vector<std::int32_t> places(values_.size());
  Task task{primitive::Map{}, {}, outputs_, origin};
  for (std::size_t index = 0; index < values_.size(); ++index) {
    if (!needed[index] || values_[index].op != Op::input) continue;
    places[index] = static_cast<std::int32_t>(task.inputs.size());
    task.inputs.push_back(inputs_[values_[index].operands[0]]);
  }
  const bool sums =
      std::ranges::any_of(outputs_, [](const Ref& ref) { return repeats(*ref.layout); });
  if (compute_dtype_of(task) != compute_ ||
      (sums && std::ranges::none_of(task.inputs, &Ref::is_array))) {
    task.inputs.push_back(placeholder(tape_, compute_, *task.output().layout));
  }

  Definition formula{task.inputs.size(), std::vector<Value>(task.inputs.size()), {}};
  for (std::size_t index = 0; index < values_.size(); ++index) {
    Value value = values_[index];
    if (!needed[index] || value.op == Op::input) continue;
    for (int k = 0; k < operand_count(value.op); ++k) value.operands[k] = places[value.operands[k]];
    places[index] = static_cast<std::int32_t>(formula.values.size());
    formula.values.push_back(value);
  }
  for (const ValueId value : written_) formula.outputs.push_back(places[value]);
  task.primitive = primitive::Map{&Program::of(std::move(formula)), 0, sums};
  return task;
}

Task rebuilt(Tape& tape, const Task& map, std::span<const Ref> inputs, std::uint32_t outputs) {
  MapBuilder builder(tape, compute_dtype_of(map));
  const auto values = builder.apply(formula_of(map), builder.read(inputs));
  for (std::size_t output = 0; output < values.size(); ++output) {
    if (has_bit(outputs, output)) builder.write(map.outputs[output], values[output]);
  }
  return builder.finish(map.origin);
}

bool is_stored_exactly(const Task& map, std::size_t output) {
  const Layout& layout = *map.outputs[output].layout;
  if (repeats(layout)) return false;
  const Definition& formula = formula_of(map).definition();
  const Op op = formula.values[formula.outputs[output]].op;
  return layout.dtype == compute_dtype_of(map) || op == Op::equal || op == Op::not_equal ||
         op == Op::less || op == Op::less_equal;
}

bool passes_input_on(const Task& map) {
  const Definition& formula = formula_of(map).definition();
  return std::ranges::any_of(formula.outputs, [&](std::int32_t value) {
    return formula.values[value].op == Op::input && map.inputs[value].is_array();
  });
}

Effort effort_of(const Program& program, std::size_t output) {
  const Definition& formula = program.definition();
  const std::vector<bool> needed = needed_for(formula.values, {&formula.outputs[output], 1});
  Effort effort;
  for (std::size_t index = 0; index < needed.size(); ++index) {
    if (!needed[index]) continue;
    effort.cost += cost_of(formula.values[index].op);
    if (index < formula.input_count) effort.inputs |= std::uint64_t{1} << index;
  }
  return effort;
}

}  // namespace catena::plan
