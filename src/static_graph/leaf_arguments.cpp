#include "static_graph/leaf_arguments.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"

namespace catena {

// The words end with the position of each leaf, and then their number.
LeafArguments::LeafArguments(detail::StepValues& arguments) {
  const std::size_t count = arguments.arrays.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (!arguments.arrays[index].requires_grad()) continue;
    const Variable leaf = arguments.arrays[index];
    if (leaf.creator().defined()) {
      fail<RecordingError>("static_graph",
                           "an argument of shape {} has a graph, which no gradient can reach from "
                           "inside the step. Compute it inside the step, or pass its `detach()`",
                           leaf.shape());
    }
    if (std::ranges::any_of(leaves_, [&](const Variable& other) { return other.is(leaf); }))
      refuse_second_way(leaf);
    arguments.arrays[index] = leaf.detach();
    arguments.arrays.emplace_back(leaf.grad());
    arguments.words.push_back(static_cast<std::int64_t>(index));
    leaves_.push_back(leaf);
  }
  arguments.words.push_back(std::ssize(leaves_));
}

void LeafArguments::refuse_second_way(const Variable& leaf) {
  fail<RecordingError>("static_graph",
                       "a variable of shape {} is an argument and reaches the step in another way "
                       "too, so its gradient would be split. Pass it once, or pass its `detach()`",
                       leaf.shape());
}

void LeafArguments::take_gradients(detail::StepValues& results) const {
  const std::size_t first = results.arrays.size() - leaves_.size();
  for (std::size_t index = 0; index < leaves_.size(); ++index)
    leaves_[index].set_grad(results.arrays[first + index]);
  results.arrays.resize(first);
}

detail::StepBody LeafArguments::adapt(detail::StepBody body) {
  return [body = std::move(body)](const detail::StepValues& given, detail::StepValues& results) {
    const std::int64_t count = given.words.back();
    detail::StepValues arguments = given;
    Variables leaves;
    for (std::int64_t index = 0; index < count; ++index) {
      Variable& argument = arguments.arrays[given.words.end()[index - count - 1]];
      argument = leaves.emplace_back(variable(argument.array()));
      argument.set_grad(given.arrays.end()[index - count]);
    }
    body(arguments, results);
    for (const Variable& leaf : leaves) results.arrays.emplace_back(leaf.grad());
  };
}

}  // namespace catena
