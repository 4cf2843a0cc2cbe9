// The library's update rules and hooks, on state that Python's UpdateRule objects keep.

#include <map>
#include <memory>

#include "bindings.h"
#include "catena/optimizers/hooks.h"
#include "core/checks.h"
#include "links/values.h"
#include "optimizers/host_numbers.h"
#include "optimizers/map_batch.h"
#include "optimizers/rule_formulas.h"

namespace catena::python {
namespace {

using Settings = In<std::vector<double>>;

/// From Python: (rule, settings, t, parameter, state by name).
struct Turn {
  explicit Turn(nb::handle item) {
    Reader reader("update");
    const auto fields = nb::cast<nb::tuple>(item);
    rule = reader.read<std::string>(fields[0]);
    settings = reader.read<std::vector<double>>(fields[1]);
    t = reader.read<Integer>(fields[2]);
    value = reader.read<Target>(fields[3]).array;
    require_floating("update", value.dtype());
    for (const nb::handle entry : nb::cast<nb::dict>(fields[4]).items()) {
      state.emplace_back(reader.read<std::string>(entry[0]), reader.read<Target>(entry[1]).array);
    }
  }

  /// Throws unless the rule can read it beside the value.
  const Array& fitting(const Array& array) const {
    require_same_shape("update", value.shape(), array.shape());
    require_same_device("update", value.device(), array.device());
    require_floating("update", array.dtype());
    return array;
  }

  std::string rule;
  std::vector<double> settings;
  Integer t;
  Array value;
  std::vector<std::pair<std::string, Array>> state;
};

class TurnStep final : public RuleStep {
 public:
  TurnStep(const Turn& turn, const Array& grad, detail::MapBatch& batch)
      : turn_(turn), grad_(turn.fitting(grad)), batch_(batch) {}

  const Array& value() const override { return written(turn_.value); }
  const Array& grad() const override { return grad_; }
  Integer t() const override { return turn_.t; }
  detail::MapBatch& batch() const override { return batch_; }

 private:
  static const Array& written(const Array& array) {
    if (!is_writable(array)) fail<ValueError>("update", "cannot write to a broadcast view");
    return array;
  }

  const Array& find_state(std::string_view name, double /*initial*/) const override {
    for (const auto& [own_name, array] : turn_.state) {
      if (own_name == name) return written(turn_.fitting(array));
    }
    fail<ValueError>(turn_.rule, "the state has no '{}'", name);
  }

