#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include "catena/static_graph/step_values.h"

namespace catena {

struct StaticGraphOptions {
  /// Also run the function itself at each call, from the same state, and throw RecordingError if
  /// it does anything else than the plan or gets other values. It is slow.
  bool verify = false;
  /// The error that `verify` allows, relative to the largest magnitude in an array.
  double tolerance = 1e-3;
  /// How many plans to keep. The one that was used longest ago goes first.
  std::int64_t max_plans = 32;
};

/// What a StaticGraph has done so far.
struct StaticGraphStatistics {
  std::int64_t calls = 0;
  /// How many plans were made, and how many are kept.
  std::int64_t recordings = 0;
  std::int64_t plans = 0;

  // Of the plan that ran last.
  /// The launches that the function makes, and the tasks that they became.
  std::int64_t launches = 0;
  std::int64_t tasks = 0;
  /// The memory for all its intermediate values.
  std::int64_t arena_bytes = 0;
  /// The peak size of the arrays that the function makes when it runs by itself.
  std::int64_t eager_bytes = 0;
  double seconds_to_plan = 0;
};

namespace detail {

class StepCache;
using StepBody = std::function<void(const StepValues& arguments, StepValues& results)>;

/// The lists of one call. They keep their capacity for the thread's next.
struct StepCall {
  StepCall();
  StepCall(const StepCall&) = delete;
  StepCall& operator=(const StepCall&) = delete;
  ~StepCall();

  StepValues arguments;
  StepValues results;
};

}  // namespace detail

/// What every StaticGraph has, whatever it takes and returns. Copies share their plans.
class StaticGraphBase {
 public:
  /// The plan that ran last, as text with a line for each task. Empty before the first call.
  std::string plan() const;
  /// Counts of calls, plans and tasks.
  StaticGraphStatistics statistics() const;
  /// Drops all plans and their memory, so that the next call sees captured values anew.
  void reset() const;

 protected:
  StaticGraphBase(detail::StepBody body, const StaticGraphOptions& options);
  void run(detail::StepCall& call) const;

 private:
  detail::StepCache& cache() const;

  std::shared_ptr<detail::StepCache> cache_;
};

template <class Signature>
class StaticGraph;

/// See `static_graph`.
template <class Result, class... Parameters>
class StaticGraph<Result(Parameters...)> : public StaticGraphBase {
  static_assert(((!std::is_lvalue_reference_v<Parameters> ||
                  std::is_const_v<std::remove_reference_t<Parameters>>)&&...),
                "a step cannot rebind its caller's variables: take them by value or const "
                "reference, and return the new ones");

 public:
  explicit StaticGraph(std::function<Result(Parameters...)> function,
                       const StaticGraphOptions& options = {})
      : StaticGraphBase(body_of(std::move(function)), options) {}

  std::remove_cvref_t<Result> operator()(
      detail::StepArgument<std::remove_cvref_t<Parameters>>... arguments) const {
    detail::StepCall call;
    (detail::put<std::remove_cvref_t<Parameters>>(call.arguments, arguments), ...);
    run(call);
    if constexpr (!std::is_void_v<Result>) {
      std::remove_cvref_t<Result> result{};
      detail::StepReader(call.results).take(result);
      return result;
    }
  }

 private:
  static detail::StepBody body_of(std::function<Result(Parameters...)> function) {
    if (!function) return {};
    return [function = std::move(function)](const detail::StepValues& given,
                                            [[maybe_unused]] detail::StepValues& results) {
      std::tuple<std::remove_cvref_t<Parameters>...> arguments;
      detail::StepReader(given).take(arguments);
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, std::move(arguments));
      } else {
        detail::put(results, std::apply(function, std::move(arguments)));
      }
    };
  }
};

/// Makes a function, usually a whole training step, run as one optimised plan.
///
///     auto step = static_graph([&](const Variable& x, const Variable& labels) {
///       return adam.minimize(softmax_cross_entropy(net(x), labels));
///     });
///
/// The function runs only to be recorded, a few times for each new kind of arguments. So the
/// numbers and arrays that it captures and the branches that it takes stay as they were then: pass
/// what changes as an argument. A number for a parameter of type Array or Variable is data, while a
/// parameter of type int or double gets a plan for each value. An optimizer's settings may change.
///
/// Parameters have plain types, not `auto`: Array, Variable, numbers, tuples and vectors of them,
/// and structs with `auto fields() { return std::tie(...); }`. Results have the same types. They
/// are constants, in memory of their own. Throws RecordingError for what it cannot replay, such
/// as a value read on the host. Calls from several threads take turns.
template <class Function>
auto static_graph(Function function, const StaticGraphOptions& options = {}) {
  const auto wrap = [&]<class Signature>(std::function<Signature> typed) {
    return StaticGraph<Signature>(std::move(typed), options);
  };
  return wrap(std::function(std::move(function)));
}

}  // namespace catena
