#include "graph.h"

#include <ctime>
#include <unordered_set>

#include "autograd/pass_manners.h"
#include "catena/autograd/forget.h"
#include "catena/autograd/grad.h"
#include "catena/functions/calculus.h"
#include "collection.h"
#include "operations.h"
#include "python_node.h"

namespace catena::python {
namespace {

/// Guarded by the GIL.
std::unordered_set<PassScope*>& running_passes() {
  static auto* const passes = new std::unordered_set<PassScope*>;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    std::erase_if(*passes, [](const PassScope* pass) { return !pass->is_on_this_thread(); });
  });
  return *passes;
}

/// Lets Ctrl-C end a long pass.
void check_signals_now_and_then() {
  constexpr std::int64_t kInterval = 100'000'000;
  static constinit thread_local std::int64_t last = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const std::int64_t tick = (now.tv_sec * 1'000'000'000 + now.tv_nsec) / kInterval;
  if (std::exchange(last, tick) == tick) return;
  const Locked locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void tolerate_changed_value(const std::string& message) {
  const Locked locked;
  bridge("meet_changed_value")(message.c_str());
}

void show_backward(const char* event, const BackwardCall& call) {
  // A FunctionNode calls the hooks by itself.
  if (call.function == kPythonFunction) return;
  const Locked locked;
  bridge("show_backward")(event, to_python(std::string(call.function)),
                          to_python(std::string(call.label)), to_python(call.grad_outputs));
}

/// A counted reference to a cell or a node.
template <class Target, void (*Release)(Target*) noexcept>
class GraphReference {
 public:
  explicit GraphReference(Target& target) : target_(&target) {
    target.references.fetch_add(1, std::memory_order_relaxed);
  }
  GraphReference(const GraphReference& other) : GraphReference(*other.target_) {}
  GraphReference& operator=(const GraphReference&) = delete;
  ~GraphReference() {
    Release(target_);
    drop_pending();
  }

  Target& get() const { return *target_; }
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(target_); }

 private:
  Target* target_;
};

using Place = GraphReference<Cell, release_edge>;
using Creator = GraphReference<Node, release>;

nb::object export_place(Cell* cell) {
  return cell != nullptr ? nb::cast(Place(*cell)) : nb::none();
}

void cut(Cell* cell, void (Variable::*how)() const) {
  if (cell == nullptr) return;
  wait_until_quiet();
  PassScope::spare_graph(*cell);
  const ConfigScope is_spared(this_thread.in_backward, false);
  // Only the cell matters.
  (VariableAccess::revive(allocate({}, bool_, Device()), cell).*how)();
  drop_pending();
}

void add_inspection(nb::module_& module) {
  nb::class_<Place>(module, "Place")
      .def_prop_ro("address", &Place::address)
      .def_prop_ro("output", [](const Place& place) { return place.get().output; })
      .def("variable", [](const Place& place) { return variable_at(place.get()); })
      .def("creator", [](const Place& place) { return export_creator(place.get().creator); })
      .def("unchain", [](const Place& place) { cut(&place.get(), &Variable::unchain); });

  nb::class_<Creator>(module, "Creator")
      .def_prop_ro("address", &Creator::address)
      .def_prop_ro("output_count", [](const Creator& node) { return node.get().output_count; })
      .def("label", [](const Creator& node) { return to_python(node.get().label()); })
      .def("name", [](const Creator& node) { return node.get().function; })
      .def("function",
           [](const Creator& node) {
             const nb::handle function = function_of(node.get());
             return function.is_valid() ? nb::borrow(function) : nb::none();
           })
      .def("inputs", [](const Creator& node) {
        nb::list places;
        for (Cell* input : node.get().inputs) places.append(export_place(input));
        return places;
      });

  module.def("place_of", [](nb::handle object) {
    VariableObject& variable = variable_in("node", object);
    list_variable(variable);
    return export_place(cell_of(variable));
  });
  module.def("unchain_backward", [](nb::handle object) {
    cut(VariableAccess::cell(variable_in("unchain_backward", object).value),
        &Variable::unchain_backward);
  });
}

/// A variable that is differentiated for, or from, in any mode.
Variable endpoint(VariableObject& variable) {
  const auto recording = force_backprop_mode();
  return pinned(variable);
}

void go_backward(nb::handle root, bool retain_grad, bool create_graph) {
  adopt_global_settings();
  const Variable from = endpoint(variable_in("backward", root));
  {
    const PassScope pass;
    const Unlocked unlocked;
    from.backward({.retain_grad = retain_grad, .create_graph = create_graph});
  }
  drop_pending();
}

nb::object call_forgetting(nb::handle function, nb::handle arguments) {
  adopt_global_settings();
  const auto kept = std::make_shared<NodeProperty>(function);
  Variables ys = forget(
      [kept](const Variables& xs) {
        const Locked locked;
        return Reader("forget").read<Variables>(
            kept->get()(to_python(xs), config().in_recomputing));
      },
      Reader("forget").read<Variables>(arguments));
  // If the graph has taken the function, its node made every result that has a gradient.
  const auto made = std::ranges::find_if(ys, &Variable::requires_grad);
  if (kept.use_count() > 1 && made != ys.end())
    kept->assign_to(*VariableAccess::cell(*made)->creator);
  return to_python(std::move(ys));
}

}  // namespace

