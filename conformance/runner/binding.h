#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "conformance/runner/arguments.h"

// What the tables in bindings/ are made of.
namespace conformance {

/// Chainer's signature, as `Arguments` takes it, and the code that makes the call in C++.
template <class Result>
struct Binding {
  std::string signature;
  std::function<Result(Arguments&)> adapter;
};

/// Bindings by Chainer's name.
template <class Result>
using Table = std::map<std::string, Binding<Result>>;

/// The results of a function, flattened.
struct Outputs : ct::Variables {
  Outputs() = default;
  Outputs(ct::Variable one) : ct::Variables{std::move(one)} {}
  Outputs(ct::Variables all) : ct::Variables(std::move(all)) {}
  Outputs(const ct::LSTMState& state) : ct::Variables{state.c, state.h} {}
  Outputs(const ct::PooledWithIndices& pooled) : ct::Variables{pooled.y, pooled.indices} {}
};

using Functions = Table<Outputs>;

struct BoundLink {
  std::shared_ptr<ct::Link> link;
  /// A call of the link itself is "forward".
  Functions methods;
};

/// An optimizer whose hyperparameters can be reached by name.
class BoundOptimizer {
 public:
  virtual ~BoundOptimizer() = default;
  virtual ct::Optimizer& optimizer() = 0;
  /// A flag counts as 0 or 1.
  virtual double get(const std::string& name) = 0;
  virtual void set(const std::string& name, const Value& value) = 0;
  virtual void set_for(const ct::Parameter& param, const std::string& name, const Value& value) = 0;
};

using OptimizerFactory = std::function<std::unique_ptr<BoundOptimizer>(const ct::Link& target)>;

/// All the tables that were registered for this kind of result.
template <class Result>
Table<Result>& registered() {
  static Table<Result> all;
  return all;
}

/// A file of bindings/ ends with one of these for each of its tables.
struct Registration {
  template <class Result>
  explicit Registration(Table<Result> table) {
    registered<Result>().merge(table);
  }
};

/// All overloads of a function of Catena, as an object that a `requires` expression can try.
#define OVERLOADS(function)                                                  \
  [](const auto&... arguments) -> decltype(catena::function(arguments...)) { \
    return catena::function(arguments...);                                   \
  }

/// An adapter for a function that takes Chainer's arguments in their order, as these types. It
/// passes only those that were given, so that C++'s own defaults are tested.
template <class... Types, class F>
auto positional(F function) {
  const auto call = [function](const auto& self, Arguments& a, const auto&... given) -> Outputs {
    constexpr std::size_t kNext = sizeof...(given);
    if constexpr (kNext < sizeof...(Types)) {
      using Type = std::tuple_element_t<kNext, std::tuple<Types...>>;
      const std::string& name = a.names().at(kNext);
      if (a.has(name)) return self(self, a, given..., a[name].template as<Type>());
    }
    if constexpr (std::invocable<const F&, decltype(given)...>) {
      return function(given...);
    } else {
      throw Failure("the argument " + a.names().at(kNext) + " is missing");
    }
  };
  return [call](Arguments& a) { return call(call, a); };
}

inline Binding<Outputs> unary(ct::Variable (*function)(const ct::Variable&)) {
  return {"x", positional<ct::Variable>(function)};
}

inline Binding<Outputs> binary(ct::Variable (*function)(const ct::Variable&, const ct::Variable&),
                               const std::string& signature) {
  return {signature, positional<ct::Variable, ct::Variable>(function)};
}

}  // namespace conformance
