#include "conformance/runner/value.h"

namespace conformance {

int Value::convert(To<int> /*type*/) const { return static_cast<int>(as<std::int64_t>()); }

double Value::convert(To<double> /*type*/) const {
  return holds<double>() ? std::get<double>(content_) : static_cast<double>(as<std::int64_t>());
}

ct::Array Value::convert(To<ct::Array> /*type*/) const {
  return holds<None>() ? ct::Array() : convert<ct::Array>(To<ct::Array>());
}

ct::Variable Value::convert(To<ct::Variable> /*type*/) const {
  return holds<ct::Variable>() ? std::get<ct::Variable>(content_) : as<ct::Array>();
}

ct::Axis Value::convert(To<ct::Axis> /*type*/) const { return as<std::int64_t>(); }

ct::Axes Value::convert(To<ct::Axes> /*type*/) const {
  return holds<None>() ? ct::all_axes : ct::Axes(as<std::vector<int>>());
}

ct::Shape Value::convert(To<ct::Shape> /*type*/) const {
  return ct::Shape(as<std::vector<std::int64_t>>());
}

ct::Size2 Value::convert(To<ct::Size2> /*type*/) const {
  if (!holds<List>()) return as<std::int64_t>();
  const auto sizes = as<std::vector<std::int64_t>>();
  if (sizes.size() != 2) throw Failure("a size is not a pair");
  return {sizes[0], sizes[1]};
}

ct::SizeN Value::convert(To<ct::SizeN> /*type*/) const {
  return holds<None>() ? ct::SizeN() : as<ct::Shape>();
}

ct::Dtype Value::convert(To<ct::Dtype> /*type*/) const {
  return ct::parse_dtype(as<std::string>());
}

ct::Index Value::convert(To<ct::Index> /*type*/) const {
  if (holds<None>()) return ct::newaxis;
  if (holds<ct::Ellipsis>()) return ct::ellipsis;
  if (holds<ct::Slice>()) return as<ct::Slice>();
  if (holds<ct::Array>()) return as<ct::Array>();
  return as<std::int64_t>();
}

ct::Initializer Value::convert(To<ct::Initializer> /*type*/) const {
  if (holds<ct::Array>()) return as<ct::Array>();
  return as<double>();
}

}  // namespace conformance
