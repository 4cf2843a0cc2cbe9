#pragma once

#include <cstdint>

#include "catena/array/array.h"

namespace catena {

class Serializer;

/// A source of batches, which a Trainer or a loop of your own draws from.
class Iterator {
 public:
  virtual ~Iterator() = default;

  /// The next batch: an array for each field, with the examples along the first axis. It is empty
  /// at the end of an iterator that does not repeat.
  virtual Arrays next() = 0;
  /// Goes back to where it started.
  virtual void reset() = 0;
  /// How many passes over the data `next` has returned, with the fraction of the present one.
  virtual double epoch_detail() const = 0;
  /// Whether it starts another pass at the end of one.
  virtual bool repeats() const = 0;
  /// Lists what a Snapshot needs to go on with the same batches.
  virtual void serialize(Serializer& state) = 0;

  /// How many passes are complete.
  std::int64_t epoch() const { return static_cast<std::int64_t>(epoch_detail()); }

 protected:
  Iterator() = default;
  Iterator(const Iterator&) = default;
  Iterator& operator=(const Iterator&) = default;
};

}  // namespace catena