nb::object export_creator(Node* node) {
  return node != nullptr ? nb::cast(Creator(*node)) : nb::none();
}

PassScope::PassScope()
    : manners_(pass_manners, {tolerate_changed_value, has_python_nodes() || has_function_hooks(),
                              check_signals_now_and_then}) {
  running_passes().insert(this);
  if (has_function_hooks() && this_thread.watcher == nullptr) {
    hooked_.emplace(static_cast<FunctionHook&>(*this));
  }
}

PassScope::~PassScope() {
  running_passes().erase(this);
  for (Node* node : spared_) release(node);
}

void PassScope::spare_graph(const Cell& cell) {
  if (running_passes().empty() || cell.creator == nullptr) return;
  std::vector<Node*> nodes{cell.creator};
  std::unordered_set<const Node*> seen{cell.creator};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Cell* input : nodes[next]->inputs) {
      Node* creator = input != nullptr ? input->creator : nullptr;
      if (creator != nullptr && seen.insert(creator).second) nodes.push_back(creator);
    }
  }
  for (PassScope* pass : running_passes()) {
    pass->spared_.insert(pass->spared_.end(), nodes.begin(), nodes.end());
    for (Node* node : nodes) node->references.fetch_add(1, std::memory_order_relaxed);
  }
}

void PassScope::backward_preprocess(const BackwardCall& call) {
  show_backward("backward_preprocess", call);
}

void PassScope::backward_postprocess(const BackwardCall& call) {
  show_backward("backward_postprocess", call);
}

void add_graph(nb::module_& module) {
  add_inspection(module);
  module.def("backward", go_backward);
  module.def("forget", call_forgetting);

  const Table table(module, Kind::backward);
  table.add("grad", [](In<Variables> outputs, In<Variables> inputs, In<Variables> seeds,
                       bool create_graph) {
    return grad(outputs, inputs, {seeds, create_graph});
  });
  table.add("jacobian", [](V y, V x, bool create_graph) { return jacobian(y, x, {create_graph}); });
  table.add("hessian", [](V y, V x, bool create_graph) { return hessian(y, x, {create_graph}); });
  table.add("hvp", [](V y, In<Variables> xs, In<Variables> vs, bool create_graph) {
    return hvp(y, xs, vs, {create_graph});
  });
  table.add("jvp", [](V y, In<Variables> xs, In<Variables> vs, bool create_graph) {
    return jvp(y, xs, vs, {create_graph});
  });
}

}  // namespace catena::python
