#include "catena/data/dataset.h"

#include <algorithm>

#include "array/internal.h"
#include "catena/array/index.h"
#include "core/fail.h"
#include "data/examples.h"

namespace catena {
namespace {

using detail::Examples;

class ComputedExamples final : public Examples {
 public:
  ComputedExamples(std::int64_t size, std::function<Arrays(std::int64_t)> compute)
      : Examples(size), compute_(std::move(compute)) {}

  Arrays get(std::int64_t index) const override { return compute_(index); }

 private:
  std::function<Arrays(std::int64_t)> compute_;
};

class TupleExamples final : public Examples {
 public:
  explicit TupleExamples(std::vector<TupleDataset::Field> fields)
      : Examples(common_size(fields)), fields_(std::move(fields)) {}

  Arrays get(std::int64_t index) const override {
    Arrays example;
    example.reserve(fields_.size());
    for (const auto& field : fields_) {
      // A copy, since a transform may well write to it.
      example.push_back(std::visit([&](const auto& all) { return all[index].copy(); }, field));
    }
    return example;
  }

  Arrays gather(std::span<const std::int64_t> indices) const override {
    const auto is_list = [](const auto& field) { return std::holds_alternative<Arrays>(field); };
    if (std::any_of(fields_.begin(), fields_.end(), is_list)) return {};
    Arrays batch;
    batch.reserve(fields_.size());
    for (const auto& field : fields_) {
      batch.push_back(data::take_rows(std::get<Array>(field), indices));
    }
    return batch;
  }

 private:
  static std::int64_t size_of(const std::vector<TupleDataset::Field>& fields, std::size_t number) {
    if (const auto* list = std::get_if<Arrays>(&fields[number])) return std::ssize(*list);
    const auto& array = std::get<Array>(fields[number]);
    if (!array.defined()) fail<ValueError>("TupleDataset", "field {} has no array", number);
    if (array.ndim() == 0) {
      fail<ShapeError>("TupleDataset", "field {} has no axis for the examples", number);
    }
    return array.shape()[0];
  }

  static std::int64_t common_size(const std::vector<TupleDataset::Field>& fields) {
    if (fields.empty()) fail<ValueError>("TupleDataset", "there are no fields");
    for (std::size_t number = 1; number < fields.size(); ++number) {
      if (size_of(fields, number) != size_of(fields, 0)) {
        fail<ShapeError>("TupleDataset", "field 0 has {} examples, but field {} has {}",
                         size_of(fields, 0), number, size_of(fields, number));
      }
    }
    return size_of(fields, 0);
  }

  std::vector<TupleDataset::Field> fields_;
};

/// The examples of a data set at `place(0)`, `place(1)` and so on.
template <class Place>
class ChosenExamples final : public Examples {
 public:
  ChosenExamples(Dataset base, std::int64_t size, Place place)
      : Examples(size), base_(std::move(base)), place_(std::move(place)) {}

  Arrays get(std::int64_t index) const override { return of(base_).get(place_(index)); }

  Arrays gather(std::span<const std::int64_t> indices) const override {
    std::vector<std::int64_t> places(indices.size());
    std::transform(indices.begin(), indices.end(), places.begin(), std::cref(place_));
    return of(base_).gather(places);
  }

 private:
  Dataset base_;
  Place place_;
};

Dataset examples_between(const Dataset& dataset, std::int64_t start, std::int64_t finish) {
  if (start < 0 || finish < start || finish > dataset.size()) {
    fail<IndexError>("SubDataset", "[{}, {}) is not a range within {} examples", start, finish,
                     dataset.size());
  }
  const auto place = [start](std::int64_t index) { return start + index; };
  return Examples::make<ChosenExamples<decltype(place)>>(dataset, finish - start, place);
}

std::int64_t checked_example(const char* function, std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size) {
    fail<IndexError>(function, "index {} is out of range for {} examples", index, size);
  }
  return index < 0 ? index + size : index;
}

Dataset examples_at(const Dataset& dataset, std::vector<std::int64_t> indices) {
  for (std::int64_t& index : indices) index = checked_example("SubDataset", index, dataset.size());
  const std::int64_t size = std::ssize(indices);
  auto place = [indices = std::move(indices)](std::int64_t index) { return indices[index]; };
  return Examples::make<ChosenExamples<decltype(place)>>(dataset, size, std::move(place));
}

Dataset transformed_examples(const Dataset& dataset, std::function<Arrays(Arrays)> transform) {
  if (!transform) fail<ValueError>("TransformDataset", "the transform is empty");
  return {dataset.size(), [dataset, transform = std::move(transform)](std::int64_t index) {
            return transform(dataset[index]);
          }};
}

Dataset concatenated_examples(std::vector<Dataset> parts) {
  std::vector<std::int64_t> starts;
  std::int64_t size = 0;
  for (const Dataset& part : parts) {
    starts.push_back(size);
    if (__builtin_add_overflow(size, part.size(), &size)) {
      fail<ValueError>("ConcatenatedDataset", "there are 2^63 examples or more");
    }
  }
  return {size, [parts = std::move(parts), starts = std::move(starts)](std::int64_t index) {
            const auto start = std::upper_bound(starts.begin(), starts.end(), index) - 1;
            return parts[start - starts.begin()][index - *start];
          }};
}

}  // namespace

Array data::take_rows(const Array& array, std::span<const std::int64_t> indices) {
  const Array rows = allocate({std::ssize(indices)}, int64, Device());
  std::copy(indices.begin(), indices.end(), rows.mutable_data<std::int64_t>());
  return array[rows.to(array.device())];
}

Dataset::Dataset(std::int64_t size, std::function<Arrays(std::int64_t)> get_example) {
  if (size < 0) fail<ValueError>("Dataset", "the size {} is negative", size);
  if (!get_example) fail<ValueError>("Dataset", "the function is empty");
  examples_ = std::make_shared<const ComputedExamples>(size, std::move(get_example));
}

std::int64_t Dataset::size() const { return examples_ ? examples_->size() : 0; }

Arrays Dataset::operator[](std::int64_t index) const {
  index = checked_example("Dataset", index, size());
  return examples_->get(index);
}

TupleDataset::TupleDataset(std::initializer_list<Field> fields)
    : Dataset(Examples::make<TupleExamples>(std::vector<Field>(fields))) {}

TupleDataset::TupleDataset(const Arrays& fields)
    : Dataset(Examples::make<TupleExamples>(std::vector<Field>(fields.begin(), fields.end()))) {}

TransformDataset::TransformDataset(const Dataset& dataset, std::function<Arrays(Arrays)> transform)
    : Dataset(transformed_examples(dataset, std::move(transform))) {}

ConcatenatedDataset::ConcatenatedDataset(std::vector<Dataset> datasets)
    : Dataset(concatenated_examples(std::move(datasets))) {}

SubDataset::SubDataset(const Dataset& dataset, std::int64_t start, std::int64_t finish)
    : Dataset(examples_between(dataset, start, finish)) {}

SubDataset::SubDataset(const Dataset& dataset, std::vector<std::int64_t> indices)
    : Dataset(examples_at(dataset, std::move(indices))) {}

}  // namespace catena
