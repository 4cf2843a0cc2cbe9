#include "catena/autograd/function_node.h"

#include <cxxabi.h>

#include <cstdlib>
#include <set>
#include <typeinfo>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "core/fork_safe_mutex.h"

namespace catena {
namespace {

struct Signature {
  Shape shape;
  Dtype dtype;
  Device device;
};

/// The call that a FunctionNode's protected members speak of. It is not kept in the object, so
/// that the public class has no state, and passes on two threads can share one.
struct Call {
  const FunctionNode* function;
  /// In the forward pass.
  const Arrays* inputs = nullptr;
  std::vector<std::size_t> retained_inputs = {};
  std::vector<std::size_t> retained_outputs = {};
  /// In the backward pass.
  Backward* pass = nullptr;
  std::size_t input_count = 0;
};

thread_local Call* current_call = nullptr;

Call& call_of(const FunctionNode& function, const char* member, bool in_backward) {
  Call* call = current_call;
  if (call == nullptr || call->function != &function || (call->pass != nullptr) != in_backward) {
    fail<GraphError>(function.label(), "{} can be called only in the {} pass", member,
                     in_backward ? "backward" : "forward");
  }
  return *call;
}

template <class E>
[[noreturn]] void refuse(const FunctionNode& function, std::string_view expectation) {
  std::string inputs;
  for (const Array& input : *call_of(function, "expect", false).inputs) {
    inputs +=
        (inputs.empty() ? "" : ", ") + to_string(input.dtype()) + " " + to_string(input.shape());
  }
  fail<E>(function.label(), "expected {}, but the inputs are [{}]", expectation, inputs);
}

void check_position(const FunctionNode& function, const char* role, std::size_t position,
                    std::size_t count) {
  if (position >= count) {
    fail<IndexError>(function.label(), "there is no {} {} among {}", role, position, count);
  }
}

constexpr const char* kUnnamed = "FunctionNode";

/// The label as a name that lives as long as the process. A label is slow to make, so it is asked
/// for only where a profiler, a recorder or a hook would see it.
const char* lasting_name(const FunctionNode& function) {
  // Labels that differ at each call must not fill the memory.
  constexpr std::size_t kMostNames = 10'000;
  if (this_thread.sink == nullptr && this_thread.profile == nullptr &&
      this_thread.watcher == nullptr) {
    return kUnnamed;
  }
  const std::string label = function.label();
  const std::scoped_lock lock(fork_safe_mutex<FunctionNode>());
  static auto* const names = new std::set<std::string>;
  if (names->size() >= kMostNames && !names->contains(label)) return kUnnamed;
  return names->insert(label).first->c_str();
}

class UserNode final : public Node {
 public:
  UserNode(std::unique_ptr<FunctionNode> function, const Arrays& xs, const Arrays& ys)
      : function_(std::move(function)) {
    for (const Array& x : xs) input_types_.push_back({x.shape(), x.dtype(), x.device()});
    for (const Array& y : ys) output_types_.push_back({y.shape(), y.dtype(), y.device()});
  }

  std::string label() const override { return function_->label(); }

  void backward(Backward& pass) override {
    // A profiler may have started since the forward pass.
    const OriginScope origin(Node::function == kUnnamed ? lasting_name(*function_) : Node::function,
                             true);
    Variables given;
    for (const auto& [shape, dtype, device] : output_types_) {
      const Variable& gradient = pass.grad(given.size());
      given.push_back(gradient.defined() ? gradient : zeros(shape, dtype, device));
    }
    Call call{.function = function_.get(), .pass = &pass, .input_count = inputs.size()};
    const ConfigScope scope(current_call, &call);
    Variables gradients = function_->backward(given);
    if (gradients.size() != inputs.size()) {
      fail<GraphError>(label(), "backward returned {} gradients for {} inputs", gradients.size(),
                       inputs.size());
    }
    for (std::size_t index = 0; index < gradients.size(); ++index) {
      Variable& gradient = gradients[index];
      if (!pass.needs(index) || !gradient.defined()) continue;
      check_fit(index, gradient);
      pass.add(index, pass.creates_graph() ? std::move(gradient) : gradient.detach());
    }
  }

