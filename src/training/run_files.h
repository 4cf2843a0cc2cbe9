#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file.h"

// The files in a run's folder. Those that write make the folder if it is missing.
namespace catena {

inline constexpr const char* kReportFileName = "report.html";
inline constexpr const char* kEventsFileName = "events.out.tfevents.catena";
inline constexpr std::string_view kSnapshotPrefix = "snapshot_iter_";

std::string path_in(const std::string& folder, const std::string& name);
void make_folder(const io::Origin& folder);
/// None if there is no such folder.
std::vector<std::string> names_in(const io::Origin& folder);
/// Whole and synced, or not at all.
void replace_text(const io::Origin& file, std::string_view bytes);
void append_text(const io::Origin& file, std::string_view bytes);

/// Keeps other runs out of a folder while it lives.
class FolderLock {
 public:
  /// Makes the folder, and clears it of what a killed save has left. Throws FileError if another
  /// run has it.
  explicit FolderLock(const io::Origin& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

/// Moves an earlier run's log, report, events, snapshots and model to a new folder within this one.
void set_earlier_run_aside(const io::Origin& folder);

}  // namespace catena
