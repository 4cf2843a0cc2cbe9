#include <map>

#include "conformance/runner/expect.h"
#include "conformance/runner/replay.h"

namespace conformance {
namespace {

using NamedParameters = std::map<std::string, ct::Parameter>;

void set_up(BoundOptimizer& bound, const NamedParameters& params, const Json& recorded) {
  ct::Optimizer& optimizer = bound.optimizer();
  if (recorded.value("fp32_update", false)) optimizer.use_fp32_update();
  for (const Json& call : optional_member(recorded, "hooks")) {
    const ct::OptimizerHook hook =
        call_binding(find_binding(registered<ct::OptimizerHook>(), call.at("name")), call);
    if (call.contains("param")) {
      optimizer.add_hook(hook, params.at(call.at("param")));
    } else {
      optimizer.add_hook(hook);
    }
  }
  for (const auto& [param, own] : optional_member(recorded, "param_hyperparameters").items()) {
    for (const auto& [name, value] : own.items()) {
      bound.set_for(params.at(param), name, load_value(value));
    }
  }
  for (const Json& param : optional_member(recorded, "frozen")) params.at(param).disable_update();
}

void expect_hyperparameters(BoundOptimizer& bound, const Json& recorded) {
  for (const auto& [name, value] : recorded.items()) {
    const double wanted =
        value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>();
    if (bound.get(name) != wanted) {
      throw Failure(name + " is " + Json(bound.get(name)).dump() + ", expected " + value.dump());
    }
  }
}

void run_update(BoundOptimizer& bound, const NamedParameters& params, const Json& step,
                const Expect& expect) {
  for (const auto& [name, value] : optional_member(step, "set").items()) {
    bound.set(name, load_value(value));
  }
  for (const auto& [name, param] : params) param.set_grad(load_array(step.at("grads").at(name)));
  bound.optimizer().update();

  const std::string when = " after update " + step.at("t").dump();
  if (bound.optimizer().t() != step.at("t").get<std::int64_t>()) throw Failure("t is wrong" + when);
  for (const auto& [name, param] : params) {
    expect.array(name + when, param.array(), step.at("params").at(name));
  }
}

}  // namespace

void replay_optimizer(const Json& recorded) {
  const OptimizerFactory make =
      call_binding(find_binding(registered<OptimizerFactory>(), recorded.at("name")), recorded);

  ct::Link link;
  NamedParameters params;
  for (const auto& [name, value] : recorded.at("params").items()) {
    params.emplace(name, link.add(name, ct::Parameter(load_array(value))));
  }
  const std::unique_ptr<BoundOptimizer> bound = make(link);
  expect_hyperparameters(*bound, optional_member(recorded, "hyperparameters"));
  set_up(*bound, params, recorded);

  const Expect expect(recorded);
  for (const Json& step : recorded.at("steps")) run_update(*bound, params, step, expect);
  for (const auto& [param, state] : optional_member(recorded, "state").items()) {
    const std::string owner = " of " + param;
    for (const auto& [name, value] : state.items()) {
      expect.array(name + owner, bound->optimizer().state(params.at(param), name), value);
    }
  }
}

}  // namespace conformance
