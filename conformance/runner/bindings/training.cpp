#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

/// Calls the function that a case names.
ct::Variable call_named(const Value& name, const Value::List& arguments) {
  const Functions& functions = registered<Outputs>();
  const auto found = functions.find(name.as<std::string>());
  if (found == functions.end()) throw Failure("no function " + name.as<std::string>());
  Arguments given(found->second.signature, arguments, {});
  return found->second.adapter(given).at(0);
}

BoundLink make_classifier(Arguments& a) {
  ct::ClassifierOptions options;
  const auto read = [&](const std::string& name, ct::ClassifierOptions::Measure& measure) {
    if (!a.has(name)) return;
    measure = [function = a[name]](const ct::Variable& y, const ct::Variable& t) {
      return call_named(function, {Value(y), Value(t)});
    };
  };
  read("lossfun", options.lossfun);
  read("accfun", options.accfun);
  const auto predictor = a["predictor"].as<Value::List>();
  if (predictor.at(0).as<std::string>() != "Linear") throw Failure("the predictor is no Linear");
  const auto sizes = predictor.at(1).as<std::vector<std::int64_t>>();
  const auto link =
      std::make_shared<ct::Classifier<ct::Linear>>(ct::Linear(sizes.at(0), sizes.at(1)), options);
  const auto forward = [link](Arguments& call) {
    return (*link)(call.variable("x"), call.variable("t"));
  };
  return {link, {{"forward", {"x t", forward}}}};
}

BoundLink make_parameter_link(Arguments& a) {
  const auto link = std::make_shared<ct::ParameterLink>(a["array"].as<ct::Array>());
  return {link, {{"forward", {"", [link](Arguments& /*none*/) { return (*link)(); }}}}};
}

Outputs call_forget(Arguments& a) {
  const auto call = [function = a["func"]](const ct::Variable& x) {
    return call_named(function, {Value(x)});
  };
  return ct::forget(call, a.variable("x"));
}

const Registration kForget(Functions{{"forget", {"func x", call_forget}}});
const Registration kTrainingLinks(Table<BoundLink>{
    {"Classifier", {"predictor lossfun accfun", make_classifier}},
    {"Parameter", {"array", make_parameter_link}},
});

}  // namespace
}  // namespace conformance
