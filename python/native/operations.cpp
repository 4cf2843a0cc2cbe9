#include "operations.h"

#include <bit>

#include "catena/array/random.h"
#include "graph.h"

namespace catena::python {
namespace {

std::uint64_t global_revision = 1;
constinit thread_local bool is_hooked = false;

std::span<PyObject* const> items_in(const nb::tuple& arguments) {
  return {reinterpret_cast<PyTupleObject*>(arguments.ptr())->ob_item, arguments.size()};
}

}  // namespace

void adopt_global_settings() {
  if (std::exchange(adopted_settings, global_revision) != global_revision) {
    bridge("push_settings")();
  }
}

bool has_function_hooks() { return is_hooked; }

void follow_numpy_random() {
  if (this_thread.step != nullptr || this_thread.recomputation != nullptr) return;
  seed(std::bit_cast<std::uint64_t>(nb::cast<double>(bridge("draw_seed")())));
}

nb::object Operation::call(std::span<PyObject* const> arguments) const {
  if (!is_hooked || kind_ > Kind::random) [[likely]] {
    return call_unhooked(arguments);
  }
  nb::list given;
  for (PyObject* argument : arguments) given.append(nb::handle(argument));
  const nb::object unhooked = nb::cpp_function(
      [self = *this](const nb::args& again) { return self.call_unhooked(items_in(again)); });
  return bridge("call_hooked")(name_, unhooked, given);
}

nb::object Operation::call_unhooked(std::span<PyObject* const> arguments) const {
  if (arguments.size() != arity_) {
    fail<DtypeError>(name_, "takes {} arguments, but got {}", arity_, arguments.size());
  }
  adopt_global_settings();
  if (kind_ == Kind::random) follow_numpy_random();
  nb::object result = invoke_(*this, arguments.data());
  drop_pending();
  return result;
}

void Operation::run(const Reader& reader, void (*work)(void*), void* context) const {
  if (kind_ == Kind::backward) {
    const PassScope pass;
    const Unlocked unlocked;
    work(context);
  } else if (kind_ == Kind::waiting || reader.elements() >= kElementsWorthUnlocking) {
    const Unlocked unlocked;
    work(context);
  } else {
    work(context);
  }
}

void Table::add(const char* name, const Operation& operation) const {
  operations_.attr(name) = nb::cpp_function(
      [operation](const nb::args& arguments) { return operation.call(items_in(arguments)); },
      nb::name(name));
}

void add_operations(nb::module_& module) {
  module.def_submodule("ops");
  module.def("note_global_settings", [] { ++global_revision; });
  module.def("set_hooked", [](bool flag) { is_hooked = flag; });
  module.def("follow_numpy_random", follow_numpy_random);
}

}  // namespace catena::python
