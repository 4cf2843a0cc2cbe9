#pragma once

#include "operations.h"

// Each adds one file's part of `catena._core`.
namespace catena::python {

void add_elementwise_functions(nb::module_& module);
void add_array_functions(nb::module_& module);
void add_network_functions(nb::module_& module);
void add_loss_functions(nb::module_& module);
void add_distributions(nb::module_& module);
void add_optimizers(nb::module_& module);
void add_static_graph(nb::module_& module);
void add_dnc(nb::module_& module);
void add_distributed(nb::module_& module);
void add_runtime(nb::module_& module);

}  // namespace catena::python
