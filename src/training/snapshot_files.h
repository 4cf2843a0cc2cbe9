#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

// The snapshots in a run's folder, by their iterations.
namespace catena {

/// Newest first.
using SavedIterations = std::set<std::int64_t, std::greater<>>;

SavedIterations saved_iterations(const std::string& folder);
std::string snapshot_path(const std::string& folder, std::int64_t iteration);
/// Leaves `keep` of those up to the newest, and all later ones.
void remove_old_snapshots(const std::string& folder, std::int64_t newest, std::int64_t keep);

}  // namespace catena
