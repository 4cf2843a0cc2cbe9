#pragma once

#include <catena/training.h>

#include <cstdint>
#include <string>
#include <vector>

namespace catena::dnc_tool {

/// What is due at a step, and what marks a step at which nothing is.
enum class Target : std::uint8_t {
  bits,     // int32 (outputs): 0, 1 or -1
  classes,  // int32 (groups): a label or -1
  numbers,  // float32 (outputs), or NaN
};

/// All that rebuilds a model and its task. A model file holds it as JSON.
struct Settings {
  /// A load takes the saved ones.
  void serialize(Serializer& state);

  /// "copy", "repeat-copy", "recall", "graph", "babi" or "sequences".
  std::string task;
  DNCOptions dnc;
  std::int64_t rows = 16;
  std::int64_t test_rows = 0;

  // Of generated tasks.
  std::int64_t length = 0;
  std::int64_t test_length = 0;

  // These follow from the data.
  /// The values at a step, or with an embedding the number of ids.
  std::int64_t inputs = 0;
  std::int64_t embedding = 0;
  Target target = Target::bits;
  std::int64_t outputs = 0;
  /// The outputs are so many softmaxes of one size.
  std::int64_t groups = 1;
  /// Sorted.
  std::vector<std::string> words;
  /// Of all episodes that were split, and whether the test set was a part of them.
  std::uint64_t checksum = 0;
  bool holds_out_test = false;
};

/// Keeps a run from resuming under other settings, with an error that names the first.
struct SameSettings {
  void serialize(Serializer& state) const;

  const Settings& settings;
};

}  // namespace catena::dnc_tool
