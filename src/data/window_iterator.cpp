#include "catena/data/window_iterator.h"

#include <algorithm>

#include "catena/array/index.h"
#include "catena/io/snapshot.h"
#include "core/fail.h"
#include "data/iteration.h"

namespace catena {

WindowIterator::WindowIterator(const Array& sequence, std::int64_t batch_size, std::int64_t length,
                               const WindowIteratorOptions& options)
    : sequence_(sequence), batch_size_(batch_size), length_(length), options_(options) {
  if (batch_size < 1 || length < 1) {
    fail<ValueError>("WindowIterator", "the batch size {} and the length {} must be 1 or more",
                     batch_size, length);
  }
  if (sequence.ndim() == 0 || sequence.shape()[0] <= batch_size) {
    fail<ValueError>("WindowIterator", "a sequence of shape {} is too short for {} rows",
                     sequence.shape(), batch_size);
  }
}

// The last step is a target only.
std::int64_t WindowIterator::part_length() const {
  return (sequence_.shape()[0] - 1) / batch_size_;
}

std::int64_t WindowIterator::end() const {
  return options_.repeat ? data::kLastPosition : part_length();
}

Arrays WindowIterator::next() {
  data::refuse_inside_step("WindowIterator");
  const std::int64_t length = std::min(length_, end() - position_);
  if (length == 0) return {};
  const std::int64_t inputs = sequence_.shape()[0] - 1;
  Array steps = allocate({batch_size_, length}, int64, Device());
  auto* out = steps.mutable_data<std::int64_t>();
  for (std::int64_t row = 0; row < batch_size_; ++row) {
    std::int64_t step = (row * part_length() + position_) % inputs;
    for (std::int64_t column = 0; column < length; ++column) {
      *out++ = step;
      if (++step == inputs) step = 0;
    }
  }
  position_ += length;
  steps = steps.to(sequence_.device());
  return {sequence_[steps].to(options_.device), sequence_[slice(1)][steps].to(options_.device)};
}

double WindowIterator::epoch_detail() const {
  return static_cast<double>(position_) / static_cast<double>(part_length());
}

void WindowIterator::serialize(Serializer& state) {
  state.expect("steps", sequence_.shape()[0]);
  state.expect("batch_size", batch_size_);
  state.bounded("position", position_, 0, end());
}

}  // namespace catena
