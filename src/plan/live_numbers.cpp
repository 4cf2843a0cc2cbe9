#include "plan/live_numbers.h"

#include <algorithm>
#include <cstring>

#include "core/small_vector.h"
#include "core/storage_ids.h"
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
    agrees_ = agrees_ && left_.begin != left_.end && take(numbers_.launches_[left_.begin++], work);
  }
  bool heard_all() const { return agrees_ && left_.begin == left_.end; }

 private:
  bool take(const Adopted& adopted, const Launch& work) {
    const std::size_t inputs = work.inputs.size();
    if (adopted.primitive != work.primitive ||
        adopted.operands.size() != inputs + work.outputs.size())
      return false;
    for (std::size_t index = 0; index < adopted.operands.size(); ++index) {
      using Kind = Expected::Kind;
      const Expected& expected = adopted.operands[index];
      const auto [array, number] =
          index < inputs ? work.inputs[index] : Operand(work.output(index - inputs));
      if ((expected.kind == Kind::array) != (array != nullptr) ||
          (array != nullptr && !is_as(expected, *array)) ||
          (expected.kind == Kind::fixed_number &&
           Ref{.number = number}.number_bits() != expected.value)) {
        return false;
      }
      if (expected.kind == Kind::live_number)
        numbers_.tables_[adopted.table].words[expected.value] = word_of(number, adopted.dtype);
    }
    return true;
  }

  /// An array that does not last is made anew by the host code, or is its stand-in for one.
  bool is_as(const Expected& expected, const View& array) {
    const Storage& storage = *array.storage;
    starts_.emplace_back(array.data);
    return same_arrangement(array, *expected.layout) &&
           array.data == starts_[expected.first_alike] &&
           (expected.value != 0
                ? storage.id == expected.value && array.data - storage.data == expected.offset
                : storage.id > older_id_ || storage.is_external);
  }

  LiveNumbers& numbers_;
  Section left_;
  bool agrees_ = true;
  std::uint64_t older_id_ = new_storage_id();
  SmallVector<const std::byte*, 128> starts_;
};

LiveNumbers::Section LiveNumbers::begin_section() {
  array_count_ = 0;
  first_at_.clear();
  return {size(), size()};
}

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
  const auto expect_array = [&](const Ref& ref) {
    const std::size_t first =
        first_at_.try_emplace({ref.buffer, ref.offset}, array_count_++).first->second;
    adopted.operands.push_back({Kind::array, *storage++, ref.layout, ref.offset, first});
  };
  for (std::size_t index = 0; index < task.inputs.size(); ++index) {
    Ref& input = task.inputs[index];
    if (input.is_array()) {
      expect_array(input);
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
  for (const Ref& output : task.outputs) expect_array(output);
  launches_.push_back(std::move(adopted));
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
