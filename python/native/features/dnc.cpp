// The DNC computes with the parameters of its Python link, which are bound to it before each call.

#include "catena/models/dnc.h"

#include <memory>

#include "bindings.h"
#include "links/members.h"
#include "models/dnc_state.h"

namespace catena::python {

template <>
inline constexpr const char* kChoices<DNCController> = "lstm feed_forward";
template <>
inline constexpr const char* kChoices<DNCLinks> = "dense sparse none";

namespace {

DNCOptions dnc_options(const nb::dict& given) {
  DNCOptions options;
  const auto take = [&]<class T>(const char* name, T& field) {
    field = Reader("DNC").read<T>(given[name]);
  };
  take("hidden_size", options.hidden_size);
  take("layers", options.layers);
  take("memory_width", options.memory_width);
  take("read_heads", options.read_heads);
  take("controller", options.controller);
  take("links", options.links);
  take("sparse_links", options.sparse_links);
  take("masking", options.masking);
  take("deallocation", options.deallocation);
  take("sharpening", options.sharpening);
  take("layer_normalization", options.layer_normalization);
  take("bypass_dropout", options.bypass_dropout);
  take("bidirectional", options.bidirectional);
  return options;
}

/// The members after the controller in order, and then its c and h layer by layer.
Variables listed_state(DNCState state) {
  Variables all;
  for (Variable* member : dnc::members_of(state)) all.push_back(std::move(*member));
  return all;
}

class BoundDNC {
 public:
  BoundDNC(nb::handle in_size, Integer out_size, const nb::dict& options) {
    adopt_global_settings();
    follow_numpy_random();
    const auto inputs = Reader("DNC").read<std::optional<Integer>>(in_size);
    model_ = inputs ? std::make_shared<DNC>(*inputs, out_size, dnc_options(options))
                    : std::make_shared<DNC>(out_size, dnc_options(options));
    LinkAccess::members(*model_)->self = model_;
    LinkAccess::members(*model_)->for_each_link(
        [&](const std::string& path, detail::LinkMembers& members) {
          for (auto& [name, param] : members.params) params_.emplace_back(path + name, &param);
        });
  }

  nb::object names() const {
    std::vector<std::string> paths;
    for (const auto& [path, param] : params_) paths.push_back(path);
    return to_python(std::move(paths));
  }

  /// Takes the Python parameters in the order of `names`. One without a value gets the model's.
  void bind(const nb::tuple& params) const {
    for (std::size_t index = 0; index < params_.size(); ++index) {
      VariableObject& given = variable_in("DNC", params[index]);
      Variable& own_value = *params_[index].second;
      cell_of(given);
      if (!given.value.defined()) {
        if (own_value.defined()) rebind(given, own_value);
      } else if (!given.value.is(own_value)) {
        wait_until_quiet();
        own_value = given.value;
      }
    }
  }

  nb::object initial_state(Integer batch_size, Integer rows, nb::handle device) const {
    const Device there = Reader("DNC").read<Device>(device);
    return to_python(listed_state(dnc::changed(model_->initial_state(batch_size, rows),
                                               [&](const Variable& x) { return x.to(there); })));
  }

  /// `lengths` is None for a single step.
  nb::object run(nb::handle state, nb::handle inputs, nb::handle lengths, Integer segment) const {
    const auto [first, xs] = read_call(state, inputs);
    const auto steps = Reader("DNC").read<std::optional<std::vector<Integer>>>(lengths);
    DNCResult result;
    {
      const Unlocked unlocked;
      result = steps ? (*model_)(first, xs, {*steps, segment}) : model_->step(first, xs);
    }
    return to_python(std::tuple(std::move(result.y), listed_state(std::move(result.state))));
  }

  nb::object trace(nb::handle state, nb::handle inputs) const {
    const auto [first, xs] = read_call(state, inputs);
    const DNCTrace of = model_->trace(first, xs);
    return to_python(Arrays{of.y, of.usage, of.write_weights, of.read_weights, of.free_gates,
                            of.allocation_gate, of.write_gate, of.read_modes});
  }

 private:
  std::pair<DNCState, Variable> read_call(nb::handle state, nb::handle inputs) const {
    adopt_global_settings();
    Reader reader("DNC");
    const auto given = reader.read<Variables>(state);
    const DNCOptions& options = model_->options();
    DNCState first;
    first.controller.resize(options.controller == DNCController::lstm ? options.layers : 0);
    const std::vector<Variable*> members = dnc::members_of(first);
    if (given.size() != members.size()) fail<ShapeError>("DNC", "the state is of another model");
    for (std::size_t index = 0; index < given.size(); ++index) *members[index] = given[index];
    const auto is_lazy = [](const auto& entry) { return !entry.second->defined(); };
    if (options.bypass_dropout > 0 || std::ranges::any_of(params_, is_lazy)) follow_numpy_random();
    const auto xs = reader.read<Variable>(inputs);
    for (const auto& [path, param] : params_) LinkAccess::set_first_device(*param, xs.device());
    return {std::move(first), xs};
  }

  std::shared_ptr<DNC> model_;
  std::vector<std::pair<std::string, Parameter*>> params_;
};

}  // namespace

void add_dnc(nb::module_& module) {
  nb::class_<BoundDNC>(module, "DNC")
      .def(nb::init<nb::handle, Integer, const nb::dict&>(), nb::arg().none(), nb::arg(), nb::arg())
      .def("names", &BoundDNC::names)
      .def("bind", &BoundDNC::bind)
      .def("initial_state", &BoundDNC::initial_state)
      .def("run", &BoundDNC::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("trace", &BoundDNC::trace);
}

}  // namespace catena::python
