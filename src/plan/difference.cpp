#include <algorithm>

#include "plan/describe.h"
#include "plan/recording.h"

namespace catena::plan {
namespace {

std::vector<std::byte> bytes_of_constant(const Buffer& constant) {
  std::vector<std::byte> bytes(constant.bytes);
  copy_bytes(constant.contents->data(), constant.device, bytes.data(), Device(), constant.bytes);
  return bytes;
}

/// For each buffer, which inputs and storages lie behind it, and where.
std::vector<std::size_t> fingerprints(const Recording& recording) {
  std::vector<std::size_t> prints(recording.tape.buffers.size());
  for (const Source& source : recording.sources) {
    prints[source.buffer] +=
        mix(mix(source.input, source.input == kNone ? source.id : 0), source.offset);
  }
  return prints;
}

class Comparison {
 public:
  Comparison(const Recording& first, const Recording& second)
      : first_(first.tape),
        second_(second.tape),
        first_prints_(fingerprints(first)),
        second_prints_(fingerprints(second)),
        is_compared_(first_.buffers.size()) {}

  /// Buffers are numbered in the order of their first use, so equal steps number them alike.
  std::optional<std::string> of(const Task& a, const Task& b) {
    if (a.primitive != b.primitive || a.inputs.size() != b.inputs.size() ||
        a.outputs.size() != b.outputs.size()) {
      return fmt::format("it called {} where it had called {}", origin_of(b), origin_of(a));
    }
    for (const auto member : {&Task::inputs, &Task::outputs}) {
      for (std::size_t index = 0; index < (a.*member).size(); ++index) {
        if (const auto found = of((a.*member)[index], (b.*member)[index]))
          return origin_of(b) + " got " + *found;
      }
    }
    return {};
  }

 private:
  std::optional<std::string> of(const Ref& a, const Ref& b) {
    if (!a.is_array() && !b.is_array() && a != b) {
      return fmt::format("the number {} instead of {}", b.number.to_double(), a.number.to_double());
    }
    if (a.is_array() && b.is_array() && a.layout->shape != b.layout->shape) {
      return fmt::format("the shape {} instead of {}", to_string(b.layout->shape),
                         to_string(a.layout->shape));
    }
    if (a != b) return "another array";
    if (!a.is_array() || is_compared_[a.buffer]) return {};
    is_compared_[a.buffer] = true;
    const Buffer& before = first_.buffers[a.buffer];
    const Buffer& now = second_.buffers[a.buffer];
    if (before.kind != now.kind || before.bytes != now.bytes ||
        first_prints_[a.buffer] != second_prints_[a.buffer]) {
      return "another array, of shape " + to_string(b.layout->shape);
    }
    if (before.contents == nullptr || now.contents == nullptr ||
        bytes_of_constant(before) == bytes_of_constant(now))
      return {};
    return "other data from the host, of shape " + to_string(b.layout->shape);
  }

  const Tape& first_;
  const Tape& second_;
  std::vector<std::size_t> first_prints_, second_prints_;
  std::vector<bool> is_compared_;
};

}  // namespace

std::optional<std::string> difference(const Recording& first, const Recording& second) {
  Comparison comparison(first, second);
  const std::vector<Task>& before = first.tape.tasks;
  const std::vector<Task>& now = second.tape.tasks;
  for (std::size_t position = 0; position < std::min(before.size(), now.size()); ++position) {
    if (auto found = comparison.of(before[position], now[position])) return found;
  }
  if (now.size() > before.size()) return "it went on to call " + origin_of(now[before.size()]);
  if (now.size() < before.size()) return "it no longer called " + origin_of(before[now.size()]);
  if (first.results != second.results) return "it returned other arrays";
  return {};
}

}  // namespace catena::plan
