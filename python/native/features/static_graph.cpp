#include "catena/static_graph/static_graph.h"

#include <memory>

#include "array/step_recording.h"
#include "bindings.h"
#include "catena/array/creation.h"
#include "catena/links/carried_state.h"
#include "graph.h"

namespace catena::python {
namespace {

using Words = std::vector<Integer>;
using Leaves = std::tuple<Variables, Words>;

/// The plans of one step. Python takes arguments and results apart, and lets one thread in at a
/// time.
class Plans {
 public:
  Plans(bool verify, double tolerance, Integer max_plans)
      : graph_(
            [this](const Variables& arrays, const Words& words) { return record(arrays, words); },
            {verify, tolerance, max_plans}) {}

  /// The body comes with each call, so that no cycle runs through this object.
  nb::object run(nb::handle body, nb::handle arguments, nb::handle key) {
    adopt_global_settings();
    Reader reader("static_graph");
    auto arrays = reader.read<Variables>(arguments);
    // The step may write to its arguments.
    for (Variable& each : arrays) {
      if (each.defined() && !each.requires_grad() && is_read_only(each.array())) {
        each = each.array().copy();
      }
    }
    const auto words = reader.read<Words>(key);
    if (this_thread.step == nullptr) require_idle();
    follow_numpy_random();
    const ConfigScope current(body_, body);
    Leaves results;
    {
      const PassScope pass;
      const Unlocked unlocked;
      results = graph_(arrays, words);
    }
    drop_pending();
    return to_python(std::move(results));
  }

  const StaticGraphBase& idle() const {
    require_idle();
    return graph_;
  }

 private:
  void require_idle() const {
    if (body_.is_valid()) fail<RecordingError>("static_graph", "the step is running already");
  }

  Leaves record(const Variables& arrays, const Words& words) const {
    const Locked locked;
    const StepGradients of_frozen_variables;
    const nb::object returned = body_(to_python(arrays), to_python(words));
    Reader reader("static_graph");
    return {reader.read<Variables>(returned[0]), reader.read<Words>(returned[1])};
  }

  nb::handle body_;
  StaticGraph<Leaves(const Variables&, const Words&)> graph_;
};

nb::dict statistics_of(const Plans& plans) {
  const StaticGraphStatistics of = plans.idle().statistics();
  nb::dict fields;
  fields["calls"] = of.calls;
  fields["recordings"] = of.recordings;
  fields["plans"] = of.plans;
  fields["launches"] = of.launches;
  fields["tasks"] = of.tasks;
  fields["arena_bytes"] = of.arena_bytes;
  fields["eager_bytes"] = of.eager_bytes;
  fields["seconds_to_plan"] = of.seconds_to_plan;
  return fields;
}

/// A constant over the array's own memory.
nb::object share_array(nb::handle object) {
  const std::optional<Array> array = borrow_array(object, Lifetime::outside);
  if (!array || !array->defined()) refuse_array("static_graph", object);
  return export_variable(*array);
}

/// A constant with the values that a contiguous NumPy array has now.
nb::object copy_as_host_data(nb::handle object, nb::handle device) {
  const std::optional<Array> array = borrow_array(object, Lifetime::outside);
  if (!array || !array->defined() || !array->is_contiguous() || !array->device().is_cpu()) {
    refuse_array("static_graph", object);
  }
  const View& view = view_of(*array);
  const auto there = using_device(Reader("static_graph").read<Device>(device));
  return export_variable(detail::copy_of(view.data, view.size, view.dtype, view.shape));
}

/// The plan that is being recorded holds while the function returns the same number.
void watch_in_step(nb::handle subject, nb::handle fingerprint) {
  if (this_thread.step == nullptr) return;
  this_thread.step->watch(subject.ptr(),
                          "an optimizer was changed, or a parameter frozen or thawed",
                          [held = std::make_shared<Held>(fingerprint)] {
                            const Locked locked;
                            return static_cast<std::size_t>(nb::cast<Integer>(held->get()()));
                          });
}

}  // namespace

void add_static_graph(nb::module_& module) {
  nb::class_<Plans>(module, "Plans")
      .def(nb::init<bool, double, Integer>())
      .def("run", &Plans::run)
      .def("describe", [](const Plans& plans) { return to_python(plans.idle().plan()); })
      .def("statistics", statistics_of)
      .def("reset", [](const Plans& plans) { plans.idle().reset(); });
  nb::class_<CarriedState>(module, "CarriedState")
      .def(nb::init<>())
      .def("get", [](const CarriedState& state) { return export_variable(state.get()); })
      .def(
          "set",
          [](const CarriedState& state, nb::handle value) {
            state.set(Reader("CarriedState").read<Variable>(value));
          },
          nb::arg().none())
      .def(
          "start_from",
          [](const CarriedState& state, nb::handle value) {
            const UnrecordedScope unrecorded;
            state.set(Reader("CarriedState").read<Variable>(value));
          },
          nb::arg().none());
  module.def("is_recording", [] { return this_thread.step != nullptr; });
  module.def("share_array", share_array);
  module.def("copy_as_host_data", copy_as_host_data);
  module.def("watch_in_step", watch_in_step);
  module.def("run_once", [](nb::handle function) {
    const InitializationScope really;
    return function();
  });
}

}  // namespace catena::python
