#pragma once

#include <memory>

#include "generated.h"

namespace catena::dnc_tool {

/// Where the training batches come from.
class Source {
 public:
  virtual ~Source() = default;
  virtual Episodes next() = 0;
  /// Hears how the model did on that batch.
  virtual void hear(const Score& /*score*/) {}
  virtual void serialize(Serializer& state) = 0;
};

/// Lessons of growing length, up to `last_length`. It reports the present one as "lesson".
std::unique_ptr<Source> curriculum(const GeneratedTask& task, std::int64_t last_length,
                                   std::int64_t batch_size);

/// Each episode once an epoch, in batches of similar lengths.
std::unique_ptr<Source> shuffled_batches(Episodes episodes, std::int64_t batch_size);

}  // namespace catena::dnc_tool
