#pragma once

#include <type_traits>

#include "conformance/runner/binding.h"

namespace conformance {

/// The values of an enumeration by Chainer's strings.
template <class Enum>
using Choices = std::map<std::string, Enum>;

inline const Choices<ct::Reduce> kMeanOrNo{{"mean", ct::Reduce::mean}, {"no", ct::Reduce::no}};

/// Sets an enumerated option if it was given. The cases' bad string, "other", ends the call, so
/// this comes after the other arguments have been read.
template <class Enum>
void read_choice(Arguments& a, const std::string& name, Enum& option,
                 const std::type_identity_t<Choices<Enum>>& choices) {
  if (!a.has(name)) return;
  const auto given = a[name].as<std::string>();
  if (given == "other") refuse_unless(requires { Enum::other; });
  if (!choices.contains(given)) throw Failure("the binding has no " + name + " " + given);
  option = choices.at(given);
}

}  // namespace conformance
