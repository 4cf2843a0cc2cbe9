#include <catena/core/runtime.h>

#include "conformance/runner/expect.h"
#include "conformance/runner/replay.h"

namespace conformance {
namespace {

/// The gradient of the sum of the losses for each variable, where it has one.
ct::Variables gradients_of(const ct::Variables& losses, const ct::Variables& variables,
                           bool create_graph) {
  ct::Variables leaves;
  for (const ct::Variable& x : variables) {
    if (x.requires_grad()) leaves.push_back(x);
  }
  if (losses.empty()) return ct::Variables(variables.size());
  const ct::Variables found = ct::grad(losses, leaves, {.create_graph = create_graph});
  ct::Variables gradients;
  auto next = found.begin();
  for (const ct::Variable& x : variables)
    gradients.push_back(x.requires_grad() ? *next++ : ct::Variable());
  return gradients;
}

void check_gradients(const Json& recorded, const ct::Variables& inputs,
                     const ct::Variables& outputs) {
  const Expect expect(recorded);
  const ct::Variables gy = load_variables(recorded.at("gy"));
  const ct::Variables losses = weighted_sums(outputs, gy);
  // A function may have a fused backward pass for when no graph is built, so try both.
  expect.gradients("gx", gradients_of(losses, inputs, false), recorded.at("gx"));
  if (!recorded.contains("ggx")) return;
  const ct::Variables gx = gradients_of(losses, inputs, true);
  expect.gradients("gx with a graph", gx, recorded.at("gx"));

  ct::Variables wanted = inputs;
  wanted.insert(wanted.end(), gy.begin(), gy.end());
  const ct::Variables second =
      gradients_of(weighted_sums(gx, load_variables(recorded.at("ggx"))), wanted, false);
  const auto middle = second.begin() + std::ssize(inputs);
  expect.gradients("gx2", {second.begin(), middle}, recorded.at("gx2"));
  expect.gradients("ggy", {middle, second.end()}, recorded.at("ggy"));
}

bool is_refused(const Binding<Outputs>& function, const Json& call, Arguments& arguments) {
  try {
    call_binding(function, call, arguments);
    ct::synchronize();  // a GPU reports a bad index late
    return false;
  } catch (const ct::Error&) {
    return true;
  } catch (const IllFormed&) {
    return true;
  }
}

}  // namespace

void replay_function(const Json& recorded) {
  const Binding<Outputs>& function = find_binding(registered<Outputs>(), recorded.at("name"));
  const Scope scope{.inputs = load_variables(recorded.at("inputs"))};
  Arguments arguments = load_arguments(function.signature, recorded, scope);

  if (recorded.contains("error")) {
    if (!is_refused(function, recorded, arguments)) {
      throw Failure("accepted, but must be refused: " + recorded.at("error").get<std::string>());
    }
    arguments.require_all_read();
    return;
  }

  const Expect expect(recorded);
  const ct::Variables outputs = call_binding(function, recorded, arguments);
  expect.arrays("outputs", outputs, recorded.at("outputs"));
  for (const auto& [name, after] : optional_member(recorded, "after").items()) {
    expect.array(name, arguments[name].as<ct::Array>(), after);
  }
  if (recorded.contains("gy")) check_gradients(recorded, scope.inputs, outputs);
  expect.arrays("inputs", scope.inputs, recorded.at("inputs"));
}

}  // namespace conformance
