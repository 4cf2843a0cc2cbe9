#include <numeric>

#include "catena/data/dataset.h"
#include "core/fail.h"
#include "data/shuffle.h"

namespace catena {
namespace {

Dataset shuffled_dataset(const Dataset& dataset, std::optional<std::uint64_t> seed) {
  return SubDataset(dataset, data::shuffled_order(dataset.size(), data::seed_or_draw(seed)));
}

DatasetPair split_in_two(const char* function, const Dataset& dataset, std::int64_t first_size) {
  if (first_size < 0 || first_size > dataset.size()) {
    fail<ValueError>(function, "cannot take {} of {} examples", first_size, dataset.size());
  }
  return {SubDataset(dataset, 0, first_size), SubDataset(dataset, first_size, dataset.size())};
}

std::vector<Dataset> split_evenly(const char* function, const Dataset& dataset, std::int64_t n) {
  if (n < 1 || n > dataset.size()) {
    fail<ValueError>(function, "cannot make {} parts of {} examples", n, dataset.size());
  }
  const std::int64_t each = dataset.size() / n;
  std::vector<Dataset> parts(n);
  for (std::int64_t i = 0; i < n; ++i) parts[i] = SubDataset(dataset, i * each, (i + 1) * each);
  return parts;
}

/// In Chainer's order: the last examples are held out first.
std::vector<DatasetPair> split_in_folds(const char* function, const Dataset& dataset,
                                        std::int64_t n_fold) {
  const std::int64_t size = dataset.size();
  if (n_fold < 2 || n_fold > size) {
    fail<ValueError>(function, "cannot make {} folds of {} examples: give from 2 to one for each",
                     n_fold, size);
  }
  // Every part is a range of the data set followed by itself.
  std::vector<std::int64_t> indices(2 * size);
  std::iota(indices.begin(), indices.begin() + size, 0);
  std::iota(indices.begin() + size, indices.end(), 0);
  const SubDataset twice(dataset, std::move(indices));
  std::vector<DatasetPair> folds;
  for (std::int64_t fold = n_fold; fold > 0; --fold) {
    const std::int64_t start = size * (fold - 1) / n_fold;
    const std::int64_t finish = size * fold / n_fold;
    folds.emplace_back(SubDataset(twice, finish, size + start), SubDataset(twice, start, finish));
  }
  return folds;
}

}  // namespace

DatasetPair split_dataset(const Dataset& dataset, std::int64_t split_at) {
  return split_in_two("split_dataset", dataset, split_at);
}

DatasetPair split_dataset_random(const Dataset& dataset, std::int64_t first_size,
                                 std::optional<std::uint64_t> seed) {
  return split_in_two("split_dataset_random", shuffled_dataset(dataset, seed), first_size);
}

std::vector<Dataset> split_dataset_n(const Dataset& dataset, std::int64_t n) {
  return split_evenly("split_dataset_n", dataset, n);
}

std::vector<Dataset> split_dataset_n_random(const Dataset& dataset, std::int64_t n,
                                            std::optional<std::uint64_t> seed) {
  return split_evenly("split_dataset_n_random", shuffled_dataset(dataset, seed), n);
}

std::vector<DatasetPair> get_cross_validation_datasets(const Dataset& dataset,
                                                       std::int64_t n_fold) {
  return split_in_folds("get_cross_validation_datasets", dataset, n_fold);
}

std::vector<DatasetPair> get_cross_validation_datasets_random(const Dataset& dataset,
                                                              std::int64_t n_fold,
                                                              std::optional<std::uint64_t> seed) {
  return split_in_folds("get_cross_validation_datasets_random", shuffled_dataset(dataset, seed),
                        n_fold);
}

}  // namespace catena
