#pragma once

#include <catena/catena.h>

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conformance/runner/failure.h"

namespace conformance {

namespace ct = catena;

/// An argument as Python has it.
class Value {
 public:
  using None = std::monostate;
  using List = std::vector<Value>;
  using Content = std::variant<None, bool, std::int64_t, double, std::string, List, ct::Array,
                               ct::Variable, ct::Slice, ct::Ellipsis>;

  Value() = default;
  explicit Value(Content content) : content_(std::move(content)) {}

  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(content_);
  }

  /// The value as the type that C++ takes in its place. Throws Failure if it has no such form.
  template <class T>
  T as() const {
    return convert(std::type_identity<T>());
  }

 private:
  template <class T>
  using To = std::type_identity<T>;

  // A new type of argument needs one more of these.
  Value convert(To<Value> /*type*/) const { return *this; }
  int convert(To<int>) const;
  double convert(To<double>) const;
  ct::Array convert(To<ct::Array>) const;
  ct::Variable convert(To<ct::Variable>) const;
  ct::Axis convert(To<ct::Axis>) const;
  ct::Axes convert(To<ct::Axes>) const;
  ct::Shape convert(To<ct::Shape>) const;
  ct::Size2 convert(To<ct::Size2>) const;
  ct::SizeN convert(To<ct::SizeN>) const;
  ct::Dtype convert(To<ct::Dtype>) const;
  ct::Index convert(To<ct::Index>) const;
  ct::Initializer convert(To<ct::Initializer>) const;

  template <class T>
  std::optional<T> convert(To<std::optional<T>> /*type*/) const {
    return holds<None>() ? std::nullopt : std::optional(as<T>());
  }

  /// One value stands for a list of one.
  template <class T>
  std::vector<T> convert(To<std::vector<T>> /*type*/) const {
    if (!holds<List>()) return {as<T>()};
    std::vector<T> items;
    for (const Value& item : std::get<List>(content_)) items.push_back(item.as<T>());
    return items;
  }

  template <class T>
  T convert(To<T> /*type*/) const {
    if (!holds<T>()) throw Failure("an argument has a type that the binding does not take");
    return std::get<T>(content_);
  }

  Content content_;
};

}  // namespace conformance
