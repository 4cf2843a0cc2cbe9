#pragma once

#include <span>

#include "settings.h"

namespace catena::dnc_tool {

/// One sequence, on the CPU. Both arrays start with its steps.
struct Episode {
  std::int64_t length() const { return input.shape()[0]; }

  /// float32 (steps, inputs), or int32 ids (steps).
  Array input;
  Array target;
};

using Episodes = std::vector<Episode>;

/// Episodes side by side, as (time, batch, ...).
struct Batch {
  Batch(std::span<const Episode> episodes, Target kind);

  Array input;
  Array target;
  std::vector<std::int64_t> lengths;
};

class Model : public Link {
 public:
  explicit Model(const Settings& given);
  static Model load(const std::string& path);
  void save(const std::string& path);

  /// (time, batch, outputs). A long batch is computed again in the backward pass.
  Variable operator()(const Batch& batch, std::int64_t rows) const;
  DNCTrace trace(const Episode& episode, std::int64_t rows) const;
  /// The mean over what is due.
  Variable loss(const Variable& y, const Batch& batch) const;
  /// Outputs as targets are written.
  Array decide(const Array& y) const;

  Settings settings;

 private:
  Variable encode(const Array& input) const;

  const DNC& dnc_;
  const EmbedID* embed_ = nullptr;
};

/// An answer is a run of steps at which something is due, and is wrong if any item of it is.
struct Score {
  /// Adds to all but the loss, and returns how many items were due.
  double count(const Model& model, const Variable& y, const Batch& batch);

  double error() const { return wrong_answers / std::max(answers, 1.0); }
  double item_error() const { return wrong_items / std::max(items, 1.0); }
  double loss() const { return total_loss / std::max(items, 1.0); }

  double answers = 0;
  double wrong_answers = 0;
  double items = 0;
  double wrong_items = 0;
  double total_loss = 0;
};

/// What comes of a training batch. The score has no loss.
struct Attempt {
  Variable loss;
  Score score;
};

Attempt attempt(const Model& model, const Episodes& episodes);

/// In test mode, with the settings' `test_rows`.
Score score(const Model& model, Episodes episodes);

}  // namespace catena::dnc_tool