  const Turn& turn_;
  const Array& grad_;
  detail::MapBatch& batch_;
};

template <class Options, class... More>
void check_and_run(const Options& options, const RuleStep& step, More... more) {
  check_rule(options, more...);
  run_rule(options, step, more...);
}

/// For options that are all numbers.
template <class Options>
void run_plain_rule(Settings given, const RuleStep& step) {
  [&]<std::size_t... I>(std::index_sequence<I...> /*fields*/) {
    check_and_run(Options{given.at(I)...}, step);
  }
  (std::make_index_sequence<sizeof(Options) / sizeof(double)>());
}

void run_rmsprop(Settings s, const RuleStep& step) {
  check_and_run(RMSpropOptions{s.at(0), s.at(1), s.at(2), s.at(3) != 0}, step);
}

/// The first alpha comes after the options.
void run_adam(Settings s, const RuleStep& step) {
  check_and_run(AdamOptions{s.at(0), s.at(1), s.at(2), s.at(3), s.at(4), s.at(5), s.at(6) != 0,
                            s.at(7) != 0, s.at(8), s.at(9)},
                step, s.at(10));
}

void run_turns(const std::vector<Turn>& turns, const Arrays& grads) {
  static const std::map<std::string, void (*)(Settings, const RuleStep&)> kRules{
      {"SGD", run_plain_rule<SGDOptions>},
      {"MomentumSGD", run_plain_rule<MomentumSGDOptions>},
      {"CorrectedMomentumSGD", run_plain_rule<CorrectedMomentumSGDOptions>},
      {"NesterovAG", run_plain_rule<NesterovAGOptions>},
      {"AdaGrad", run_plain_rule<AdaGradOptions>},
      {"AdaDelta", run_plain_rule<AdaDeltaOptions>},
      {"RMSpropGraves", run_plain_rule<RMSpropGravesOptions>},
      {"SMORMS3", run_plain_rule<SMORMS3Options>},
      {"MSVAG", run_plain_rule<MSVAGOptions>},
      {"RMSprop", run_rmsprop},
      {"Adam", run_adam}};
  const FunctionScope scope("update");
  const DenormalScope flush(true);
  detail::MapBatch batch;
  for (std::size_t index = 0; index < turns.size(); ++index) {
    const Turn& turn = turns[index];
    kRules.at(turn.rule)(turn.settings, TurnStep(turn, grads.at(index), batch));
  }
  batch.flush();
}

std::vector<Turn> read_turns(nb::handle items) {
  std::vector<Turn> turns;
  for (const nb::handle item : items) turns.emplace_back(item);
  return turns;
}

Arrays read_gradients(const std::vector<Turn>& turns, nb::handle given) {
  Arrays grads = Reader("update").read<Arrays>(given);
  for (std::size_t index = 0; index < turns.size(); ++index) {
    grads.at(index) = gradient_for_rule(turns[index].value, std::move(grads.at(index)));
  }
  return grads;
}

void update(nb::handle items, nb::handle gradients) {
  const std::vector<Turn> turns = read_turns(items);
  const Arrays grads = read_gradients(turns, gradients);
  std::optional<Unlocked> unlocked;
  const auto is_large = [](const Turn& turn) {
    return turn.value.size() >= kElementsWorthUnlocking;
  };
  if (std::ranges::any_of(turns, is_large)) unlocked.emplace();
  run_turns(turns, grads);
}

/// An update inside static_graph. Each replay calls `count(1)`, and takes its numbers from
/// `items()`.
void repeat_update(nb::handle items, nb::handle gradients, nb::handle count) {
  static const auto forever = std::make_shared<int>();
  const auto counting = [held = std::make_shared<Held>(count)](int updates) {
    return [held, updates] {
      const Locked locked;
      try {
        held->get()(updates);
      } catch (nb::python_error& error) {
        if (updates > 0) throw;
        error.discard_as_unraisable("static_graph");
      }
    };
  };
  const Arrays grads = read_gradients(read_turns(items()), gradients);
  Arrays stand_ins;
  for (const Array& grad : grads) stand_ins.push_back(layout_stand_in(grad));
  const auto relaunch = [held = std::make_shared<Held>(items), stand_ins] {
    const Locked locked;
    // Without its launches the step is recorded anew.
    const std::vector<Turn> turns = read_turns(held->get()());
    if (turns.size() == stand_ins.size()) run_turns(turns, stand_ins);
  };
  repeat_on_host({forever, relaunch, counting(1), counting(-1)},
                 [&] { run_turns(read_turns(items()), grads); });
}

/// The new gradients.
template <class Hook>
Variables hooked_gradients(const Hook& hook, const Variables& values, const Variables& grads) {
  Parameters params;
  for (const Variable& value : values) {
    const Variable& grad = grads.at(params.size());
    params.emplace_back(value.array()).set_grad(grad.detach());
  }
  const OriginScope origin("hook");
  hook(params);
  Variables results;
  for (const Parameter& param : params) results.emplace_back(param.grad());
  return results;
}

}  // namespace

void add_optimizers(nb::module_& module) {
  module.def("update", update);
  module.def("repeat_update", repeat_update);

  using All = In<Variables>;
  const Table table(module, Kind::internal);
  table.add("weight_decay", [](All values, All grads, double rate) {
    return hooked_gradients(WeightDecay(rate), values, grads);
  });
  table.add("lasso", [](All values, All grads, double rate) {
    return hooked_gradients(Lasso(rate), values, grads);
  });
  table.add("gradient_clipping", [](All values, All grads, double threshold) {
    return hooked_gradients(GradientClipping(threshold), values, grads);
  });
  table.add("gradient_hard_clipping", [](All values, All grads, double low, double high) {
    return hooked_gradients(GradientHardClipping(low, high), values, grads);
  });
  table.add("gradient_lars", [](All values, All grads, double threshold, double decay, double eps) {
    return hooked_gradients(GradientLARS({threshold, decay, eps}), values, grads);
  });
}

}  // namespace catena::python
