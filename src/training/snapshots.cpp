#include "catena/training/snapshots.h"

#include <unistd.h>

#include <charconv>
#include <functional>

#include "io/snapshot_file.h"
#include "training/console.h"
#include "training/run_files.h"
#include "training/snapshot_files.h"

namespace catena {
namespace {

std::string snapshot_name(std::int64_t iteration) {
  return fmt::format("{}{}.npz", kSnapshotPrefix, iteration);
}

}  // namespace

SavedIterations saved_iterations(const std::string& folder) {
  SavedIterations found;
  for (const std::string& name : names_in({"Snapshots", folder})) {
    if (!name.starts_with(kSnapshotPrefix)) continue;
    std::int64_t iteration = 0;
    std::from_chars(name.data() + kSnapshotPrefix.size(), name.data() + name.size(), iteration);
    if (name == snapshot_name(iteration)) found.insert(iteration);
  }
  return found;
}

std::string snapshot_path(const std::string& folder, std::int64_t iteration) {
  return path_in(folder, snapshot_name(iteration));
}

void remove_old_snapshots(const std::string& folder, std::int64_t newest, std::int64_t keep) {
  for (std::int64_t count = 0; const std::int64_t saved : saved_iterations(folder)) {
    if (saved <= newest && ++count > keep) ::unlink(snapshot_path(folder, saved).c_str());
  }
}

Snapshots::Snapshots(const Snapshot& state, std::string folder, std::int64_t keep)
    : state_(&state), folder_(std::move(folder)), keep_(keep) {
  if (folder_.empty()) fail<ValueError>("Snapshots", "the folder has no name");
  if (keep < 1) fail<ValueError>("Snapshots", "it must keep at least 1, not {}", keep);
}

std::string Snapshots::save(std::int64_t iteration) const {
  make_folder({"Snapshots", folder_});
  std::string path = snapshot_path(folder_, iteration);
  state_->save(path);
  remove_old_snapshots(folder_, iteration, keep_);
  return path;
}

std::optional<std::string> Snapshots::resume() const {
  const auto saved = saved_iterations(folder_);
  for (const std::int64_t iteration : saved) {
    const std::string path = snapshot_path(folder_, iteration);
    try {
      state_->load(path);
      return path;
    } catch (const io::DamagedSnapshot& error) {
      if (iteration == *saved.rbegin())
        throw FileError(std::string(error.what()) + "; the folder has no good snapshot");
      console::warn(std::string(error.what()) + "; trying the snapshot before it");
    }
  }
  return {};
}

}  // namespace catena
