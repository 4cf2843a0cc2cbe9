#include "plan/describe.h"

#include <array>

#include "kernels/program.h"

namespace catena::plan {
namespace {

constexpr std::array<const char*, kOperationCount> kOperationNames{
#define CATENA_ROW(name, operands, for_integers, value) #name,
    CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
};

std::string name_of_operand(const Tape& tape, const Ref& ref) {
  if (!ref.is_array()) return fmt::format("{}", ref.number.to_double());
  constexpr std::array kLetters{'t', 'r', 'x', 'c'};
  const std::string name =
      fmt::format("{}{}", kLetters[static_cast<int>(tape.buffers[ref.buffer].kind)], ref.buffer);
  return ref.offset == 0 ? name
                         : fmt::format("{}+{}", name, ref.offset / item_size(ref.layout->dtype));
}

std::string list_of_operands(const Tape& tape, const std::vector<Ref>& refs, bool marks_sums) {
  std::string text;
  for (const Ref& ref : refs) {
    const bool is_sum = marks_sums && repeats(*ref.layout);
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", is_sum ? "sum " : "",
                        name_of_operand(tape, ref));
  }
  return text;
}

std::string work_of(const Task& task) {
  const auto* map = task.as<primitive::Map>();
  const auto* reduce = task.as<primitive::Reduce>();
  const Program* program = map != nullptr      ? map->program
                           : reduce != nullptr ? reduce->program
                                               : nullptr;
  if (program == nullptr) return name_of(task.primitive);
  std::string operations;
  for (const Instruction& step : program->schedule().code) {
    operations.append(operations.empty() ? "" : " ")
        .append(kOperationNames[static_cast<std::size_t>(step.op)]);
  }
  return fmt::format("{}[{}]", task.ends_product ? "ending" : name_of(task.primitive), operations);
}

}  // namespace

std::string origin_of(const Task& task) {
  const char* function =
      task.origin.function != nullptr ? task.origin.function : name_of(task.primitive);
  return std::string(task.origin.is_backward ? "the gradient of " : "") + function;
}

std::string describe(const Tape& tape) {
  std::string text;
  auto region = tape.regions.begin();
  for (std::size_t position = 0; position < tape.tasks.size(); ++position) {
    const bool is_inside = region != tape.regions.end() && position >= region->begin;
    if (is_inside && position == region->begin) {
      text += fmt::format("{} rows, {} at a time, on {} thread{} {{\n", region->rows, region->chunk,
                          region->threads, region->threads == 1 ? "" : "s");
    }
    const Task& task = tape.tasks[position];
    const Layout& out = *task.output().layout;
    text += fmt::format("{}{} {} {}({})  {} {}{}  # {}\n", is_inside ? "  " : "",
                        list_of_operands(tape, task.outputs, true), updates(task) ? "+=" : "=",
                        work_of(task), list_of_operands(tape, task.inputs, false),
                        to_string(out.dtype), to_string(out.shape),
                        out.device.is_cpu() ? "" : " on " + to_string(out.device), origin_of(task));
    if (is_inside && position + 1 == region->end) {
      text += "}\n";
      ++region;
    }
  }
  return text;
}

}  // namespace catena::plan
