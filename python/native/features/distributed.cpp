// The communicator and the parts of distributed training that Python shares with C++.

#include "catena/distributed.h"

#include "bindings.h"
#include "distributed/gradient_mean.h"
#include "distributed/parameter_server.h"
#include "distributed/replicas.h"
#include "graph.h"

namespace catena::python {

template <>
inline constexpr const char* kChoices<distributed::Reduction> = "sum max min";

namespace {

namespace ranks = distributed;
using ranks::Communicator;

/// The variables themselves, which keep their gradients, rather than pinned copies.
Variables handles_of(nb::handle params) {
  Variables handles;
  for (const nb::handle item : params) {
    VariableObject& param = variable_in("update", item);
    if (cell_of(param) == nullptr) fail<ValueError>("update", "a parameter can have no gradient");
    Reader("update").read<Target>(item);
    handles.push_back(param.value);
  }
  return handles;
}

ranks::ModelValues model_values(nb::handle params, nb::handle persistents) {
  ranks::ModelValues model{handles_of(params), {}};
  for (const Target& each : Reader("Downpour").read<std::vector<Target>>(persistents)) {
    model.persistents.push_back(each.array);
  }
  return model;
}

template <class Work>
auto without_gil(const Work& work) {
  adopt_global_settings();
  const PassScope pass;
  const Unlocked unlocked;
  return work();
}

void add_collectives(const Table& table) {
  table.add("comm_rank", [](bool is_local) -> Integer {
    return is_local ? Communicator().local_rank() : Communicator().rank();
  });
  table.add("comm_size", []() -> Integer { return Communicator().size(); });
  table.add("comm_use_gpus", []() -> Integer { return Communicator().use_gpus().index(); });
  table.add("comm_barrier", [] {
    Communicator().barrier();
    return Variable();
  });
  table.add("comm_reduce", [](V x, ranks::Reduction how) {
    return Variable(Communicator().allreduce(x.array(), how));
  });
  table.add("comm_allreduce", [](V x) { return ranks::allreduce({}, x); });
  table.add("comm_broadcast", [](V x, int root) { return ranks::broadcast({}, x, root); });
  table.add("comm_allgather", [](V x) { return ranks::allgather({}, x); });
  table.add("comm_gather", [](V x, int root) { return ranks::gather({}, x, root); });
  table.add("comm_scatter",
            [](In<Variables> xs, int root) { return ranks::scatter({}, xs, root); });
  table.add("comm_send",
            [](V x, int destination, int tag) { return ranks::send({}, x, destination, tag); });
  table.add("comm_recv", [](int source, int tag) { return ranks::recv({}, source, tag); });
  table.add("comm_join", ranks::join);
  table.add("comm_weigh",
            [](V loss, Integer examples) { return ranks::weigh({}, loss, examples); });
  table.add("comm_require_same_model", [](In<std::vector<std::string>> lines) {
    ranks::require_same_model("Communicator", lines);
    return Variable();
  });
  table.add("comm_batch_normalization",
            [](V x, V gamma, V beta, double eps, In<Target> mean, In<Target> var, double decay,
               In<std::optional<Axes>> axis) {
              return ranks::batch_normalization({}, x, gamma, beta,
                                                {eps, mean.array, var.array, decay, axis});
            });
}

void add_gradient_mean(nb::module_& module) {
  using ranks::GradientMean;
  nb::class_<GradientMean>(module, "GradientMean")
      .def(
          "__init__",
          [](GradientMean* self, nb::handle dtype, Integer bucket_bytes) {
            new (self) GradientMean(
                {Reader("allreduce_grad_dtype").read<std::optional<Dtype>>(dtype), bucket_bytes});
          },
          nb::arg().none(), nb::arg())
      .def("go_backward",
           [](GradientMean& self, nb::handle params, nb::handle loss) {
             const Variables handles = handles_of(params);
             const auto root = Reader("update").read<Variable>(loss);
             without_gil([&] { self.go_backward(handles, root, {}); });
           })
      .def("average", [](GradientMean& self, nb::handle params) {
        const Variables handles = handles_of(params);
        without_gil([&] { self.average(handles); });
      });
}

void add_downpour(nb::module_& module) {
  using ranks::ParameterServer;
  nb::class_<ParameterServer>(module, "ParameterServer")
      .def(nb::init<Integer>())
      .def("receive",
           [](ParameterServer& self, nb::handle params, nb::handle persistents) {
             const ranks::ModelValues model = model_values(params, persistents);
             const auto [reports, staleness] = without_gil([&] { return self.receive(model); });
             return nb::make_tuple(nb::bytes(reports.data(), reports.size()), staleness);
           })
      .def("stop", [](ParameterServer& self, nb::handle params, nb::handle persistents) {
        const ranks::ModelValues model = model_values(params, persistents);
        without_gil([&] { self.stop(model); });
      });
  module.def("pull_weights", [](nb::handle params, nb::handle persistents) {
    const ranks::ModelValues model = model_values(params, persistents);
    return without_gil([&] { return ranks::pull_weights(model); });
  });
  module.def("push_gradients",
             [](nb::handle params, nb::handle persistents, const nb::bytes& reports) {
               const ranks::ModelValues model = model_values(params, persistents);
               const std::string text(reports.c_str(), reports.size());
               without_gil([&] { ranks::push_gradients(model, text); });
             });
}

}  // namespace

void add_distributed(nb::module_& module) {
  add_collectives(Table(module, Kind::waiting));
  add_gradient_mean(module);
  add_downpour(module);
}

}  // namespace catena::python
