#include "autograd/debug.h"

#include <algorithm>

#include "autograd/hook_list.h"
#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"

namespace catena {
namespace {

bool has_nan(const Variable* x) {
  return x != nullptr && x->defined() && is_floating(x->dtype()) &&
         any(isnan(x->array())).item<bool>();
}

std::string full_name(const char* composite, const std::string& label) {
  return composite == nullptr || composite == label ? label : composite + (" (in " + label + ")");
}

}  // namespace

void check_forward(const std::string& label, InputList inputs, std::span<const Variable> outputs) {
  if (is_forward_watched()) {
    Arrays arrays;
    for (const Variable* input : inputs)
      arrays.push_back(input != nullptr ? input->array() : Array());
    show_forward(label, std::move(arrays), outputs);
  }
  check_outputs(label, inputs, outputs);
}

void check_outputs(const std::string& label, InputList inputs, std::span<const Variable> outputs) {
  // Within a backward pass the node that is running is the one to name.
  if (this_thread.in_backward || !this_thread.config.debug) return;
  const FunctionScope scope("debug", FunctionScope::Unannounced());
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!has_nan(&outputs[index])) continue;
    fail<NanError>(full_name(this_thread.composite, label),
                   "the forward pass {} NaN in output {}, of shape {}",
                   std::ranges::any_of(inputs, has_nan) ? "was given a NaN and left" : "made a",
                   index, outputs[index].shape());
  }
}

void check_gradient(const Node& node, std::size_t input, const Variable& gradient) {
  if (!has_nan(&gradient)) return;
  fail<NanError>(full_name(node.composite, node.label()),
                 "the backward pass made a NaN in the gradient of input {}, of shape {}", input,
                 gradient.shape());
}

}  // namespace catena
