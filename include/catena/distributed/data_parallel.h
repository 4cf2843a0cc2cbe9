#pragma once

#include <cstdint>
#include <optional>

#include "catena/data/dataset.h"
#include "catena/distributed/communicator.h"
#include "catena/optimizers/optimizer.h"
#include "catena/training/extensions.h"

// Every rank has the whole model and a part of the data.
//
//     distributed::Communicator comm;
//     distributed::data_parallel(adam, comm);
//     SerialIterator batches(distributed::shard(data, comm), 32);
namespace catena::distributed {

struct DataParallelOptions {
  /// A half type in which wider gradients travel.
  std::optional<Dtype> dtype = {};
  /// Gradients are sent as soon as the backward pass has completed so many bytes of them.
  std::int64_t bucket_bytes = 4 << 20;
};

/// From now on the optimizer's `minimize` and `update` are collective, and use the mean of all
/// ranks' gradients, in which none counts as zeros. A Trainer that keeps it runs as one with the
/// other ranks' trainers.
///
/// Every rank gets the values of rank 0's model, and those of a parameter without a shape when it
/// gets one. Ranks other than 0 get random streams of their own. Throws DistributedError if the
/// ranks' models differ in names, shapes or dtypes.
void data_parallel(Optimizer& optimizer, const Communicator& comm,
                   const DataParallelOptions& options = {});

/// Scales a loss that is a mean over this rank's `examples`, so that the mean of all ranks' losses
/// is that over all their examples. Batches of unequal sizes need it. It is collective.
Variable weigh(const Communicator& comm, const Variable& loss, std::int64_t examples);

struct ShardOptions {
  /// Fill up the shorter shards with the first examples, so that all epochs end together.
  bool equal_sizes = true;
};

/// This rank's examples: number `rank`, `rank + size` and so on. Throws DistributedError unless the
/// data set has one size on all ranks, and ValueError if some would get no example.
Dataset shard(const Dataset& dataset, const Communicator& comm, const ShardOptions& options = {});

/// An Evaluator whose means are over the batches of all ranks. Give it shards without
/// `equal_sizes`, so that each example counts once.
class MultiNodeEvaluator {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::evaluate;

  MultiNodeEvaluator(const Communicator& comm, Iterator& batches, BatchFunction function,
                     EvaluatorOptions options = {});

  /// As for Evaluator. Both are collective.
  Observation evaluate() const;
  void operator()(Progress& progress) const;

 private:
  Evaluator own_;
};

}  // namespace catena::distributed
