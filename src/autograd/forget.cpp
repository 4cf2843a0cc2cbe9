#include "catena/autograd/forget.h"

#include <algorithm>
#include <unordered_set>

#include "array/recomputation.h"
#include "autograd/pass.h"
#include "autograd/record.h"

namespace catena {
namespace {

using ForgottenFunction = std::function<Variables(const Variables&)>;

// An array, since nodes are told by its address.
constexpr char kForgetName[] = "forget";  // NOLINT(modernize-avoid-c-arrays)

/// One call of the function, with its graph. Even the first has one, since that is how captured
/// variables are found. It needs no more memory than the second will.
struct ForgottenRun {
  ForgottenRun(const ForgottenFunction& function, const Variables& xs, Arrays& states,
               bool is_first) {
    const ConfigScope<const char*> marked(this_thread.composite, kForgetName);
    Recomputation run(states, is_first);
    outputs = function(xs);
    if (!is_first) run.require_all_used();
  }

  /// The cells from outside the call that its outputs depend on, but for leaves that are gone.
  std::vector<Cell*> sources() const {
    std::vector<Cell*> found;
    std::vector<Cell*> waiting;
    std::unordered_set<const void*> seen;
    for (const Variable& output : outputs) waiting.push_back(VariableAccess::cell(output));
    while (!waiting.empty()) {
      Cell* cell = waiting.back();
      waiting.pop_back();
      if (cell == nullptr) continue;
      const Node* node = cell->creator;
      // The order alone would not do: another thread's clock may be ahead.
      if (node != nullptr && node->order > start && node->composite == kForgetName) {
        if (seen.insert(node).second) {
          waiting.insert(waiting.end(), node->inputs.begin(), node->inputs.end());
        }
      } else if ((node != nullptr || cell->handles != 0) && seen.insert(cell).second) {
        found.push_back(cell);
      }
    }
    return found;
  }

  /// Every node of the call is newer.
  std::uint64_t start = this_thread.clock;
  Variables outputs;
};

/// Its inputs are the arguments, and then the captured variables.
class ForgetNode final : public Node {
 public:
  /// An output that has a gradient, and its place among the function's.
  struct Output {
    std::size_t position;
    Shape shape;
    Dtype dtype;
  };

  ForgetNode(ForgottenFunction function, const Variables& xs, Arrays states,
             std::vector<Output> outputs)
      : function_(std::move(function)), states_(std::move(states)), outputs_(std::move(outputs)) {
    for (const Variable& x : xs) is_given_.push_back(x.defined());
    config_.in_recomputing = true;
  }

  std::string label() const override { return kForgetName; }

  void backward(Backward& pass) override {
    const ForgottenRun run = run_again(pass);
    std::vector<Cell*> roots;
    Variables seeds;
    for (std::size_t index = 0; index < outputs_.size(); ++index) {
      if (!pass.grad(index).defined()) continue;
      roots.push_back(VariableAccess::cell(run.outputs[outputs_[index].position]));
      seeds.push_back(pass.take_grad(index));
    }
    std::vector<Cell*> wanted;
    std::unordered_set<const Cell*> seen;
    for (Cell* input : inputs) {
      wanted.push_back(pass.needs(wanted.size()) && seen.insert(input).second ? input : nullptr);
    }
    // One input may depend on another. The outer pass will see to that.
    Pass inner(Pass::Keeps::wanted, pass.creates_graph(), !pass.creates_graph());
    const std::span results = inner.run(roots, seeds, wanted, run.start);
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (results[index].gradient.defined()) pass.add(index, std::move(results[index].gradient));
    }
  }

 private:
  ForgottenRun run_again(const Backward& pass) {
    Variables xs(is_given_.size());
    for (std::size_t index = 0; index < xs.size(); ++index) {
      if (!is_given_[index]) continue;
      const Array& array = pass.input_array(index);
      xs[index] = inputs[index] != nullptr ? VariableAccess::revive(array, inputs[index]) : array;
    }
    for (std::size_t index = xs.size(); index < inputs.size(); ++index) {
      const Variable captured = try_handle(*inputs[index]);
      if (captured.defined() && !Variable(pass.input_array(index)).is(captured.array())) {
        fail<GraphError>(kForgetName,
                         "a captured variable got another array after the forward pass");
      }
    }
    this_thread.clock = std::max(this_thread.clock, order);
    const ConfigScope as_before(this_thread.config, config_);
    ForgottenRun run(function_, xs, states_, false);
    require_same_as_first(run);
    return run;
  }

  void require_same_as_first(const ForgottenRun& run) const {
    const auto is_back = [&](const Output& output) {
      if (output.position >= run.outputs.size()) return false;
      const Variable& y = run.outputs[output.position];
      return y.requires_grad() && y.shape() == output.shape && y.dtype() == output.dtype;
    };
    const std::unordered_set<const Cell*> known(inputs.begin(), inputs.end());
    const auto is_known = [&](const Cell* cell) { return known.contains(cell); };
    if (!std::ranges::all_of(outputs_, is_back) || !std::ranges::all_of(run.sources(), is_known)) {
      fail<GraphError>(kForgetName,
                       "the function's second run used or returned other variables than its "
                       "first; pass what changes as an argument");
    }
  }

  ForgottenFunction function_;
  Config config_ = config();
  std::vector<bool> is_given_;
  Arrays states_;
  std::vector<Output> outputs_;
};

}  // namespace

Variables forget(ForgottenFunction function, const Variables& xs) {
  if (!function) fail<ValueError>(kForgetName, "the function is empty");
  if (!config().enable_backprop) return function(xs);
  Arrays states;
  ForgottenRun run(function, xs, states, true);
  const std::vector<Cell*> sources = run.sources();
  if (sources.empty()) return std::move(run.outputs);

  Variables results;
  std::vector<ForgetNode::Output> outputs;
  for (std::size_t position = 0; position < run.outputs.size(); ++position) {
    const Variable& y = run.outputs[position];
    if (!y.requires_grad()) continue;
    results.push_back(y.detach());
    outputs.push_back({position, y.shape(), y.dtype()});
  }
  Variables inputs = xs;
  for (Cell* cell : sources) {
    if (std::ranges::count(xs, cell, VariableAccess::cell) != 0) continue;
    // Only its place in the graph matters of a value that has no handle left.
    const Variable handle = try_handle(*cell);
    inputs.push_back(handle.defined() ? handle : VariableAccess::revive(results[0].array(), cell));
  }

  auto node = std::make_unique<ForgetNode>(std::move(function), xs, std::move(states), outputs);
  std::vector<const Variable*> edges;
  for (const Variable& input : inputs) {
    if (input.defined()) node->save_input(edges.size(), input.array());
    edges.push_back(&input);
  }
  const FunctionScope scope(kForgetName, FunctionScope::Unannounced());
  connect(std::move(node), edges, results);
  for (std::size_t index = 0; index < results.size(); ++index) {
    run.outputs[outputs[index].position] = std::move(results[index]);
  }
  return std::move(run.outputs);
}

Variable forget(Variable (*function)(const Variable&), const Variable& x) {
  if (function == nullptr) fail<ValueError>(kForgetName, "the function is empty");
  return forget([function](const Variable& given) { return function(given); }, x);
}

}  // namespace catena
