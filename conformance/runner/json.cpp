#include "conformance/runner/json.h"

namespace conformance {
namespace {

Value load_special(const std::string& kind, const Json& detail, const Scope& scope) {
  if (kind == "input") return Value(scope.inputs.at(detail));
  if (kind == "output") return Value(scope.outputs.at(detail.at(0)).at(detail.at(1)));
  if (kind == "function") return Value(detail.get<std::string>());
  if (kind == "link") {
    return Value(Value::List{load_value(detail.at("name")), load_value(detail.at("args"))});
  }
  if (kind == "sampler") return Value(load_array(detail));  // what it returns
  if (kind == "ellipsis") return Value(ct::ellipsis);
  if (kind == "coo") {
    const Json parts = {detail.at("values"), detail.at("row"), detail.at("col"),
                        detail.at("shape")};
    return load_value(parts, scope);
  }
  if (kind == "slice") {
    const auto bounds = load_value(detail).as<std::vector<std::optional<std::int64_t>>>();
    return Value(ct::slice(bounds.at(0), bounds.at(1), bounds.at(2).value_or(1)));
  }
  throw Failure("the runner cannot make an argument of the kind " + kind);
}

}  // namespace

const Json& optional_member(const Json& object, const std::string& key) {
  static const Json kNull;
  return object.contains(key) ? object.at(key) : kNull;
}

ct::Array load_array(const Json& array) {
  if (array.is_null()) return {};
  if (array.at("data").is_string()) return ct::load_npy(array.at("data"));
  const ct::Dtype dtype = ct::parse_dtype(array.at("dtype").get<std::string>());
  const ct::Shape shape(array.at("shape").get<std::vector<std::int64_t>>());
  if (dtype == ct::bool_) return ct::array(array.at("data").get<std::vector<bool>>(), shape);
  if (is_integer(dtype)) {
    return ct::array(array.at("data").get<std::vector<std::int64_t>>(), shape).astype(dtype);
  }
  std::vector<double> values;
  for (const Json& value : array.at("data")) {
    values.push_back(value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>());
  }
  return ct::array(values, shape).astype(dtype);
}

ct::Variables load_variables(const Json& arrays) {
  ct::Variables variables;
  for (const Json& array : arrays) {
    variables.push_back(array.is_null() ? ct::Variable() : ct::variable(load_array(array)));
  }
  return variables;
}

Value load_value(const Json& value, const Scope& scope) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return Value(value.get<bool>());
  if (value.is_number_integer()) return Value(value.get<std::int64_t>());
  if (value.is_number()) return Value(value.get<double>());
  if (value.is_string()) return Value(value.get<std::string>());
  if (value.is_array()) {
    Value::List items;
    for (const Json& item : value) items.push_back(load_value(item, scope));
    return Value(items);
  }
  if (value.contains("data")) return Value(load_array(value));
  if (value.size() != 1) throw Failure("an argument is malformed: " + value.dump());
  return load_special(value.begin().key(), value.begin().value(), scope);
}

Arguments load_arguments(std::string_view signature, const Json& call, const Scope& scope) {
  Value::List positional;
  for (const Json& value : optional_member(call, "args")) {
    positional.push_back(load_value(value, scope));
  }
  Keywords keywords;
  for (const auto& [name, value] : optional_member(call, "kwargs").items()) {
    keywords.emplace(name, load_value(value, scope));
  }
  return {signature, positional, keywords};
}

ct::ConfigScope<ct::Config> use_config(const Json& call) {
  ct::Config config = ct::config();
  for (const auto& [name, value] : optional_member(call, "config").items()) {
    if (name != "train") throw Failure("unknown setting " + name);
    config.train = value;
  }
  return {ct::config(), config};
}

}  // namespace conformance
