#include "downpour.h"

#include <csignal>

namespace catena::dnc_tool {

DownpourRun::DownpourRun(Optimizer& optimizer, Source& source, std::int64_t max_staleness)
    : downpour_(optimizer, comm_, {.max_staleness = max_staleness}), source_(source) {
  for (int worker = 1; worker < comm_.size(); ++worker) workers_without_ticket_.push_back(worker);
}

void DownpourRun::work(const Model& model) {
  // A signal goes to the server, which needs the workers alive until it has its snapshot.
  const Interruption signals;
  downpour_.work([&] {
    const auto ticket = comm_.recv(0).to_vector<std::int64_t>();
    const auto [loss, own] = attempt(model, source_.episodes({ticket.at(0), ticket.at(1)}));
    if (own.answers > 0) report("error", own.error());
    report("worker", comm_.rank());
    report("answers", own.answers);
    report("wrong", own.wrong_answers);
    report("interrupted", Interruption::requested() ? 1 : 0);
    return loss;
  });
}

void DownpourRun::update() {
  for (const int worker : workers_without_ticket_) {
    const auto on_host = using_device(Device());
    const Ticket ticket = source_.next();
    comm_.send(array(std::vector{ticket.seed, ticket.stage}), worker);
  }
  Summary heard;
  {
    const ReportScope scope(heard);
    downpour_.update();
  }
  Observation values = heard.means();
  const auto take = [&](const char* name) { return values.extract(name).mapped(); };
  workers_without_ticket_ = {static_cast<int>(take("worker"))};
  source_.hear({.answers = take("answers"), .wrong_answers = take("wrong")});
  if (take("interrupted") != 0 && !Interruption::requested()) std::raise(SIGTERM);
  for (const auto& [name, value] : values) report(name, value);
}

}  // namespace catena::dnc_tool
