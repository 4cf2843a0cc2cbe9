#include <unordered_map>

#include "autograd/node.h"
#include "autograd/reporter.h"
#include "catena/training/extensions.h"
#include "training/console.h"
#include "training/run_files.h"

namespace catena {
namespace {

/// Graphviz reads entities and backslashes even inside quotes.
std::string dot_text(std::string_view text) {
  std::string result;
  for (const char c : console::printable(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
    if (c == '&') result += "amp;";
  }
  return result;
}

class DotWriter {
 public:
  explicit DotWriter(const std::vector<NamedParameter>& names) {
    for (const auto& [name, param] : names) names_.try_emplace(VariableAccess::cell(param), name);
  }

  std::string write(const Variables& outputs) {
    for (const Variable& output : outputs) {
      const std::size_t end = declare(&output, "ellipse", kind_of(output));
      if (Cell* cell = VariableAccess::cell(output)) connect(*cell, end);
    }
    while (!waiting_.empty()) {
      const Node* node = waiting_.back();
      waiting_.pop_back();
      for (Cell* input : node->inputs) {
        if (input != nullptr) connect(*input, numbers_.at(node));
      }
    }
    return "digraph catena {\n" + lines_ + "}\n";
  }

 private:
  static std::string kind_of(const Variable& x) {
    return x.defined() ? to_string(x.shape()) + ", " + to_string(x.dtype()) : "variable";
  }

  std::size_t declare(const void* subject, const char* shape, const std::string& label) {
    const std::size_t number = numbers_.try_emplace(subject, numbers_.size()).first->second;
    lines_ += fmt::format("  n{} [shape={}, label=\"{}\"];\n", number, shape, dot_text(label));
    return number;
  }

  void connect(Cell& cell, std::size_t consumer) {
    const void* source = cell.creator != nullptr ? static_cast<void*>(cell.creator) : &cell;
    if (!numbers_.contains(source) && cell.creator != nullptr) {
      declare(source, "box", cell.creator->label());
      waiting_.push_back(cell.creator);
    } else if (!numbers_.contains(source)) {
      const auto name = names_.find(&cell);
      declare(source, "ellipse",
              (name != names_.end() ? name->second + ": " : "") + kind_of(try_handle(cell)));
    }
    lines_ += fmt::format("  n{} -> n{};\n", numbers_.at(source), consumer);
  }

  std::unordered_map<const Cell*, std::string> names_;
  std::unordered_map<const void*, std::size_t> numbers_;
  std::vector<const Node*> waiting_;
  std::string lines_;
};

}  // namespace

std::string to_dot(const Variables& outputs, const std::vector<NamedParameter>& names) {
  return DotWriter(names).write(outputs);
}

struct DumpGraph::Impl final : GraphWatcher {
  void see(const Variable& output) override {
    text =
        to_dot({output}, model != nullptr ? model->namedparams() : std::vector<NamedParameter>());
  }

  std::string path;
  const Link* model = nullptr;
  std::string text;
  bool has_run = false;
};

DumpGraph::DumpGraph(std::string path) : impl_(std::make_shared<Impl>()) {
  impl_->path = std::move(path);
  graph_watcher() = impl_;
}

DumpGraph::DumpGraph(std::string path, const Link& model) : DumpGraph(std::move(path)) {
  impl_->model = &model;
}

void DumpGraph::operator()() {
  if (!impl_->text.empty()) {
    replace_text({"DumpGraph", impl_->path}, std::exchange(impl_->text, {}));
  } else if (!impl_->has_run) {
    console::warn("DumpGraph has seen no backward pass yet; make it before the step's first call");
  }
  impl_->has_run = true;
}

}  // namespace catena
