#include "catena/distributed/downpour.h"

#include <algorithm>

#include "catena/autograd/report.h"
#include "core/fail.h"
#include "distributed/parameter_server.h"
#include "distributed/replicas.h"
#include "links/values.h"
#include "optimizers/saved_state.h"
#include "training/team.h"

namespace catena::distributed {

struct Downpour::Impl {
  ModelValues model() const {
    ModelValues found;
    for (const LinkValue& value : values_of(SavedState::target(optimizer))) {
      const Parameter* param = value.parameter();
      if (!value.array().defined()) {
        fail<ValueError>("Downpour", "{} has no shape yet; call the model once first",
                         value.name());
      }
      const auto is_it = [&](const Variable& known) { return known.is(*param); };
      if (param == nullptr) {
        found.persistents.push_back(value.array());
      } else if (std::ranges::none_of(found.params, is_it)) {
        found.params.push_back(*param);
      }
    }
    return found;
  }

  void require_role(const char* function, bool of_server) const {
    if (is_server != of_server) {
      fail<ValueError>(function, "it is for {}", of_server ? "the server, rank 0" : "the workers");
    }
  }

  Optimizer& optimizer;
  bool is_server;
  ParameterServer server;
};

Downpour::Downpour(Optimizer& optimizer, const Communicator& comm, const DownpourOptions& options)
    : impl_(new Impl{optimizer, comm.rank() == 0, ParameterServer(options.max_staleness)}) {
  impl_->model();
  make_replicas("Downpour", optimizer);
}

Downpour::Downpour(Downpour&& other) noexcept = default;
Downpour& Downpour::operator=(Downpour&& other) noexcept = default;
Downpour::~Downpour() = default;

Downpour::Impl& Downpour::impl() const {
  if (impl_ == nullptr) fail<ValueError>("Downpour", "it was moved from");
  return *impl_;
}

bool Downpour::is_server() const { return impl().is_server; }

void Downpour::work(const std::function<Variable()>& loss) {
  impl().require_role("Downpour::work", false);
  for (ModelValues model; pull_weights(model = impl_->model());) {
    for (const Variable& param : model.params) param.cleargrad();
    Summary reported;
    {
      const ReportScope scope(reported);
      const Variable value = loss();
      if (!scope.has_loss()) report("loss", value);
      value.backward({.release_graph = true});
    }
    push_gradients(model, sums_as_text(reported));
  }
}

void Downpour::update() {
  impl().require_role("Downpour::update", true);
  if (impl_->optimizer.loss_scale().item() != 1 || OptimizerAccess::partners(impl_->optimizer)) {
    fail<ValueError>("Downpour::update", "it works with neither loss scaling nor data_parallel");
  }
  const auto [reports, staleness] = impl_->server.receive(impl_->model());
  impl_->optimizer.update();
  for (const auto& [name, value] : joint_means({reports})) report(name, value);
  report("staleness", static_cast<double>(staleness));
}

void Downpour::stop() {
  impl().require_role("Downpour::stop", true);
  impl_->server.stop(impl_->model());
}

}  // namespace catena::distributed
