#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "array/internal.h"
#include "autograd/backward.h"
#include "autograd/node.h"

// How a function joins the graph. In a FunctionScope it computes its result on arrays, and then:
//
//     return record("name", {&x}, std::move(y), {.outputs = 1}, [](Backward& pass) {
//       pass.add(0, ...pass.grad()...pass.output()...);
//     });
//
// The rule must not capture a Variable, which would make a cycle, or a caller's Array, whose
// changes would go unnoticed: list it among the inputs and keep it.
namespace catena {

/// A function's inputs. A null or absent one gets no gradient.
using InputList = std::span<const Variable* const>;

/// Which values the backward rule reads: bit i stands for input or output i.
struct Keep {
  std::uint32_t inputs = 0;
  std::uint32_t outputs = 0;
};

constexpr std::uint32_t bit_if(bool condition, int bit) { return condition ? 1U << bit : 0U; }

inline bool is_recorded(InputList inputs) {
  if (!this_thread.config.enable_backprop) return false;
  for (const Variable* input : inputs) {
    if (input != nullptr && input->requires_grad()) return true;
  }
  return false;
}

/// Gives a node its edges, and makes it the creator of the outputs, which come in as constants.
/// Those that are not floats stay constants.
void connect(std::unique_ptr<Node> node, InputList inputs, std::span<Variable> outputs,
             Keep keep = {});

/// Whether debug mode or a function hook wants to see what each function computes.
inline bool is_forward_checked() {
  return this_thread.config.debug || this_thread.watcher != nullptr;
}

/// Shows a call to the hooks, and in debug mode throws NanError if an output holds a NaN. Call it
/// only if `is_forward_checked()`.
void check_forward(const std::string& label, InputList inputs, std::span<const Variable> outputs);

template <class Rule>
class RuleNode final : public Node {
 public:
  RuleNode(const char* name, Rule rule) : name_(name), rule_(std::move(rule)) {}
  std::string label() const override { return name_; }
  void backward(Backward& pass) override { rule_(pass); }

 private:
  const char* name_;
  Rule rule_;
};

/// The rule runs only if some input needs a gradient, so with one input it need not ask.
template <class Rule>
void record_all(const char* name, InputList inputs, std::span<Variable> outputs, Keep keep,
                Rule rule) {
  if (is_forward_checked()) check_forward(name, inputs, outputs);
  if (is_recorded(inputs)) {
    const FunctionScope scope(name, FunctionScope::Unannounced());
    connect(std::make_unique<RuleNode<Rule>>(name, std::move(rule)), inputs, outputs, keep);
  }
}

template <class Rule>
Variable record(const char* name, std::initializer_list<const Variable*> inputs, Array output,
                Keep keep, Rule rule) {
  Variable result(std::move(output));
  record_all(name, {inputs.begin(), inputs.size()}, {&result, 1}, keep, std::move(rule));
  return result;
}

/// Marks the scope of a public function made of others, so that debug mode can name it. It is a
/// FunctionScope too.
class Composite {
 public:
  explicit Composite(const char* name) : scope_(name), outer_(this_thread.composite) {
    if (outer_ == nullptr) this_thread.composite = name;
  }
  Composite(const Composite&) = delete;
  Composite& operator=(const Composite&) = delete;
  ~Composite() { this_thread.composite = outer_; }

 private:
  FunctionScope scope_;
  const char* outer_;
};

}  // namespace catena
