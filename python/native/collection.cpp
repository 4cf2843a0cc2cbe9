#include "collection.h"

#include <unordered_map>
#include <vector>

#include "core/fork_safe_mutex.h"
#include "python_node.h"

namespace catena::python {
namespace {

/// Young collections are frequent, and would take time quadratic in the length of a graph. What
/// they do not see is left to a full one.
constexpr std::int64_t kNodesInYoungCollection = 1000;
bool is_full_collection = false;

/// Changed under its mutex, and read only while all is quiet.
std::unordered_map<const Node*, PyObject*>& node_properties() {
  static auto* const objects = new std::unordered_map<const Node*, PyObject*>;
  return *objects;
}

/// A walk that passes a cell or a node only once it has met all references to it.
class OwnedPart {
 public:
  int visit_from(const Variable& variable, visitproc visit, void* arg) {
    follow(variable);
    for (std::int64_t count = 0; !owned_.empty(); ++count) {
      if (!is_full_collection && count == kNodesInYoungCollection) break;
      const Node* node = owned_.back();
      owned_.pop_back();
      Py_VISIT(function_of(*node).ptr());
      if (const auto kept = node_properties().find(node); kept != node_properties().end()) {
        Py_VISIT(kept->second);
      }
      for (const Cell* input : node->inputs) follow(input);
    }
    return 0;
  }

 private:
  bool is_last_reference(const void* target, std::uint32_t references) {
    return references == 1 || ++met_[target] == references;
  }

  void follow(const Variable& first) {
    for (const Variable* variable = &first;;) {
      const Cell* cell = VariableAccess::cell(*variable);
      const bool is_handle = cell != nullptr && &variable->array() == &cell->array;
      if (is_handle && cell->handles != 1) return;
      follow(cell);
      if (!is_handle) return;
      variable = &cell->grad;
    }
  }

  void follow(const Cell* cell) {
    if (cell == nullptr || cell->creator == nullptr) return;
    if (is_last_reference(cell, cell->references) &&
        is_last_reference(cell->creator, cell->creator->references)) {
      owned_.push_back(cell->creator);
    }
  }

  std::unordered_map<const void*, std::uint32_t> met_;
  std::vector<const Node*> owned_;
};

}  // namespace

NodeProperty::~NodeProperty() {
  const std::scoped_lock lock(fork_safe_mutex<NodeProperty>());
  node_properties().erase(node_);
}

void NodeProperty::assign_to(const Node& node) {
  const std::scoped_lock lock(fork_safe_mutex<NodeProperty>());
  if (node_properties().emplace(&node, get().ptr()).second) node_ = &node;
}

int visit_owned_functions(const Variable& variable, visitproc visit, void* arg) noexcept {
  // The counts would change under the walk while another thread works without the GIL.
  if (!variable.requires_grad() || !is_quiet()) return 0;
  if (!has_python_nodes() && node_properties().empty()) return 0;
  return OwnedPart().visit_from(variable, visit, arg);
}

void add_collection(nb::module_& module) {
  module.def("note_collection", [](const nb::str& phase, const nb::dict& info) {
    is_full_collection =
        std::string_view(phase.c_str()) == "start" && nb::cast<int>(info["generation"]) == 2;
  });
}

}  // namespace catena::python
