#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catena/training/progress.h"
#include "catena/training/snapshots.h"
#include "optimizers/partners.h"

namespace catena {

/// A summary's means and weights, for another rank.
std::string sums_as_text(const Summary& summary);
/// The weighted means over several such texts.
Observation joint_means(const std::vector<std::string>& texts);

/// The part of a snapshot that refuses a run with another number of ranks.
struct RankCount {
  /// A run on one rank saves none.
  void serialize(Serializer& state) const;

  int count;
};

/// The trainers of all ranks. They agree on everything that a trigger can see, so that they take
/// the same turns. Every call is collective.
class Team {
 public:
  explicit Team(std::shared_ptr<const Partners> ranks) : ranks_(std::move(ranks)) {}

  int rank() const { return ranks_->rank(); }
  int size() const { return ranks_->size(); }

  /// The sum of a count over the ranks.
  std::int64_t total(const char* purpose, std::int64_t own) const;
  Observation means(const Summary& reported) const;
  /// Fields like those of this rank's batch, or of another's if it has none, with no examples.
  Arrays batch_of_no_examples(const Arrays& own) const;
  void wait_for_all(const char* purpose) const { ranks_->share(purpose, {}); }
  /// Gives all the slowest rank's time and epoch. Returns whether any has had a signal to stop.
  bool agree_on(Position& now) const;

  /// Loads the newest snapshot that is good on every rank, as `Snapshots::resume` does for one.
  std::optional<std::string> resume(const Snapshot& state, const std::string& folder) const;
  /// Removes old snapshots only once every rank has the new one.
  std::string save(const Snapshot& state, const std::string& folder, std::int64_t iteration,
                   std::int64_t keep) const;

 private:
  template <class T>
  std::vector<T> share(const char* purpose, const T& own) const;

  std::shared_ptr<const Partners> ranks_;
};

}  // namespace catena
