#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "catena/array/array.h"

namespace catena {

namespace detail {
class Examples;
}

/// A numbered list of examples, each an array for every field: an image and its label, say. It is
/// a handle that is cheap to copy. The classes derived from it are only ways to make one, and lose
/// nothing when they are assigned to it.
class Dataset {
 public:
  /// No examples.
  Dataset() = default;
  /// Example i is `get_example(i)`. An iterator that prefetches calls it on several threads at
  /// once.
  Dataset(std::int64_t size, std::function<Arrays(std::int64_t)> get_example);

  /// The number of examples.
  std::int64_t size() const;
  /// One example, counted from the end if negative. Throws IndexError.
  Arrays operator[](std::int64_t index) const;

 private:
  friend class detail::Examples;
  std::shared_ptr<const detail::Examples> examples_;
};

/// Examples from arrays: `TupleDataset({x, t})`. It shares their memory, and hands out copies.
class TupleDataset : public Dataset {
 public:
  /// An array with the examples along its first axis, or a list of examples, whose shapes may
  /// differ.
  using Field = std::variant<Array, Arrays>;

  /// Throws ShapeError unless all fields have the same number of examples.
  explicit TupleDataset(std::initializer_list<Field> fields);
  explicit TupleDataset(const Arrays& fields);
};

/// Example i is `transform(dataset[i])`, computed anew each time. Under an iterator, the transform
/// draws its random numbers from a stream that belongs to the example and the epoch.
class TransformDataset : public Dataset {
 public:
  TransformDataset(const Dataset& dataset, std::function<Arrays(Arrays)> transform);
};

/// The examples of several data sets, one after another.
class ConcatenatedDataset : public Dataset {
 public:
  explicit ConcatenatedDataset(std::vector<Dataset> datasets);
};

/// Some examples of a data set. Throws IndexError.
class SubDataset : public Dataset {
 public:
  /// From `start` up to, but without, `finish`.
  SubDataset(const Dataset& dataset, std::int64_t start, std::int64_t finish);
  /// Those with these numbers, in this order.
  SubDataset(const Dataset& dataset, std::vector<std::int64_t> indices);
};

/// Two parts of some data: as a rule, one to train on and one to test on.
using DatasetPair = std::pair<Dataset, Dataset>;

// These throw ValueError for a size or a count out of range. Those that shuffle first draw their
// seed from the random stream where none is given.

/// The examples before `split_at`, and the rest.
DatasetPair split_dataset(const Dataset& dataset, std::int64_t split_at);
/// `first_size` examples chosen at random, and the rest.
DatasetPair split_dataset_random(const Dataset& dataset, std::int64_t first_size,
                                 std::optional<std::uint64_t> seed = {});

/// n parts of one size. As in Chainer, the last `size() % n` examples are in none.
std::vector<Dataset> split_dataset_n(const Dataset& dataset, std::int64_t n);
std::vector<Dataset> split_dataset_n_random(const Dataset& dataset, std::int64_t n,
                                            std::optional<std::uint64_t> seed = {});

/// For each fold, a training and a validation set. Each example is in one of the validation sets.
std::vector<DatasetPair> get_cross_validation_datasets(const Dataset& dataset, std::int64_t n_fold);
std::vector<DatasetPair> get_cross_validation_datasets_random(
    const Dataset& dataset, std::int64_t n_fold, std::optional<std::uint64_t> seed = {});

struct ConcatExamplesOptions {
  /// What fills the end of each axis where examples differ in shape: one value for all fields, or
  /// one for each. Without it, such examples throw ShapeError.
  std::vector<Scalar> padding = {};
};

/// A batch: each field of the examples, stacked along a new first axis.
Arrays concat_examples(const std::vector<Arrays>& examples,
                       const ConcatExamplesOptions& options = {});

}  // namespace catena
