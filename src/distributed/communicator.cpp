#include "catena/distributed/communicator.h"

#include "catena/distributed/functions.h"
#include "distributed/transfers.h"
#include "optimizers/host_numbers.h"

namespace catena::distributed {
namespace {

void run_allreduce(const Launch& work, std::int64_t detail) {
  const ExchangeScope scope;
  const auto fold = static_cast<primitive::Fold>(detail);
  const Array x = ExchangeScope::borrow(work.input(1));
  World& world = World::get();
  DeviceGroup* group = world.group_for(Lane::program, x.device());
  const char* name = fold == primitive::Fold::sum   ? "allreduce"
                     : fold == primitive::Fold::max ? "allreduce (max)"
                                                    : "allreduce (min)";
  world.meet(Lane::program, describe_call(name, x, group));
  Array values = x.copy();
  if (group == nullptr) {
    values = values.to(Device());
    world.allreduce(Lane::program, values, fold);
  } else if (x.size() != 0) {
    if (x.dtype() == bool_ || x.dtype() == int16) values = values.astype(int32);
    group->allreduce(view_of(values), fold);
    group->rejoin();
  }
  ExchangeScope::borrow(work.output(1)).assign(values.to(x.device()));
}

Arrays arrays_of(const Variables& variables) {
  Arrays arrays;
  for (const Variable& each : variables) arrays.push_back(each.array());
  return arrays;
}

World& world_outside_step(const char* function) {
  refuse_in_step(function, "only `allreduce` can be replayed");
  World::get().meet(Lane::program, function);
  return World::get();
}

}  // namespace

Communicator::Communicator() { World::get(); }

int Communicator::rank() const { return World::get().rank(); }
int Communicator::size() const { return World::get().size(); }
int Communicator::local_rank() const { return World::get().local_rank(); }
Device Communicator::use_gpus() const { return World::get().use_gpus(); }
void Communicator::barrier() const { world_outside_step("barrier"); }

Array Communicator::allreduce(const Array& x, Reduction reduction) const {
  const FunctionScope scope("allreduce");
  using enum primitive::Fold;
  const primitive::Fold fold = reduction == Reduction::sum   ? sum
                               : reduction == Reduction::max ? max
                                                             : min;
  Array result = allocate(x.shape(), x.dtype(), x.device());
  launch_exchange(run_allreduce, static_cast<std::int64_t>(fold), {x}, {result});
  return result;
}

Array Communicator::broadcast(const Array& x, int root) const {
  return broadcast_parcel({x}, root).array;
}

Arrays Communicator::gather(const Array& x, int root) const {
  const Variables all = distributed::gather(*this, x, root);
  if (rank() != root) return {};
  Arrays arrays = arrays_of(all);
  arrays[root] = x.copy();
  return arrays;
}

Arrays Communicator::allgather(const Array& x) const {
  return arrays_of(distributed::allgather(*this, x));
}

std::vector<std::string> Communicator::allgather(const std::string& bytes) const {
  return world_outside_step("allgather of bytes").share(bytes);
}

Array Communicator::scatter(const Arrays& xs, int root) const {
  const Array own = distributed::scatter(*this, {xs.begin(), xs.end()}, root).array();
  return rank() == root ? own.copy() : own;
}

void Communicator::send(const Array& x, int destination, int tag) const {
  send_parcel({x}, destination, checked_tag("send", destination, tag));
}

Array Communicator::recv(int source, int tag) const {
  return receive_parcel(source, checked_tag("recv", source, tag)).array;
}

}  // namespace catena::distributed
