#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_split_axis(Arguments& a) {
  a.ignore("force_tuple");  // the result is always a list
  const ct::Variable x = a.variable("x");
  const Value cuts = a["indices_or_sections"];
  const auto axis = a["axis"].as<ct::Axis>();
  if (cuts.holds<std::int64_t>()) return split_axis(x, cuts.as<std::int64_t>(), axis);
  if (cuts.holds<ct::Array>())
    return split_axis(x, cuts.as<ct::Array>().to_vector<std::int64_t>(), axis);
  return split_axis(x, cuts.as<std::vector<std::int64_t>>(), axis);
}

Functions manipulation_functions() {
  using ct::Axes, ct::Axis, ct::Shape, ct::Variable, ct::Variables;
  return {
      {"broadcast", {"*xs", positional<Variables>(OVERLOADS(broadcast))}},
      {"broadcast_to", {"x shape", positional<Variable, Shape>(OVERLOADS(broadcast_to))}},
      {"cast", {"x typ", positional<Variable, ct::Dtype>(OVERLOADS(cast))}},
      {"concat", {"xs axis", positional<Variables, Axis>(OVERLOADS(concat))}},
      {"expand_dims", {"x axis", positional<Variable, Axis>(OVERLOADS(expand_dims))}},
      {"get_item", {"x slices", positional<Variable, std::vector<ct::Index>>(OVERLOADS(get_item))}},
      {"reshape", {"x shape", positional<Variable, Shape>(OVERLOADS(reshape))}},
      {"separate", {"x axis", positional<Variable, Axis>(OVERLOADS(separate))}},
      {"split_axis", {"x indices_or_sections axis force_tuple", call_split_axis}},
      {"squeeze", {"x axis", positional<Variable, Axes>(OVERLOADS(squeeze))}},
      {"stack", {"xs axis", positional<Variables, Axis>(OVERLOADS(stack))}},
      {"sum_to", {"x shape", positional<Variable, Shape>(OVERLOADS(sum_to))}},
      {"swapaxes", {"x axis1 axis2", positional<Variable, Axis, Axis>(OVERLOADS(swapaxes))}},
      {"transpose", {"x axes", positional<Variable, Axes>(OVERLOADS(transpose))}},
      {"where", {"condition x y", positional<Variable, Variable, Variable>(OVERLOADS(where))}},
  };
}

const Registration kManipulationFunctions(manipulation_functions());

}  // namespace
}  // namespace conformance
