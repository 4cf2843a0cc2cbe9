#include "plan/live_numbers.h"

#include <algorithm>
#include <cstring>

#include "kernels/program.h"

namespace catena::plan {
namespace {

/// A word whose first bytes are the number in a dtype of computation.
std::uint64_t word_of(Scalar number, Dtype dtype) {
  if (dtype == int64) return number.to_int64();
  if (dtype == float64) return std::bit_cast<std::uint64_t>(number.to_double());
  const auto narrow = static_cast<float>(number.to_double());
  std::uint64_t word = 0;
  std::memcpy(&word, &narrow, sizeof narrow);
  return word;
}

}  // namespace

class LiveNumbers::Listener final : public LaunchSink {
 public:
  Listener(LiveNumbers& numbers, Section section) : numbers_(numbers), left_(section) {}

  void run(const Launch& work) override {
    agrees_ = agrees_ && left_.begin != left_.end &&
              numbers_.take(numbers_.launches_[left_.begin++], work);
  }
  bool heard_all() const { return agrees_ && left_.begin == left_.end; }

 private:
  LiveNumbers& numbers_;
  Section left_;
  bool agrees_ = true;
};

std::size_t LiveNumbers::table_on(Tape& tape, Device device) {
  const std::size_t index = std::ranges::find(tables_, device, &Table::device) - tables_.begin();
  if (index == tables_.size())
    tables_.push_back({device, tape.add({Buffer::Kind::outside, device})});
  return index;
}

void LiveNumbers::adopt(Tape& tape, Task& task, const std::vector<std::uint64_t>& lasting) {
  using Kind = Expected::Kind;
  Adopted adopted{task.primitive, table_on(tape, task.device()), compute_dtype_of(task)};
  Table& table = tables_[adopted.table];
  const auto* many = task.as<primitive::MapMany>();
  const std::size_t set_size = many != nullptr ? many->program->input_count() : task.inputs.size();
  auto storage = lasting.begin();
  for (std::size_t index = 0; index < task.inputs.size(); ++index) {
    Ref& input = task.inputs[index];
    if (input.is_array()) {
      adopted.operands.push_back({Kind::array, *storage++, input.layout->size});
    } else if (many == nullptr && task.as<primitive::Map>() == nullptr) {
      adopted.operands.push_back({Kind::fixed_number, input.number_bits()});
    } else if (index >= set_size) {
      adopted.operands.push_back({Kind::repeated_number});
      input = task.inputs[index % set_size];
    } else {
      adopted.operands.push_back({Kind::live_number, table.words.size()});
      table.words.push_back(word_of(input.number, adopted.dtype));
      std::int64_t& bytes = tape.buffers[table.buffer].bytes;
      input = {table.buffer, bytes, tape.layouts->of(adopted.dtype, table.device, {}, {})};
      bytes += sizeof(std::uint64_t);
    }
  }
  for (const Ref& output : task.outputs)
    adopted.operands.push_back({Kind::array, *storage++, output.layout->size});
  launches_.push_back(std::move(adopted));
}

bool LiveNumbers::take(const Adopted& adopted, const Launch& work) {
  using Kind = Expected::Kind;
  if (adopted.primitive != work.primitive ||
      adopted.operands.size() != work.inputs.size() + work.outputs.size())
    return false;
  for (std::size_t index = 0; index < adopted.operands.size(); ++index) {
    const auto& [kind, value, size] = adopted.operands[index];
    const Operand operand = index < work.inputs.size()
                                ? work.inputs[index]
                                : Operand(work.output(index - work.inputs.size()));
    if ((kind == Kind::array) != (operand.view != nullptr)) return false;
    if (kind == Kind::live_number)
      tables_[adopted.table].words[value] = word_of(operand.scalar, adopted.dtype);
    if (kind == Kind::fixed_number && Ref{.number = operand.scalar}.number_bits() != value)
      return false;
    if (kind == Kind::array &&
        (operand.view->size != size || (value != 0 && operand.view->storage->id != value)))
      return false;
  }
  return true;
}

bool LiveNumbers::refresh(Section section, const std::function<void()>& launches) {
  Listener listener(*this, section);
  const ConfigScope<LaunchSink*> listening(this_thread.sink, &listener);
  launches();
  return listener.heard_all();
}

std::vector<std::uint64_t> LiveNumbers::values() const {
  std::vector<std::uint64_t> all;
  for (const Table& table : tables_) all.insert(all.end(), table.words.begin(), table.words.end());
  return all;
}

void LiveNumbers::hand_to(Replayer& replayer) {
  for (auto& [device, buffer, words, on_device] : tables_) {
    auto* data = reinterpret_cast<std::byte*>(words.data());
    if (!device.is_cpu() && !words.empty()) {
      const std::int64_t bytes = std::ssize(words) * std::int64_t{sizeof(std::uint64_t)};
      if (on_device == nullptr) on_device = std::make_unique<Block>(device, bytes);
      copy_bytes(data, Device(), on_device->data(), device, bytes);
      data = on_device->data();
    }
    replayer.bind(buffer, data);
  }
}

}  // namespace catena::plan
