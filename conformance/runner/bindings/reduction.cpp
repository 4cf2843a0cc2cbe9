#include "conformance/runner/binding.h"

namespace conformance {
namespace {

/// `extra` are the arguments between the axis and the options.
template <class F, class... Extra>
Outputs call_reduction(F function, Arguments& a, const Extra&... extra) {
  const ct::Variable x = a.variable("x");
  const Value axis = a["axis"];
  ct::ReduceOptions options;
  a.read("keepdims", options.keepdims);
  if (axis.holds<double>()) refuse_unless(requires { function(x, 1.5, extra...); });
  if (!a.has("axis") && !a.has("keepdims")) {
    if constexpr (sizeof...(extra) == 0) return function(x);
  }
  return function(x, axis.as<ct::Axes>(), extra..., options);
}

template <class F>
Binding<Outputs> reduction(F function) {
  return {"x axis keepdims", [function](Arguments& a) { return call_reduction(function, a); }};
}

// Chainer has one function under both names, and C++ one with weights and one without.
Binding<Outputs> mean_or_average() {
  return {"x axis weights keepdims", [](Arguments& a) {
            const ct::Variable weights = a.variable("weights");
            return weights.defined() ? call_reduction(OVERLOADS(average), a, weights)
                                     : call_reduction(OVERLOADS(mean), a);
          }};
}

template <class F>
Binding<Outputs> along_one_axis(F function) {
  return {"x axis", [function](Arguments& a) {
            const ct::Variable x = a.variable("x");
            if (a["axis"].holds<Value::List>()) {
              refuse_unless(requires { function(x, ct::Axes{0, 1}); });
            }
            return positional<ct::Variable, std::optional<ct::Axis>>(function)(a);
          }};
}

Functions reduction_functions() {
  return {
      {"argmax", along_one_axis(OVERLOADS(argmax))},
      {"argmin", along_one_axis(OVERLOADS(argmin))},
      {"average", mean_or_average()},
      {"cumprod", along_one_axis(OVERLOADS(cumprod))},
      {"cumsum", along_one_axis(OVERLOADS(cumsum))},
      {"logsumexp", reduction(OVERLOADS(logsumexp))},
      {"max", reduction(OVERLOADS(max))},
      {"mean", mean_or_average()},
      {"min", reduction(OVERLOADS(min))},
      {"prod", reduction(OVERLOADS(prod))},
      {"sum", reduction(OVERLOADS(sum))},
  };
}

const Registration kReductionFunctions(reduction_functions());

}  // namespace
}  // namespace conformance
