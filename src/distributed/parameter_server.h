#pragma once

#include <deque>
#include <string>
#include <vector>

#include "catena/autograd/variable.h"

// The messages and the turns of Downpour, on whatever keeps the model: a Link, or Python.
namespace catena::distributed {

/// In the same order on every rank.
struct ModelValues {
  Variables params;
  Arrays persistents;
};

class ParameterServer {
 public:
  struct Delivery {
    std::string reports;
    std::int64_t staleness;
  };

  /// Throws ValueError for a negative bound, or if there is no worker.
  explicit ParameterServer(std::int64_t max_staleness);

  /// Hands out weights, waits for a worker, and gives the model its gradients and persistent
  /// values. The caller then makes one update.
  Delivery receive(const ModelValues& model);
  void stop(const ModelValues& model);

 private:
  struct Loan {
    int worker;
    /// The number of updates before the weights were handed out.
    std::int64_t version;
  };

  /// Those whose gradient may come next, without making an older one too stale.
  std::vector<int> admissible_workers() const;

  std::int64_t max_staleness_;
  std::int64_t version_ = 0;
  std::deque<int> idle_;
  /// Oldest first.
  std::deque<Loan> loans_;
};

/// On a worker: takes the server's weights and persistent values, which a resumed server alone has.
/// Returns whether it wants a gradient for them.
bool pull_weights(const ModelValues& model);
void push_gradients(const ModelValues& model, const std::string& reports);

}  // namespace catena::distributed
