#include <map>

#include "conformance/runner/expect.h"
#include "conformance/runner/replay.h"

namespace conformance {
namespace {

/// The array of a parameter or a persistent value.
ct::Array member_array(const ct::Link& link, const std::string& path) {
  for (const auto& [name, param] : link.namedparams()) {
    if (name == path) return param.array();
  }
  for (const auto& [name, value] : link.namedpersistents()) {
    if (name == path) return *value;
  }
  throw Failure("the link has no " + path);
}

void load_members(const ct::Link& link, const Json& members, std::size_t count_in_link) {
  for (const auto& [path, recorded] : members.items()) {
    const ct::Array member = member_array(link, path);
    const ct::Array value = load_array(recorded);
    if (member.shape() != value.shape() || member.dtype() != value.dtype()) {
      throw Failure(path + " is " + to_string(member.dtype()) + " " + to_string(member.shape()) +
                    ", expected " + to_string(value.dtype()) + " " + to_string(value.shape()));
    }
    member.assign(value);
  }
  if (members.size() != count_in_link) throw Failure("the link has more members than Chainer's");
}

void expect_members(const Expect& expect, const std::string& when, const ct::Link& link,
                    const Json& members) {
  for (const auto& [path, recorded] : members.items()) {
    expect.array(when + path, member_array(link, path), recorded);
  }
}

Outputs run_step(const BoundLink& bound, const Json& step, const Scope& scope) {
  const std::string method = step.value("method", "forward");
  if (!bound.methods.contains(method)) throw Failure("the link has no method " + method);
  return call_binding(bound.methods.at(method), step, scope);
}

BoundLink make_link(const Json& recorded) {
  BoundLink bound =
      call_binding(find_binding(registered<BoundLink>(), recorded.at("name")), recorded);
  if (recorded.value("lazy", false)) {
    const Json& first = recorded.at("steps").at(0);
    run_step(bound, first, {.inputs = load_variables(first.at("inputs"))});
    if (bound.methods.contains("reset_state")) run_step(bound, {{"method", "reset_state"}}, {});
  }
  return bound;
}

std::string step_name(std::size_t index) { return "step " + std::to_string(index) + " "; }

}  // namespace

void replay_link(const Json& recorded) {
  const Expect expect(recorded);
  const auto dtype = ct::using_config(&ct::Config::dtype,
                                      ct::parse_dtype(recorded.at("dtype").get<std::string>()));
  const BoundLink bound = make_link(recorded);
  const ct::Link& link = *bound.link;
  expect_members(expect, "initial ", link, optional_member(recorded, "initial"));
  load_members(link, recorded.at("params"), link.namedparams().size());
  load_members(link, optional_member(recorded, "persistent"), link.namedpersistents().size());
  link.cleargrads();

  const Json& steps = recorded.at("steps");
  Scope scope;
  std::vector<ct::Variables> inputs;
  ct::Variables losses;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    scope.inputs = inputs.emplace_back(load_variables(steps[i].at("inputs")));
    const ct::Variables& outputs = scope.outputs.emplace_back(run_step(bound, steps[i], scope));
    expect.arrays(step_name(i) + "outputs", outputs, steps[i].at("outputs"));
    expect_members(expect, step_name(i), link, optional_member(steps[i], "persistent"));
    const ct::Variables sums = weighted_sums(outputs, load_variables(steps[i].at("gy")));
    losses.insert(losses.end(), sums.begin(), sums.end());
  }

  if (!losses.empty()) ct::add(losses).backward();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    ct::Variables gx;
    for (const ct::Variable& x : inputs[i]) gx.emplace_back(x.grad());
    expect.gradients(step_name(i) + "gx", gx, steps[i].at("gx"));
  }
  for (const auto& [path, param] : link.namedparams()) {
    expect.gradient("gradient of " + path, param.grad(), recorded.at("grads").at(path));
  }
}

}  // namespace conformance
