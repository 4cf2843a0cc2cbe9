#include "conformance/runner/timing.h"

#include <algorithm>
#include <chrono>

namespace conformance {
namespace {

constexpr std::size_t kMinTimedCalls = 3;

double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double median_of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

ct::Array noise_like(const ct::Variable& like, const ct::Array& noise) {
  const ct::Array rows = broadcast_to(noise, {like.size() / noise.size() + 1, noise.size()});
  const ct::Array flat = rows.reshape({-1})[ct::slice(0, like.size())];
  return flat.reshape(like.shape()).astype(like.dtype()).copy();
}

Json fingerprint(const ct::Variables& values, const ct::Array& noise) {
  double squares = 0;
  double projection = 0;
  for (const ct::Variable& value : values) {
    if (!value.defined()) continue;
    const ct::Array wide = value.array().astype(ct::float64);
    squares += sum(wide * wide).item<double>();
    projection += sum(wide * noise_like(wide, noise)).item<double>();
  }
  return {squares, projection};
}

ct::Variables differentiable(ct::Variables variables) {
  std::erase_if(variables, [](const ct::Variable& x) { return !x.requires_grad(); });
  return variables;
}

/// Stands for the function before the timed one, and takes its gradient as it comes. A leaf would
/// get a copy of a gradient that is a view, which inside a network no function pays for.
class GradientTaker : public ct::FunctionNode {
 public:
  explicit GradientTaker(ct::Variables& taken) : taken_(&taken) {}
  ct::Arrays forward(const ct::Arrays& inputs) override { return inputs; }
  ct::Variables backward(const ct::Variables& grad_outputs) override {
    taken_->push_back(grad_outputs[0]);
    return ct::Variables(1);
  }

 private:
  ct::Variables* taken_;
};

}  // namespace

Json time_function(const Json& call) {
  const Binding<Outputs>& function = find_binding(registered<Outputs>(), call.at("name"));
  Scope scope{.inputs = load_variables(call.at("inputs"))};
  const ct::Variables leaves = differentiable(scope.inputs);
  ct::Variables taken;
  for (ct::Variable& x : scope.inputs) {
    if (x.requires_grad()) x = apply_function(GradientTaker(taken), {x})[0];
  }
  Arguments arguments = load_arguments(function.signature, call, scope);
  const ct::Array noise = load_array(call.at("noise"));

  ct::GradOptions options;
  const auto backward = [&](const ct::Variables& ys) {
    if (!ys.empty()) ct::grad(ys, leaves, options);
    return std::exchange(taken, {});
  };
  const ct::Variables first = call_binding(function, call, arguments);
  for (const ct::Variable& y : differentiable(first)) {
    options.grad_outputs.emplace_back(noise_like(y, noise));
  }
  const Json check = {fingerprint(first, noise),
                      fingerprint(backward(differentiable(first)), noise)};

  std::vector<double> forward;
  std::vector<double> both;
  const double end = clock_seconds() + call.at("budget").get<double>();
  while (forward.size() < kMinTimedCalls || clock_seconds() < end) {
    double start = clock_seconds();
    const Outputs outputs = function.adapter(arguments);
    forward.push_back(clock_seconds() - start);
    const ct::Variables ys = differentiable(outputs);
    start = clock_seconds();
    const ct::Variables gradients = backward(ys);
    both.push_back(forward.back() + clock_seconds() - start);
  }
  return {{"forward", median_of(forward)}, {"both", median_of(both)}, {"check", check}};
}

}  // namespace conformance
