#include "conformance/runner/binding.h"

namespace conformance {
namespace {

// It can end the call, so it comes after the other arguments have been read.
template <class Reduce>
void read_reduce(Arguments& a, Reduce& reduce) {
  if (!a.has("reduce")) return;
  const auto name = a["reduce"].as<std::string>();
  if (name == "sum") refuse_unless(requires { Reduce::sum; });
  if (name == "other") refuse_unless(requires { Reduce::other; });
  if (name != "mean" && name != "no") throw Failure("the binding has no reduce " + name);
  reduce = name == "mean" ? Reduce::mean : Reduce::no;
}

void read_soft_target_loss(Arguments& a, ct::SoftTargetLoss& loss) {
  static const std::map<std::string, ct::SoftTargetLoss> kLosses{
      {"cross-entropy", ct::SoftTargetLoss::cross_entropy},
      {"kl-divergence", ct::SoftTargetLoss::kl_divergence}};
  if (a.has("soft_target_loss")) loss = kLosses.at(a["soft_target_loss"].as<std::string>());
}

Outputs call_softmax_cross_entropy(Arguments& a) {
  // These two trade memory for time and for a second order, which C++ always has.
  a.ignore("cache_score");
  a.ignore("enable_double_backprop");
  const ct::Variable x = a.variable("x");
  const ct::Variable t = a.variable("t");
  ct::SoftmaxCrossEntropyOptions options;
  a.read("normalize", options.normalize);
  a.read("class_weight", options.class_weight);
  a.read("ignore_label", options.ignore_label);
  read_soft_target_loss(a, options.soft_target_loss);
  read_reduce(a, options.reduce);
  return softmax_cross_entropy(x, t, options);
}

Outputs call_sigmoid_cross_entropy(Arguments& a) {
  const ct::Variable x = a.variable("x");
  const ct::Variable t = a.variable("t");
  ct::SigmoidCrossEntropyOptions options;
  a.read("normalize", options.normalize);
  read_reduce(a, options.reduce);
  return sigmoid_cross_entropy(x, t, options);
}

Outputs call_accuracy(Arguments& a) {
  ct::AccuracyOptions options;
  a.read("ignore_label", options.ignore_label);
  return accuracy(a.variable("y"), a.variable("t"), options);
}

Functions loss_functions() {
  return {
      {"accuracy", {"y t ignore_label", call_accuracy}},
      {"binary_accuracy", binary(ct::binary_accuracy, "y t")},
      {"mean_squared_error", binary(ct::mean_squared_error, "x0 x1")},
      {"sigmoid_cross_entropy", {"x t normalize reduce", call_sigmoid_cross_entropy}},
      {"softmax_cross_entropy",
       {"x t normalize cache_score class_weight ignore_label reduce enable_double_backprop "
        "soft_target_loss",
        call_softmax_cross_entropy}},
  };
}

const Registration kLossFunctions(loss_functions());

}  // namespace
}  // namespace conformance
