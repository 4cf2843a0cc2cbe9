#include <algorithm>
#include <optional>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/task_launch.h"

namespace catena::plan {
namespace {

/// A larger constant would hold memory that the arena could use twice.
constexpr std::int64_t kLargestConstant = 256 << 10;

/// The value of every element after a fill, where it is known without rounding it.
std::optional<Scalar> filled_with(const Task& task) {
  const auto* map = task.as<primitive::Map>();
  if (map == nullptr || map->program != &identity_program() || task.inputs[0].is_array()) return {};
  const double value = task.inputs[0].number.to_double();
  const Dtype dtype = task.output().layout->dtype;
  if (dtype == float64) return value;
  if (dtype == float32) return static_cast<float>(value);
  return task.inputs[0].number_bits() == 0 || value == 1 ? std::optional<Scalar>(value)
                                                         : std::nullopt;
}

bool can_be_computed_now(const Tape& tape, const Uses& uses, const Task& task) {
  const bool leaves_device = task.as<primitive::Transfer>() != nullptr;
  return std::ranges::all_of(task.inputs,
                             [&](const Ref& input) {
                               return !input.is_array() ||
                                      tape.is(input.buffer, Buffer::Kind::constant);
                             }) &&
         std::ranges::all_of(task.outputs, [&](const Ref& output) {
           return uses.is_value(output.buffer) &&
                  (leaves_device || tape.buffers[output.buffer].bytes <= kLargestConstant);
         });
}

void compute_now(Tape& tape, const Task& task) {
  for (const Ref& output : task.outputs) {
    Buffer& buffer = tape.buffers[output.buffer];
    buffer.kind = Buffer::Kind::constant;
    buffer.contents = std::make_shared<Block>(buffer.device, buffer.bytes);
  }
  std::vector<std::byte*> arrays;
  task.for_each_array([&](const Ref& ref) {
    arrays.push_back(tape.buffers[ref.buffer].contents->data() + ref.offset);
  });
  TaskLaunch(task).run(arrays.data());
}

}  // namespace

void fold_constants(Tape& tape) {
  const Uses uses(tape);
  std::vector<std::optional<Scalar>> fillings(tape.buffers.size());
  std::size_t kept = 0;
  for (Task& task : tape.tasks) {
    const auto is_filled = [&](const Ref& input) {
      return input.is_array() && input.buffer < std::ssize(fillings) && fillings[input.buffer];
    };
    if (task.as<primitive::Map>() != nullptr && std::ranges::any_of(task.inputs, is_filled)) {
      std::vector<Ref> inputs = task.inputs;
      for (Ref& input : inputs) {
        if (is_filled(input)) input = {.number = *fillings[input.buffer]};
      }
      task = rebuilt(tape, task, inputs);
    }
    for (const Ref& output : task.outputs) {
      // Outside memory may be seen through several dtypes.
      const bool is_whole = tape.is_temporary(output.buffer) && tape.replaces(task, output);
      fillings[output.buffer] = is_whole ? filled_with(task) : std::nullopt;
    }
    if (can_be_computed_now(tape, uses, task)) {
      compute_now(tape, task);
    } else if (&tape.tasks[kept++] != &task) {
      tape.tasks[kept - 1] = std::move(task);
    }
  }
  tape.tasks.resize(kept);
}

}  // namespace catena::plan
