// Settings, devices, memory, files and the profiler.

#include "catena/core/runtime.h"

#include "bindings.h"
#include "catena/array/creation.h"
#include "catena/io/profiler.h"
#include "catena/io/safetensors.h"

namespace catena::python {
namespace {

Device device_at(nb::handle index) { return Reader("device").read<Device>(index); }
std::string text_in(nb::handle text) { return Reader("safetensors").read<std::string>(text); }

void add_settings(nb::module_& module) {
  const auto flag = [&](const char* name, bool Config::*setting) {
    module.def(
        name,
        [setting](nb::handle value) { config().*setting = Reader("config").read<bool>(value); },
        nb::arg().none());
  };
  flag("set_train", &Config::train);
  flag("set_enable_backprop", &Config::enable_backprop);
  flag("set_debug", &Config::debug);
  flag("set_tf32", &Config::tf32);
  flag("set_deterministic", &Config::deterministic);
  flag("set_in_recomputing", &Config::in_recomputing);
  module.def("set_dtype",
             [](nb::handle dtype) { config().dtype = convert_dtype("config", dtype); });
  module.def(
      "set_product_dtype",
      [](nb::handle given) {
        const auto dtype = Reader("mixed_precision").read<std::optional<Dtype>>(given);
        // It refuses a type that is not a half type.
        if (dtype) static_cast<void>(mixed_precision(*dtype));
        config().product_dtype = dtype;
      },
      nb::arg().none());
  module.def("version", [] { return to_python(version()); });
  module.def("instruction_set", [] { return to_python(instruction_set()); });
  module.def("num_threads", num_threads);
  module.def("set_num_threads", set_num_threads);
}

void add_devices(nb::module_& module) {
  module.def("cuda_device_count", cuda_device_count);
  module.def("device_name", [](nb::handle at) { return to_python(device_name(device_at(at))); });
  module.def("cuda_stream", [](nb::handle at) {
    return reinterpret_cast<std::uintptr_t>(cuda_stream(device_at(at)));
  });
  module.def("synchronize", [](nb::handle at) {
    const Device device = device_at(at);
    const Unlocked unlocked;
    synchronize(device);
  });
  module.def("memory_statistics", [](nb::handle at) {
    const MemoryStatistics of = memory_statistics(device_at(at));
    nb::dict fields;
    fields["in_use"] = of.in_use;
    fields["peak_in_use"] = of.peak_in_use;
    fields["reserved"] = of.reserved;
    fields["peak_reserved"] = of.peak_reserved;
    fields["capacity"] = of.capacity;
    fields["allocations"] = of.allocations;
    fields["driver_allocations"] = of.driver_allocations;
    return fields;
  });
  module.def("release_memory", release_memory);
  module.def("dlpack_capsule", dlpack_capsule);
}

void add_array_routines(nb::module_& module) {
  const Table table(module, Kind::internal);
  table.add("empty", [](In<Shape> shape, Dtype dtype, Device device) {
    return Variable(empty(shape, dtype, device));
  });
  table.add("full", [](In<Shape> shape, Scalar value, Dtype dtype, Device device) {
    return Variable(full(shape, value, dtype, device));
  });
  table.add("full_like", [](V model, Scalar value, Dtype dtype) {
    const Array result = allocate_like(view_of(model.array()), dtype);
    result.fill(value);
    return Variable(result);
  });
  table.add("detach", [](V x) { return x.detach(); });
  table.add("transfer", [](V x, Device device) { return Variable(x.array().to(device)); });
  table.add("assign", [](In<Target> target, V value) {
    target.array.assign(value.array().to(target.array.device()));
    return Variable();
  });
  module.def("take_value", [](nb::handle target, nb::handle source) {
    take_array(variable_in("array", target), variable_in("array", source).value.array());
  });
}

void add_files(nb::module_& module) {
  module.def("save_safetensors",
             [](nb::handle path, const nb::dict& arrays, const nb::dict& metadata) {
               NamedArrays named;
               for (const nb::handle entry : arrays.items()) {
                 named[text_in(entry[0])] = Reader("save_safetensors").read<Array>(entry[1]);
               }
               SafetensorsOptions options;
               for (const nb::handle entry : metadata.items())
                 options.metadata[text_in(entry[0])] = text_in(entry[1]);
               const std::string file = text_in(path);
               const Unlocked unlocked;
               save_safetensors(file, named, options);
             });
  module.def("load_safetensors", [](nb::handle path) {
    nb::dict arrays;
    // A view of the mapped file would end the process if another program cut the file short.
    for (const auto& [name, array] : load_safetensors(text_in(path))) {
      arrays[to_python(name)] = export_variable(array.copy());
    }
    return arrays;
  });
  module.def("load_safetensors_metadata", [](nb::handle path) {
    nb::dict metadata;
    for (const auto& [name, text] : load_safetensors_metadata(text_in(path))) {
      metadata[to_python(name)] = to_python(text);
    }
    return metadata;
  });
}

void add_profiler(nb::module_& module) {
  nb::class_<Profiler>(module, "Profiler")
      .def("__init__",
           [](Profiler* self, Integer max_events) { new (self) Profiler({max_events}); })
      .def("stop", &Profiler::stop)
      .def("table", [](const Profiler& self) { return to_python(self.table()); })
      .def("save_trace",
           [](const Profiler& self, nb::handle path) { self.save_trace(text_in(path)); })
      .def("rows", [](const Profiler& self) {
        nb::list rows;
        for (const ProfileRow& row : self.rows()) {
          rows.append(nb::make_tuple(to_python(row.function), row.is_backward, row.calls,
                                     row.seconds, row.bytes));
        }
        return rows;
      });
}

}  // namespace

void add_runtime(nb::module_& module) {
  add_settings(module);
  add_devices(module);
  add_array_routines(module);
  add_files(module);
  add_profiler(module);
}

}  // namespace catena::python
