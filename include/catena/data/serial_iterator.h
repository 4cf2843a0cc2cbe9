#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "catena/core/config.h"
#include "catena/data/dataset.h"
#include "catena/data/iterator.h"

namespace catena {

namespace detail {
class SerialBatches;
}

struct SerialIteratorOptions {
  /// On, the last batch of an epoch is filled from the next. Off, it may be short.
  bool repeat = true;
  /// Whether each epoch has a random order of its own.
  bool shuffle = true;
  /// Of the orders, and of the random numbers that transforms draw. By default it is drawn from
  /// the random stream when the iterator is made.
  std::optional<std::uint64_t> seed = {};
  /// As for `concat_examples`: one value for all fields, or one for each.
  std::vector<Scalar> padding = {};
  /// Where the batches go.
  Device device = config().device;
  /// How many threads prepare batches ahead, two each. With 0, `next` does the work itself.
  int threads = 0;
};

/// Batches of a data set. They depend on the seed alone: not on the number of threads, nor on what
/// else draws random numbers. Each example is made on one core, inside a RandomScope of its own,
/// and under the `config()` of the iterator's construction, but with the CPU as its device.
class SerialIterator final : public Iterator {
 public:
  /// Throws ValueError for an empty data set, or a batch size below 1.
  SerialIterator(const Dataset& dataset, std::int64_t batch_size,
                 const SerialIteratorOptions& options = {});
  SerialIterator(SerialIterator&& other) noexcept;
  SerialIterator& operator=(SerialIterator&& other) noexcept;
  ~SerialIterator() override;

  /// Throws what the making of this batch threw. The next call then gives the batch after it.
  Arrays next() override;
  /// The same batches then come again, in the same order.
  void reset() override;
  /// The examples given so far, over the size of the data set.
  double epoch_detail() const override;
  /// The option `repeat`.
  bool repeats() const override;
  /// The seed and the position. A load refuses another size of data set, or another `shuffle`.
  void serialize(Serializer& state) override;

 private:
  std::unique_ptr<detail::SerialBatches> batches_;
};

}  // namespace catena
