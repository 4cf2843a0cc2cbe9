#pragma once

#include <cstdint>

#include "catena/core/config.h"
#include "catena/data/iterator.h"

namespace catena {

struct WindowIteratorOptions {
  /// On, each row reads on into the next row's part, and from the end of the sequence to its start.
  /// Off, the last window may be short, and the few steps that do not fill a column are left out.
  bool repeat = true;
  /// Where the batches go.
  Device device = config().device;
};

/// Consecutive windows of one long sequence, for truncated backpropagation. The sequence is cut
/// into `batch_size` equal parts, one for each row, so a row goes on where it ended in the last
/// batch. A batch is the inputs (batch_size, length, ...) and the targets, which lie one step
/// later.
class WindowIterator final : public Iterator {
 public:
  /// `sequence` is (steps, ...): token ids, or any series. Throws ValueError unless it has more
  /// steps than `batch_size`.
  WindowIterator(const Array& sequence, std::int64_t batch_size, std::int64_t length,
                 const WindowIteratorOptions& options = {});

  /// The next inputs and targets.
  Arrays next() override;
  /// Goes back to the start of each part.
  void reset() override { position_ = 0; }
  /// The steps that each row has gone, over the length of a part.
  double epoch_detail() const override;
  /// The option `repeat`.
  bool repeats() const override { return options_.repeat; }
  /// The position. A load refuses another length of sequence, or another batch size.
  void serialize(Serializer& state) override;

 private:
  std::int64_t part_length() const;
  std::int64_t end() const;

  Array sequence_;
  std::int64_t batch_size_;
  std::int64_t length_;
  WindowIteratorOptions options_;
  std::int64_t position_ = 0;
};

}  // namespace catena
