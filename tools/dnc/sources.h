#pragma once

#include <memory>

#include "generated.h"
#include "peers.h"

namespace catena::dnc_tool {

/// Names a batch, so that another process can make it.
struct Ticket {
  std::int64_t seed;
  /// The lesson, or the number of the batch.
  std::int64_t stage;
};

/// Where the training batches come from.
class Source {
 public:
  virtual ~Source() = default;
  virtual Ticket next() = 0;
  virtual Episodes episodes(const Ticket& ticket) = 0;
  /// Hears how the model did on a batch.
  virtual void hear(const Score& /*score*/) {}
  virtual void serialize(Serializer& state) = 0;
};

/// Lessons of growing length, up to `last_length`. It reports the present one as "lesson".
std::unique_ptr<Source> curriculum(const GeneratedTask& task, std::int64_t last_length,
                                   std::int64_t batch_size);

/// Each episode once an epoch, in batches of similar lengths. The peers must make it with one
/// random stream: each then takes its part of a batch for them all, and so they take equally long.
std::unique_ptr<Source> shuffled_batches(Episodes episodes, std::int64_t batch_size,
                                         const Peers& peers);

}  // namespace catena::dnc_tool