 private:
  void check_fit(std::size_t input, const Variable& gradient) const {
    constexpr const char* kText = "backward returned a gradient of {} for input {}, which is {}";
    const auto& [shape, dtype, device] = input_types_[input];
    if (gradient.shape() != shape) fail<ShapeError>(label(), kText, gradient.shape(), input, shape);
    if (gradient.dtype() != dtype) fail<DtypeError>(label(), kText, gradient.dtype(), input, dtype);
    if (gradient.device() != device) {
      fail<DeviceError>(label(), kText, gradient.device(), input, device);
    }
  }

  std::unique_ptr<FunctionNode> function_;
  std::vector<Signature> input_types_;
  std::vector<Signature> output_types_;
};

}  // namespace

std::string FunctionNode::label() const {
  const char* mangled = typeid(*this).name();
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  const std::string name = demangled != nullptr ? demangled.get() : mangled;
  const std::size_t scope = name.rfind("::", name.find('<'));
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

Variables FunctionNode::apply(std::unique_ptr<FunctionNode> function, const Variables& inputs) {
  if (function == nullptr) fail<ValueError>("apply", "the function is null");
  const FunctionScope name(lasting_name(*function));
  Arrays xs;
  std::vector<const Variable*> sources;
  for (const Variable& input : inputs) {
    if (!input.defined()) fail<ValueError>(function->label(), "input {} has no array", xs.size());
    xs.push_back(input.array());
    sources.push_back(&input);
  }

  Call call{.function = function.get(), .inputs = &xs};
  Arrays ys;
  {
    const ConfigScope scope(current_call, &call);
    const auto unrecorded = no_backprop_mode();
    function->check_type_forward(xs);
    ys = function->forward(xs);
  }
  Variables outputs(ys.begin(), ys.end());
  for (std::size_t index = 0; index < ys.size(); ++index) {
    if (!ys[index].defined()) fail<ValueError>(function->label(), "output {} has no array", index);
  }
  for (const std::size_t index : call.retained_outputs) {
    check_position(*function, "output", index, ys.size());
  }
  if (is_forward_checked()) check_forward(function->label(), sources, outputs);
  if (!is_recorded(sources)) return outputs;

  auto node = std::make_unique<UserNode>(std::move(function), xs, ys);
  for (const std::size_t index : call.retained_inputs) node->save_input(index, xs[index]);
  for (const std::size_t index : call.retained_outputs) node->save_output(index, ys[index]);
  connect(std::move(node), sources, outputs);
  return outputs;
}

void FunctionNode::expect(bool condition, std::string_view expectation) const {
  if (!condition) refuse<ShapeError>(*this, expectation);
}

void FunctionNode::expect_dtype(bool condition, std::string_view expectation) const {
  if (!condition) refuse<DtypeError>(*this, expectation);
}

void FunctionNode::retain_inputs(std::initializer_list<std::size_t> positions) {
  Call& call = call_of(*this, "retain_inputs", false);
  for (const std::size_t position : positions) {
    check_position(*this, "input", position, call.inputs->size());
    call.retained_inputs.push_back(position);
  }
}

void FunctionNode::retain_outputs(std::initializer_list<std::size_t> positions) {
  auto& retained = call_of(*this, "retain_outputs", false).retained_outputs;
  retained.insert(retained.end(), positions);
}

Variable FunctionNode::retained_input(std::size_t position) const {
  return call_of(*this, "retained_input", true).pass->input(position);
}

Variable FunctionNode::retained_output(std::size_t position) const {
  return call_of(*this, "retained_output", true).pass->output(position);
}

bool FunctionNode::needs_grad(std::size_t position) const {
  const Call& call = call_of(*this, "needs_grad", true);
  check_position(*this, "input", position, call.input_count);
  return call.pass->needs(position);
}

}  // namespace catena
