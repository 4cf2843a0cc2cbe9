#include <algorithm>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/products.h"

namespace catena::plan {
namespace {

/// A smaller product is still in the cache when it is finished.
constexpr std::int64_t kLeastEndedBytes = 512 << 10;

class ProductEnder {
 public:
  explicit ProductEnder(Tape& tape)
      : tape_(tape),
        uses_(tape),
        written_at_(tape.buffers.size(), kNone),
        moves_(tape.buffers.size()),
        old_(std::exchange(tape.tasks, {})),
        placed_at_(old_.size(), kNone) {}

  void run() {
    for (std::int32_t position = 0; position < std::ssize(old_); ++position) {
      Task task = old_[position];
      if (task.as<primitive::Map>() != nullptr && !take_sum(position, task))
        take_ending(position, task);
      for (const Ref& output : old_[position].outputs) written_at_[output.buffer] = position;
      placed_at_[position] = static_cast<std::int32_t>(tape_.tasks.size());
      tape_.tasks.push_back(std::move(task));
    }
    std::erase_if(tape_.tasks, [](const Task& task) { return task.outputs.empty(); });
    for (Task& task : tape_.tasks) move_buffers(task, moves_);
  }

 private:
  /// The position of the product that made all of this input, if it can wait until this reader.
  std::int32_t product_behind(const Ref& input, std::int32_t reader) const {
    if (!input.is_array() || !input.layout->contiguous || !tape_.covers(input)) return kNone;
    const std::int32_t position = written_at_[input.buffer];
    if (position == kNone || uses_[input.buffer].first_read != reader ||
        tape_.is(input.buffer, Buffer::Kind::outside))
      return kNone;
    const Task& product = old_[position];
    if (single_product(product) == nullptr || product.output().layout->dtype < float32 ||
        !tape_.covers(product.output()))
      return kNone;
    const auto is_changed = [&](const Ref& factor) {
      return written_at_[factor.buffer] > position ||
             std::ranges::count(old_[reader].outputs, factor.buffer, &Ref::buffer) != 0;
    };
    return std::ranges::any_of(product.inputs, is_changed) ? kNone : position;
  }

  Task lift(std::int32_t position) { return std::exchange(tape_.tasks[placed_at_[position]], {}); }

  bool is_read_once(const Ref& ref) const {
    return uses_.is_value(ref.buffer) && uses_[ref.buffer].reads == 1;
  }

  /// `product + row` takes the row as its bias, and `product + other` adds to the other.
  bool take_sum(std::int32_t position, Task& task) {
    const Ref sum = task.output();
    if (&formula_of(task) != &program_of(Op::add) || !sum.layout->contiguous ||
        !uses_.is_value(sum.buffer))
      return false;
    for (const int side : {1, 0}) {
      const std::int32_t found = product_behind(task.inputs[side], position);
      const Ref other = task.inputs[1 - side];
      if (found == kNone || !is_read_once(task.inputs[side]) || !other.is_array()) continue;
      const Layout& out = *old_[found].output().layout;
      if (other.layout->dtype != out.dtype || sum.layout->dtype != out.dtype) continue;
      const bool is_row = old_[found].inputs.size() == 2 && other.layout->shape == out.shape &&
                          other.layout->strides == Strides{0, 1};
      if (!is_row && !(other.layout == sum.layout && is_read_once(other) && tape_.covers(other)))
        continue;
      task = lift(found);
      task.outputs[0].buffer = sum.buffer;
      if (is_row) {
        task.inputs.push_back(
            {other.buffer, other.offset, tape_.layouts->like(out, {out.shape[1]}, {1})});
      } else {
        std::get<primitive::Gemm>(task.primitive).accumulate = true;
        moves_[sum.buffer] =
            moves_[other.buffer].is_array() ? moves_[other.buffer] : Ref{other.buffer};
      }
      return true;
    }
    return false;
  }

  void take_ending(std::int32_t position, Task& map) {
    if (!map.device().is_cpu() || map.as<primitive::Map>()->sums) return;
    for (const Ref& input : map.inputs) {
      const std::int32_t found = product_behind(input, position);
      if (found == kNone || old_[found].output().layout->shape != input.layout->shape) continue;
      const std::int64_t bytes = tape_.buffers[input.buffer].bytes;
      std::int64_t kept_longer = 0;
      for (const Ref& factor : old_[found].inputs) {
        if (found + 1 != position && tape_.is_temporary(factor.buffer))
          kept_longer += tape_.buffers[factor.buffer].bytes;
      }
      bool meets_by_element = true;
      map.for_each_array(
          [&](const Ref& ref) { meets_by_element &= ref.buffer != input.buffer || ref == input; });
      if (bytes < kLeastEndedBytes || kept_longer > bytes / 4 || !meets_by_element) continue;
      tape_.tasks.push_back(lift(found));
      map.ends_product = true;
      return;
    }
  }

  Tape& tape_;
  Uses uses_;
  std::vector<std::int32_t> written_at_;
  std::vector<Ref> moves_;
  std::vector<Task> old_;
  std::vector<std::int32_t> placed_at_;
};

}  // namespace

void fuse_product_ends(Tape& tape) { ProductEnder(tape).run(); }

}  // namespace catena::plan
