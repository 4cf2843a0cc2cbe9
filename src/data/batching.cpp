#include "data/batching.h"

#include <algorithm>
#include <numeric>

#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"
#include "catena/data/dataset.h"
#include "core/fail.h"
#include "core/function_scope.h"

namespace catena {
namespace {

/// One field of each example of a batch.
struct BatchField {
  /// The least shape that holds each. Only with `may_pad` can they differ.
  Shape room(bool may_pad) const {
    const auto refuse = [&]<class E>(E /*type*/, std::size_t other, const auto& first,
                                     const auto& second, const char* advice) {
      fail<E>(function, "field {} is {} in example {}, but {} in example {}{}", number, first,
              example_numbers[0], second, example_numbers[other], advice);
    };
    const Array& first = arrays[0];
    Shape most = first.shape();
    for (std::size_t i = 1; i < arrays.size(); ++i) {
      const Array& each = arrays[i];
      if (each.dtype() != first.dtype()) refuse(DtypeError(""), i, first.dtype(), each.dtype(), "");
      if (each.device() != first.device()) {
        refuse(DeviceError(""), i, first.device(), each.device(), "");
      }
      if (each.ndim() != first.ndim()) refuse(ShapeError(""), i, first.shape(), each.shape(), "");
      if (!may_pad && each.shape() != first.shape()) {
        refuse(ShapeError(""), i, first.shape(), each.shape(),
               "; set the option `padding`, or bring them to one size");
      }
      for (int axis = 0; axis < most.ndim(); ++axis) {
        most[axis] = std::max(most[axis], each.shape()[axis]);
      }
    }
    return most;
  }

  Array padded(Shape shape, Scalar padding) const {
    const Dtype dtype = arrays[0].dtype();
    if (!is_floating(dtype) && full({}, padding, dtype, Device()).item() != padding.to_double()) {
      fail<ValueError>(function, "field {} is {}, which cannot hold the padding {}", number, dtype,
                       padding.to_double());
    }
    shape.insert(0, std::ssize(arrays));
    Array batch = full(shape, padding, dtype, arrays[0].device());
    std::vector<Index> corner;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      corner.assign(1, i);
      for (const std::int64_t length : arrays[i].shape()) corner.emplace_back(slice(0, length));
      get_item(batch, corner).assign(arrays[i]);
    }
    return batch;
  }

  const char* function;
  std::size_t number;
  std::span<const std::int64_t> example_numbers;
  Arrays arrays = {};
};

}  // namespace

Arrays data::stack_examples(const char* function, std::span<const Arrays> examples,
                            std::span<const std::int64_t> numbers,
                            std::span<const Scalar> padding) {
  const FunctionScope scope(function);
  if (examples.empty()) fail<ValueError>(function, "there are no examples");
  const std::size_t fields = examples[0].size();
  if (fields == 0) fail<ValueError>(function, "example {} has no fields", numbers[0]);
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (examples[i].size() != fields) {
      fail<ValueError>(function, "example {} has {} fields, but example {} has {}", numbers[0],
                       fields, numbers[i], examples[i].size());
    }
    if (!std::all_of(examples[i].begin(), examples[i].end(), std::mem_fn(&Array::defined))) {
      fail<ValueError>(function, "example {} has a field without an array", numbers[i]);
    }
  }
  if (padding.size() > 1 && padding.size() != fields) {
    fail<ValueError>(function, "there are {} padding values for {} fields", padding.size(), fields);
  }

  Arrays batch;
  for (std::size_t number = 0; number < fields; ++number) {
    BatchField field{function, number, numbers};
    field.arrays.reserve(examples.size());
    for (const Arrays& example : examples) field.arrays.push_back(example[number]);
    const Shape room = field.room(!padding.empty());
    const bool all_fit = std::all_of(field.arrays.begin(), field.arrays.end(),
                                     [&](const Array& each) { return each.shape() == room; });
    batch.push_back(all_fit ? stack_arrays(field.arrays)
                            : field.padded(room, padding[padding.size() == 1 ? 0 : number]));
  }
  return batch;
}

Arrays concat_examples(const std::vector<Arrays>& examples, const ConcatExamplesOptions& options) {
  std::vector<std::int64_t> numbers(examples.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return data::stack_examples("concat_examples", examples, numbers, options.padding);
}

}  // namespace catena
