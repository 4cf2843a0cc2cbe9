#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "catena/catena.h"
#include "support/expect.h"

namespace catena::test {

/// Its parameters and running statistics get their shapes at the first call.
inline Sequential lazy_classifier() {
  return {Linear(8, {.bias = false}), BatchNormalization(), Sequential::Layer(tanh), Linear(3)};
}

struct Batch {
  Array x;
  Array labels;

  auto fields() { return std::tie(x, labels); }
};

inline Batch some_batch(std::int64_t rows = 6) {
  return {uniform({rows, 4}), randint({rows}, 0, 3)};
}

/// Copies of the parameters, their gradients and the persistent values.
inline Arrays state_of(const Link& link) {
  Arrays arrays;
  for (const Parameter& param : link.params()) {
    arrays.push_back(param.array().copy());
    if (param.grad().defined()) arrays.push_back(param.grad().copy());
  }
  for (const NamedPersistent& each : link.namedpersistents()) arrays.push_back(each.value->copy());
  return arrays;
}

/// Makes a function run by itself or under static_graph.
struct Mode {
  template <class Function>
  auto operator()(Function function) const {
    using Plain = decltype(std::function(function));
    return is_static ? Plain(static_graph(function)) : Plain(function);
  }

  bool is_static;
};

/// Runs a story both ways from one seed, and compares the arrays that it returns.
inline Verdict agrees_with_eager(const std::function<Arrays(Mode)>& story, double error = 1e-4) {
  seed(1);
  const Arrays want = story({false});
  seed(1);
  const Arrays got = story({true});
  Verdict verdict(got.size() == want.size() && !want.empty());
  for (std::size_t index = 0; verdict && index < want.size(); ++index) {
    verdict = matches(got[index], want[index], error, error) << ", in array " << index;
  }
  return verdict;
}

}  // namespace catena::test
