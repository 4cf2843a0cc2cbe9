#include "training/run_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <filesystem>

#include "training/console.h"
#include "training/log_format.h"

namespace catena {
namespace {

void make_folder_of(const io::Origin& file) {
  const std::filesystem::path folder = std::filesystem::path(file.name).parent_path();
  if (!folder.empty()) make_folder({file.function, folder});
}

/// `replace_file` names its temporary files after its process.
bool is_abandoned_temporary(std::string_view name) {
  constexpr std::string_view kStart = ".catena-";
  pid_t writer = 0;
  if (name.starts_with(kStart) && name.find(".tmp") != std::string_view::npos) {
    std::from_chars(name.data() + kStart.size(), name.data() + name.size(), writer);
  }
  return writer > 0 && ::kill(writer, 0) != 0 && errno == ESRCH;
}

}  // namespace

std::string path_in(const std::string& folder, const std::string& name) {
  return std::filesystem::path(folder) / name;
}

void make_folder(const io::Origin& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder.name, error);
  if (error) folder.refuse("cannot make the folder: {}", error.message());
}

std::vector<std::string> names_in(const io::Origin& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder.name, error)) {
    names.push_back(entry.path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) folder.refuse("{}", error.message());
  return names;
}

void replace_text(const io::Origin& file, std::string_view bytes) {
  make_folder_of(file);
  io::replace_file(file, [&](const std::string& path) { io::write_bytes(file, path, {bytes}); });
}

void append_text(const io::Origin& file, std::string_view bytes) {
  const io::OpenFile out(std::fopen(file.name.c_str(), "abe"));
  if (!out || std::fwrite(bytes.data(), 1, bytes.size(), out.get()) != bytes.size() ||
      std::fflush(out.get()) != 0) {
    file.refuse_errno();
  }
}

FolderLock::FolderLock(const io::Origin& folder) {
  make_folder(folder);
  const std::vector<std::string> names = names_in(folder);
  descriptor_ = ::open(folder.name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) folder.refuse_errno();
  // Some network file systems cannot lock a folder, which is no reason not to train.
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor_);
    folder.refuse("another run is writing to this folder");
  }
  for (const std::string& name : names) {
    if (is_abandoned_temporary(name)) ::unlinkat(descriptor_, name.c_str(), 0);
  }
}

FolderLock::~FolderLock() {
  // A forked child would otherwise keep it.
  ::flock(descriptor_, LOCK_UN);
  ::close(descriptor_);
}

void set_earlier_run_aside(const io::Origin& folder) {
  const std::vector<std::string> present = names_in(folder);
  std::vector<std::string> moving;
  std::ranges::copy_if(present, std::back_inserter(moving), [](const std::string& name) {
    return name == kLogFileName || name == kReportFileName || name == kEventsFileName ||
           name.starts_with(kSnapshotPrefix);
  });
  if (moving.empty()) return;
  // What a program saves beside them usually has one of these names.
  for (const char* name : {"model.npz", "model.safetensors", "best.npz", "vocabulary.json"}) {
    if (std::ranges::count(present, name) != 0) moving.emplace_back(name);
  }
  int number = 1;
  while (std::ranges::count(present, fmt::format("earlier_{}", number)) != 0) ++number;
  const std::filesystem::path from = folder.name;
  const std::filesystem::path to = from / fmt::format("earlier_{}", number);
  make_folder({folder.function, to});
  for (const std::string& name : moving) {
    if (::rename((from / name).c_str(), (to / name).c_str()) != 0) folder.refuse_errno();
  }
  console::warn(fmt::format("the files of an earlier run are now in {}", to.string()));
}

}  // namespace catena
