#include "bindings.h"
#include "collection.h"
#include "graph.h"
#include "python_node.h"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  namespace python = catena::python;
  // Graphs that a program leaves in its globals are no leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    if (!thrown) python::park_thread();
    try {
      std::rethrow_exception(thrown);
    } catch (const catena::Error&) {
      python::set_python_error();
    }
  });
  python::import_numpy();
  for (const auto add :
       {python::add_operations, python::add_variable_type, python::add_collection,
        python::add_graph, python::add_python_nodes, python::add_elementwise_functions,
        python::add_array_functions, python::add_network_functions, python::add_loss_functions,
        python::add_distributions, python::add_optimizers, python::add_static_graph,
        python::add_dnc, python::add_distributed, python::add_runtime}) {
    add(module);
  }
}
