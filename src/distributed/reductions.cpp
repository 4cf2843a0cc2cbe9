#include "distributed/reductions.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <thread>

#include "backends/cpu/one_thread.h"
#include "distributed/transfers.h"

namespace catena::distributed {
namespace {

/// The thread that does the host's part of each mean, in order. It uses nothing of <future>, whose
/// thread-local variables would keep Python from loading this library after another of C++.
class Courier {
 public:
  static Courier& get() {
    static auto* const courier = new Courier;
    return *courier;
  }

  void take(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    changed_.notify_all();
  }

  /// Waits for the oldest job, and throws what that threw.
  void collect() {
    if (const std::exception_ptr failure = next_of(outcomes_)) std::rethrow_exception(failure);
  }

 private:
  Courier() {
    std::thread([this] {
      cpu::keeps_to_one_thread = true;
      for (;;) run(next_of(jobs_));
    }).detach();
  }

  void run(const std::function<void()>& job) {
    std::exception_ptr failure;
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    outcomes_.push_back(failure);
    changed_.notify_all();
  }

  template <class T>
  T next_of(std::deque<T>& queue) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !queue.empty(); });
    T first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::deque<std::exception_ptr> outcomes_;
};

struct MeanUnderWay {
  Array values;
  /// Null where the courier does the work.
  DeviceGroup* group;
  /// Whether it opens an update.
  bool is_first;
};

std::deque<MeanUnderWay>& means_under_way() {
  static auto* const means = new std::deque<MeanUnderWay>;
  return *means;
}

void run_start(const Launch& work, std::int64_t detail) {
  const ExchangeScope scope;
  const bool is_first = detail % 2 != 0;
  if (is_first && !means_under_way().empty()) {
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
  if (group != nullptr) {
    if (count != 0) group->allreduce(view_of(values), primitive::Fold::sum);
  } else {
    const std::string call = describe_call("update, with gradients", values, group);
    values = values.to(Device());
    Courier::get().take([&world, call, values] {
      world.meet(Lane::gradients, call);
      world.allreduce(Lane::gradients, values, primitive::Fold::sum);
    });
  }
  means_under_way().push_back({values, group, is_first});
}

/// The oldest mean, as it travelled.
Array take_mean(Device device) {
  World& world = World::get();
  const World::Haste haste(world);
  // A rank that is in another call would otherwise wait for this one, and this one for it.
  if (means_under_way().front().is_first) world.meet(Lane::program, "update");
  const MeanUnderWay mean = std::move(means_under_way().front());
  means_under_way().pop_front();
  if (mean.group != nullptr) {
    mean.group->rejoin();
  } else {
    Courier::get().collect();
  }
  return mean.values.to(device);
}

void run_collect(const Launch& work, std::int64_t /*detail*/) {
  const ExchangeScope scope;
  ExchangeScope::borrow(work.output(1)).assign(take_mean(work.output(1).device));
}

}  // namespace

void start_mean(const Arrays& parts, Dtype dtype, bool is_first) {
  launch_exchange(run_start, 2 * static_cast<std::int64_t>(dtype) + (is_first ? 1 : 0), parts, {});
}

Array collect_mean(std::int64_t size, Dtype dtype, Device device) {
  // Only a plan, whose arrays have their places, needs a copy.
  if (this_thread.step == nullptr) {
    const Array mean = take_mean(device);
    return mean.dtype() == dtype ? mean : mean.astype(dtype);
  }
  Array mean = allocate({size}, dtype, device);
  launch_exchange(run_collect, 0, {}, {mean});
  return mean;
}

}  // namespace catena::distributed
