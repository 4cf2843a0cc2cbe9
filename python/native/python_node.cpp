#include "python_node.h"

#include <atomic>
#include <memory>
#include <vector>

#include "autograd/pass_manners.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/manipulation.h"
#include "graph.h"
#include "operations.h"

namespace catena::python {
namespace {

constinit std::atomic<std::int64_t> python_nodes = 0;

/// How a FunctionNode finds its node, which owns it.
struct NodeLink {
  /// Null once the graph has let go of the node.
  Node* get() const {
    if (*node != running) wait_until_quiet();
    return *node;
  }

  /// The node whose `backward` this thread is in, which the pass keeps alive.
  static inline constinit thread_local Node* running = nullptr;
  std::shared_ptr<std::atomic<Node*>> node = std::make_shared<std::atomic<Node*>>();
};

class PythonNode final : public Node {
 public:
  PythonNode(nb::handle function, const Variables& given) : held_(function) {
    for (const Variable& x : given) {
      kinds_.push_back(x.defined() ? Kind{x.shape(), x.dtype(), x.device()} : Kind{});
    }
    *link_.node = this;
    ++python_nodes;
  }

  ~PythonNode() override {
    *link_.node = nullptr;
    --python_nodes;
  }

  nb::handle held() const { return held_.get(); }
  const NodeLink& link() const { return link_; }

  std::string label() const override {
    const Locked locked;
    return nb::str(nb::object(held().attr("label"))).c_str();
  }

  void backward(Backward& pass) override {
    Variables gradients = call_backward(pass);
    for (std::size_t index = 0; index < gradients.size(); ++index) {
      Variable& gradient = gradients[index];
      if (!gradient.defined()) continue;
      const auto& [shape, dtype, device] = kinds_[index];
      constexpr const char* kText = "backward returned a gradient {} {} for input {}, which is {}";
      if (gradient.shape() != shape) {
        fail<ShapeError>(label(), kText, "of shape", gradient.shape(), index, shape);
      }
      if (gradient.device() != device) {
        fail<DeviceError>(label(), kText, "on", gradient.device(), index, device);
      }
      if (!pass.creates_graph()) gradient = gradient.detach();
      // NumPy widens results unasked, and Chainer lets that pass.
      pass.add(index, gradient.dtype() == dtype ? std::move(gradient) : cast(gradient, dtype));
    }
  }

 private:
  struct Kind {
    Shape shape;
    Dtype dtype = bool_;
    Device device;
  };

  /// By input.
  Variables call_backward(const Backward& pass) {
    const Locked locked;
    const ConfigScope<Node*> running(NodeLink::running, this);
    for (const Saved& value : saved) {
      if (!value.array.defined() || version_of(value.array) == value.version) continue;
      report_changed_value(*this, value.source < 0 ? "output" : "input",
                           value.source < 0 ? ~value.source : value.source, value.array.shape());
    }
    std::vector<std::int64_t> needed;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (pass.needs(index)) needed.push_back(static_cast<std::int64_t>(index));
    }
    Variables given;
    for (std::size_t index = 0; index < output_count; ++index) given.push_back(pass.grad(index));
    const nb::object returned =
        held().attr("_run_backward")(to_python(needed), to_python(given), pass.creates_graph());

    Variables found = Reader("backward").read<Variables>(returned);
    Variables gradients(inputs.size());
    for (std::size_t k = 0; k < std::min(needed.size(), found.size()); ++k) {
      gradients[needed[k]] = std::move(found[k]);
    }
    return gradients;
  }

  Held held_;
  std::vector<Kind> kinds_;
  NodeLink link_;
};

/// Joins the outputs, new variables without a graph, to the inputs. Gives None if none needs that.
nb::object record_function(nb::handle function, const nb::tuple& inputs, const nb::tuple& outputs,
                           nb::handle retained_inputs, nb::handle retained_outputs) {
  adopt_global_settings();
  Reader reader(kPythonFunction);
  const auto kept_inputs = reader.read<std::vector<std::int64_t>>(retained_inputs);
  const auto kept_outputs = reader.read<std::vector<std::int64_t>>(retained_outputs);
  Variables xs;
  for (const nb::handle input : inputs) xs.push_back(pinned(variable_in("apply", input)));
  std::vector<const Variable*> edges;
  for (const Variable& x : xs) edges.push_back(&x);
  if (!is_recorded(edges)) return nb::none();

  Variables ys;
  bool has_floats = false;
  for (const nb::handle output : outputs) {
    const VariableObject& made = variable_in("apply", output);
    const Variable& y = made.value;
    // A gradient could not pass through it, and would be missed in silence.
    if (!y.defined() && made.array != nullptr &&
        nb::cast<bool>(bridge("is_inexact")(nb::handle(made.array)))) {
      refuse_array(nb::str(nb::object(function.attr("label"))).c_str(), made.array);
    }
    ys.push_back(y.defined() ? y.detach() : Variable(empty({}, bool_, Device())));
    has_floats |= is_floating(ys.back().dtype());
  }
  if (!has_floats) return nb::none();

  auto node = std::make_unique<PythonNode>(function, xs);
  const NodeLink link = node->link();
  for (const std::int64_t index : kept_inputs) {
    if (xs.at(index).defined()) node->save_input(index, xs[index].array());
  }
  for (const std::int64_t index : kept_outputs) node->save_output(index, ys.at(index).array());
  {
    const OriginScope origin(kPythonFunction);
    connect(std::move(node), edges, ys);
  }
  for (std::size_t index = 0; index < ys.size(); ++index) {
    VariableObject& output = variable_in("apply", outputs[index]);
    output.wants_grad = ys[index].requires_grad();
    if (output.wants_grad) output.value = std::move(ys[index]);
  }
  return nb::cast(link);
}

/// Puts a retained value, in a new variable, back at its place: input `source`, or output
/// `~source`.
void rejoin(const NodeLink& link, nb::handle variable, int source) {
  VariableObject& target = variable_in("get_retained_inputs", variable);
  Node* node = link.get();
  if (node == nullptr || !target.value.defined() || target.value.requires_grad()) return;
  const auto is_it = [&](const Node::Saved& value) {
    const Array& given = target.value.array();
    return value.source == source && value.array.defined() &&
           value.array.shape() == given.shape() && value.array.dtype() == given.dtype() &&
           value.array.device() == given.device();
  };
  if (!std::ranges::any_of(node->saved, is_it) || !is_floating(target.value.dtype())) return;
  if (source < 0) {
    node->references.fetch_add(1, std::memory_order_relaxed);
    target.value = VariableAccess::adopt(new_output_cell(target.value.array(), *node, ~source));
  } else if (Cell* cell = node->inputs[source]) {
    target.value = VariableAccess::revive(target.value.array(), cell);
  }
  target.wants_grad = target.value.requires_grad();
}

}  // namespace

nb::handle function_of(const Node& node) {
  if (node.function != kPythonFunction) return {};
  const auto* own_node = dynamic_cast<const PythonNode*>(&node);
  return own_node != nullptr ? own_node->held() : nb::handle();
}

bool has_python_nodes() { return python_nodes != 0; }

void add_python_nodes(nb::module_& module) {
  nb::class_<NodeLink>(module, "NodeLink").def("rejoin", rejoin).def("creator", [](NodeLink& link) {
    return export_creator(link.get());
  });
  module.def("record_function", record_function);
}

}  // namespace catena::python
