#pragma once

#include "conformance/runner/binding.h"

// What the bindings of links share.
namespace conformance {

using Size = std::optional<std::int64_t>;

/// Chainer's links take the sizes (in, out), (None, out) or (out).
template <class L, class... Rest>
std::shared_ptr<L> with_sizes(const Value& first, const Value& second, const Rest&... rest) {
  const auto in = first.as<Size>();
  const auto out = second.as<Size>();
  if (in && out) return std::make_shared<L>(*in, *out, rest...);
  return std::make_shared<L>(out ? *out : in.value(), rest...);
}

template <class Options>
Options weight_options(Arguments& a) {
  Options options;
  if (a.has("nobias")) options.bias = !a["nobias"].as<bool>();
  a.read("initialW", options.initialW);
  a.read("initial_bias", options.initial_bias);
  return options;
}

template <class L>
Binding<Outputs> plain_forward(const std::shared_ptr<L>& link) {
  return {"x", [link](Arguments& a) { return (*link)(a.variable("x")); }};
}

/// A method without arguments or results.
template <class L, class Method>
Binding<Outputs> command(const std::shared_ptr<L>& link, Method method) {
  return {"", [link, method](Arguments& /*none*/) {
            std::invoke(method, *link);
            return Outputs();
          }};
}

}  // namespace conformance
