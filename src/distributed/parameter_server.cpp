#include "distributed/parameter_server.h"

#include <algorithm>

#include "catena/array/creation.h"
#include "distributed/transfers.h"

namespace catena::distributed {
namespace {

constexpr int kServer = 0;

// Through the host: NCCL wants both ends of every message in one order.
void deliver(const Array& x, int rank) { send_parcel({x.to(Device())}, rank, Tag::downpour); }
Array collect(int rank) { return receive_parcel(rank, Tag::downpour).array; }
void collect_into(const Array& target, int rank) {
  target.assign(collect(rank).to(target.device()));
}

void hand_out(const ModelValues& model, int worker, bool wants_gradient) {
  deliver(full({}, wants_gradient ? 1 : 0, bool_, Device()), worker);
  for (const Variable& param : model.params) deliver(param.array(), worker);
  for (const Array& persistent : model.persistents) deliver(persistent, worker);
}

}  // namespace

ParameterServer::ParameterServer(std::int64_t max_staleness) : max_staleness_(max_staleness) {
  if (max_staleness < 0) fail<ValueError>("Downpour", "max_staleness is {}", max_staleness);
  if (World::get().size() < 2) {
    fail<ValueError>("Downpour",
                     "it needs a server and a worker: start it with mpirun -n 2 or more");
  }
  for (int worker = 1; worker < World::get().size(); ++worker) idle_.push_back(worker);
}

std::vector<int> ParameterServer::admissible_workers() const {
  std::vector<int> workers;
  for (std::int64_t place = 0; const Loan& loan : loans_) {
    workers.push_back(loan.worker);
    // If a later one goes first, this one comes a turn after its place in the queue.
    if (version_ + ++place - loan.version > max_staleness_) break;
  }
  return workers;
}

ParameterServer::Delivery ParameterServer::receive(const ModelValues& model) {
  if (idle_.empty() && loans_.empty()) fail<ValueError>("Downpour", "the server has stopped");
  for (; !idle_.empty() && std::ssize(loans_) <= max_staleness_; idle_.pop_front()) {
    hand_out(model, idle_.front(), true);
    loans_.push_back({idle_.front(), version_});
  }
  const int worker = World::get().await_message(admissible_workers(), Tag::downpour);
  const auto loan = std::ranges::find(loans_, worker, &Loan::worker);
  const std::int64_t staleness = version_++ - loan->version;
  loans_.erase(loan);
  idle_.push_back(worker);

  const auto reports = collect(worker).to_vector<std::uint8_t>();
  for (const Variable& param : model.params) param.set_grad(collect(worker).to(param.device()));
  for (const Array& persistent : model.persistents) collect_into(persistent, worker);
  return {{reports.begin(), reports.end()}, staleness};
}

void ParameterServer::stop(const ModelValues& model) {
  for (; !loans_.empty(); loans_.pop_front()) {
    const int worker = idle_.emplace_back(loans_.front().worker);
    for (std::size_t left = 1 + model.params.size() + model.persistents.size(); left > 0; --left) {
      collect(worker);
    }
  }
  for (; !idle_.empty(); idle_.pop_front()) hand_out(model, idle_.front(), false);
}

bool pull_weights(const ModelValues& model) {
  const bool wants_gradient = collect(kServer).item<bool>();
  for (const Variable& param : model.params) collect_into(param.array(), kServer);
  for (const Array& persistent : model.persistents) collect_into(persistent, kServer);
  return wants_gradient;
}

void push_gradients(const ModelValues& model, const std::string& reports) {
  const auto on_host = using_device(Device());
  deliver(array(std::vector<std::uint8_t>(reports.begin(), reports.end())), kServer);
  for (const Variable& param : model.params) {
    const Array grad = param.grad();
    deliver(grad.defined() ? grad : zeros(param.shape(), param.dtype()), kServer);
  }
  for (const Array& persistent : model.persistents) deliver(persistent, kServer);
}

}  // namespace catena::distributed
