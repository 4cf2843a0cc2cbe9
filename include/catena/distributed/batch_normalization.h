#pragma once

#include <cstdint>

#include "catena/distributed/communicator.h"
#include "catena/functions/normalization.h"
#include "catena/links/normalization.h"

namespace catena::distributed {

/// `catena::batch_normalization` with the statistics of all ranks' batches together, whose sizes
/// may differ. It is collective, and so is its backward pass.
Variable batch_normalization(const Communicator& comm, const Variable& x, const Variable& gamma,
                             const Variable& beta,
                             const BatchNormalizationFunctionOptions& options = {});

/// A BatchNormalization that uses that in training mode. Its files are the same.
class MultiNodeBatchNormalization : public BatchNormalization {
 public:
  MultiNodeBatchNormalization(const Communicator& comm, std::int64_t size,
                              const BatchNormalizationOptions& options = {});

  Variable operator()(const Variable& x) const;

 private:
  Communicator comm_;
  BatchNormalizationFunctionOptions options_;
};

}  // namespace catena::distributed
