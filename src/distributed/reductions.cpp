#include "distributed/reductions.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "backends/cpu/one_thread.h"
#include "distributed/transfers.h"

namespace catena::distributed {
namespace {

/// The thread that does the host's part of each mean, in order.
class Courier {
 public:
  static std::future<void> take(std::function<void()> job) {
    static auto* const courier = new Courier;
    const std::scoped_lock lock(courier->mutex_);
    courier->has_jobs_.notify_one();
    return courier->jobs_.emplace_back(std::move(job)).get_future();
  }

 private:
  Courier() {
    std::thread([this] {
      cpu::keeps_to_one_thread = true;
      for (;;) next_job()();
    }).detach();
  }

  std::packaged_task<void()> next_job() {
    std::unique_lock lock(mutex_);
    has_jobs_.wait(lock, [this] { return !jobs_.empty(); });
    std::packaged_task<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::deque<std::packaged_task<void()>> jobs_;
};

struct MeanUnderWay {
  Array values;
  DeviceGroup* group;
  /// Not valid where NCCL does the work.
  std::future<void> done;
};

std::deque<MeanUnderWay>& means_under_way() {
  static auto* const means = new std::deque<MeanUnderWay>;
  return *means;
}

void run_start(const Launch& work, std::int64_t detail) {
  const ExchangeScope scope;
  if (detail % 2 != 0 && !means_under_way().empty()) {
    fail<DistributedError>("update",
                           "an earlier update was cut short, so the ranks are out of step");
  }
  World& world = World::get();
  const std::span parts = work.inputs.subspan(1);
  const Device device = parts[0].view->device;
  std::int64_t count = 0;
  for (const Operand& part : parts) count += part.view->size;
  Array values = allocate({count}, static_cast<Dtype>(detail / 2), device);
  // Divided first, the sum cannot overflow a half type.
  const Program& scaled = program_of([](Expr x, Expr factor) { return x * factor; });
  for (std::int64_t offset = 0; const Operand& part : parts) {
    const Array place = restride(values, part.view->shape, {1}, offset);
    launch(primitive::Map{&scaled}, {ExchangeScope::borrow(*part.view), 1.0 / world.size()},
           {place});
    offset += place.size();
  }

  DeviceGroup* group = world.group_for(Lane::gradients, device);
  const std::string call = describe_call("update, with gradients", values, group);
  std::future<void> done;
  if (group != nullptr) {
    // Only for the first, since a meeting holds up the backward pass.
    if (detail % 2 != 0) world.meet(Lane::gradients, call);
    if (count != 0) group->allreduce(view_of(values), primitive::Fold::sum);
  } else {
    values = values.to(Device());
    done = Courier::take([&world, call, values] {
      world.meet(Lane::gradients, call);
      world.allreduce(Lane::gradients, values, primitive::Fold::sum);
    });
  }
  means_under_way().push_back({values, group, std::move(done)});
}

void run_collect(const Launch& work, std::int64_t /*detail*/) {
  const ExchangeScope scope;
  MeanUnderWay mean = std::move(means_under_way().front());
  means_under_way().pop_front();
  if (mean.group != nullptr) {
    mean.group->rejoin();
  } else {
    mean.done.get();
  }
  const Array values = mean.values.to(work.output(1).device);
  for (std::int64_t offset = 0; const View* part : work.outputs.subspan(1)) {
    ExchangeScope::borrow(*part).assign(restride(values, part->shape, {1}, offset));
    offset += part->size;
  }
}

}  // namespace

void start_mean(const Arrays& parts, Dtype dtype, bool is_first) {
  launch_exchange(run_start, 2 * static_cast<std::int64_t>(dtype) + (is_first ? 1 : 0), parts, {});
}

void collect_mean(const Arrays& parts) { launch_exchange(run_collect, 0, {}, parts); }

}  // namespace catena::distributed
