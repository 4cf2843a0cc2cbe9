#pragma once

#include "sources.h"

namespace catena::dnc_tool {

/// Training with a server and workers. Only the server's source counts: it names each batch that a
/// worker takes, so there is one curriculum, and the server's snapshot is that of the whole run.
class DownpourRun {
 public:
  /// Collective. It refers to the optimizer and the source.
  DownpourRun(Optimizer& optimizer, Source& source, std::int64_t max_staleness);

  bool is_server() const { return downpour_.is_server(); }

  /// On a worker, until the server stops.
  void work(const Model& model);

  /// On the server.
  void update();
  void stop() { downpour_.stop(); }

 private:
  distributed::Communicator comm_;
  distributed::Downpour downpour_;
  Source& source_;
  std::vector<int> workers_without_ticket_;
};

}  // namespace catena::dnc_tool
