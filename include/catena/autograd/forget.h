#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "catena/autograd/variable.h"

namespace catena {

/// Calls the function, but keeps none of its intermediate values: the backward pass calls it again.
/// That trades time for memory. Gradients of any order reach the arguments, and the parameters and
/// other variables that the function captures. The second call gets the same `config()` and random
/// numbers, and does not update running statistics again.
///
///     h = forget([&block](const Variable& x) { return block(x); }, h);
///
/// The graph keeps the function, so what it refers to must live as long, and must not change. Pass
/// variables as arguments rather than capture them by value: one that is captured by value and gets
/// a gradient with a graph lives until that gradient is cleared. Throws GraphError if the function
/// reads a `CarriedState`, or if its second call is seen to differ from its first.
Variables forget(std::function<Variables(const Variables&)> function, const Variables& xs);

/// The same for a function of separate variables, which returns a Variable or Variables.
template <class F, std::convertible_to<Variable>... Xs>
auto forget(F function, const Xs&... xs) {
  using Result = std::invoke_result_t<F&, std::conditional_t<true, const Variable&, Xs>...>;
  const auto listed = [&]<std::size_t... I>(std::index_sequence<I...> /*places*/) {
    Variables results = forget(
        [call = std::move(function)]([[maybe_unused]] const Variables& all) mutable {
          return Variables{call(all[I]...)};
        },
        Variables{Variable(xs)...});
    if constexpr (std::same_as<Result, Variables>) {
      return results;
    } else {
      return std::move(results[0]);
    }
  };
  return listed(std::index_sequence_for<Xs...>());
}

/// This one picks among the overloads of a name such as `tanh`.
Variable forget(Variable (*function)(const Variable&), const Variable& x);

}  // namespace catena
