#include "training/team.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <numeric>

#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/core/config.h"
#include "io/snapshot_file.h"
#include "io/state_list.h"
#include "training/console.h"
#include "training/log_format.h"
#include "training/snapshot_files.h"

namespace catena {

std::string sums_as_text(const Summary& summary) {
  return to_json_lines(std::vector<LogEntry>{{{}, summary.means()}, {{}, summary.weights()}});
}

Observation joint_means(const std::vector<std::string>& texts) {
  Summary all;
  for (const std::string& text : texts) {
    const std::vector<LogEntry> parts = parse_log("Summary", text);
    for (const auto& [name, mean] : parts.at(0).values)
      all.add(name, mean, parts.at(1).values.at(name));
  }
  return all.means();
}

void RankCount::serialize(Serializer& state) const {
  const std::string key = detail::StateList::claim(state, "ranks");
  const auto write = [key, own = count](NamedArrays& out) {
    if (own > 1) out[key] = full({}, own, int64, Device());
  };
  const auto check = [key, own = count](SavedValues& saved) -> Commit {
    const auto found = saved.has(key) ? saved.take(key, {}, int64).item<std::int64_t>() : 1;
    if (found != own) saved.file.refuse("it is of a run on {} ranks, and this has {}", found, own);
    return {};
  };
  detail::StateList::of(state).others.push_back({write, check});
}

template <class T>
std::vector<T> Team::share(const char* purpose, const T& own) const {
  std::vector<T> all;
  for (const std::string& bytes :
       ranks_->share(purpose, {reinterpret_cast<const char*>(&own), sizeof own})) {
    std::memcpy(&all.emplace_back(), bytes.data(), sizeof own);
  }
  return all;
}

std::int64_t Team::total(const char* purpose, std::int64_t own) const {
  const std::vector<std::int64_t> all = share(purpose, own);
  return std::reduce(all.begin(), all.end());
}

Observation Team::means(const Summary& reported) const {
  return joint_means(ranks_->share("Trainer, joining the reports", sums_as_text(reported)));
}

Arrays Team::batch_of_no_examples(const Arrays& own) const {
  constexpr const char* kPurpose = "Trainer, describing a batch";
  struct Field {
    Shape shape;
    Dtype dtype = float32;
    bool is_on_cpu = true;
  };
  const std::vector<std::int64_t> counts = share<std::int64_t>(kPurpose, std::ssize(own));
  const auto fullest = std::ranges::max_element(counts);
  Arrays fields;
  for (std::int64_t index = 0; index < *fullest; ++index) {
    const Array none = index < std::ssize(own) ? own[index][slice(0, 0)].copy() : Array();
    const Field field =
        none.defined() ? Field{none.shape(), none.dtype(), none.device().is_cpu()} : Field{};
    const auto [shape, dtype, is_on_cpu] = share(kPurpose, field)[fullest - counts.begin()];
    fields.push_back(none.defined() ? none
                                    : zeros(shape, dtype, is_on_cpu ? Device() : config().device));
  }
  return fields;
}

bool Team::agree_on(Position& now) const {
  struct Standing {
    Position at;
    bool is_interrupted;
  };
  bool any = false;
  for (const auto& [at, is_interrupted] :
       share("Trainer, ending an iteration", Standing{now, Interruption::requested()})) {
    now.elapsed_time = std::max(now.elapsed_time, at.elapsed_time);
    now.epoch = std::min(now.epoch, at.epoch);
    any |= is_interrupted;
  }
  // Then every rank ends as the one that had the signal does.
  if (any && !Interruption::requested()) std::raise(SIGTERM);
  return any;
}

std::optional<std::string> Team::resume(const Snapshot& state, const std::string& folder) const {
  constexpr const char* kPurpose = "Trainer::resume";
  const SavedIterations saved = saved_iterations(folder);
  if (rank() == 0) {
    RankCount count{size()};
    Snapshots(Snapshot().add("trainer", count), folder).resume();
  }
  bool has_met_damage = false;
  for (std::int64_t newest = INT64_MAX;;) {
    const auto found = saved.lower_bound(newest);
    const auto [least, most] =
        std::ranges::minmax(share(kPurpose, found != saved.end() ? *found : -1));
    if (least < 0) break;
    newest = least;
    if (least != most) continue;
    const std::string path = snapshot_path(folder, newest--);
    bool is_damaged = false;
    try {
      state.load(path);
    } catch (const io::DamagedSnapshot& error) {
      console::warn(std::string(error.what()) + "; trying the snapshot before it");
      is_damaged = true;
    }
    if (total(kPurpose, is_damaged ? 1 : 0) == 0) return path;
    has_met_damage = true;
  }
  if (has_met_damage || total(kPurpose, saved.size() > 1 ? 1 : 0) != 0) {
    fail<FileError>(kPurpose, "{} has no snapshot that is good on all {} ranks", folder, size());
  }
  // The run may have been killed during its first snapshot.
  return {};
}

std::string Team::save(const Snapshot& state, const std::string& folder, std::int64_t iteration,
                       std::int64_t keep) const {
  std::string path = Snapshots(state, folder, INT64_MAX).save(iteration);
  wait_for_all("Trainer, taking a snapshot");
  remove_old_snapshots(folder, iteration, keep);
  return path;
}

}  // namespace catena
