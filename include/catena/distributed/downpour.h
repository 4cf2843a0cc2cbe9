#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "catena/distributed/communicator.h"
#include "catena/optimizers/optimizer.h"

namespace catena::distributed {

struct DownpourOptions {
  /// No gradient is applied more than so many updates after its weights were handed out. So at most
  /// one more than this many workers compute at a time, and no gradient is dropped.
  std::int64_t max_staleness = 8;
};

/// Asynchronous training (Dean et al., 2012). Rank 0 is the server, which has the optimizer's
/// state. The others are workers, which take its weights and send back gradients, each at its own
/// pace.
///
///     distributed::Downpour downpour(adam, comm);
///     if (!downpour.is_server()) return downpour.work([&] { return loss_of_a_batch(); });
///     for (int i = 0; i < 1000; ++i) downpour.update();
///     downpour.stop();
class Downpour {
 public:
  /// Collective: it checks the models and gives out random streams as `data_parallel` does. Throws
  /// ValueError for fewer than two ranks, or a parameter without a shape. It refers to the
  /// optimizer.
  Downpour(Optimizer& optimizer, const Communicator& comm, const DownpourOptions& options = {});
  Downpour(Downpour&& other) noexcept;
  Downpour& operator=(Downpour&& other) noexcept;
  ~Downpour();

  /// Whether this is rank 0.
  bool is_server() const;

  /// On a worker: goes backward from the function's loss, with new weights each time, until the
  /// server stops. The model then has the server's last weights.
  void work(const std::function<Variable()>& loss);

  /// On the server: waits for one gradient and updates with it. The model takes that worker's
  /// persistent values. It reports what the worker reported, its "loss" and its "staleness".
  void update();
  /// On the server: ends the workers' `work`. Gradients that are under way are not applied.
  void stop();

 private:
  struct Impl;
  Impl& impl() const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace catena::distributed
