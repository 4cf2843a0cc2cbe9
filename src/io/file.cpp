#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>

namespace catena::io {
namespace {

namespace fs = std::filesystem;

/// Empty if there is no such file.
std::optional<struct stat> regular_file_status(const Origin& file) {
  if (file.name.empty() || file.name.find('\0') != std::string::npos) {
    fail<FileError>(file.function, "the path is empty or holds a null character");
  }
  struct stat status {};
  if (::stat(file.name.c_str(), &status) != 0) {
    if (errno == ENOENT) return {};
    file.refuse_errno();
  }
  if (!S_ISREG(status.st_mode)) file.refuse("it is not a regular file");
  return status;
}

/// Where a write to the path would land, so that a symbolic link survives a save.
fs::path follow_links(fs::path path) {
  // The caller's stat has ruled out a loop.
  for (std::error_code not_a_link;;) {
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
}

void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

/// A new, empty file that is gone at the end of the scope unless it was renamed. Where the file
/// system allows, it has no name until then, so that not even a killed process leaves it behind.
class TemporaryFile {
 public:
  TemporaryFile(const Origin& file, fs::path folder, mode_t mode) : folder_(std::move(folder)) {
    // A file without a name is reached through /proc.
    if (::access("/proc/self/fd", X_OK) == 0) {
      descriptor_ = ::open(folder_.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    }
    const auto create = [&](const char* name) {
      descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      return descriptor_ >= 0;
    };
    if (descriptor_ < 0 && !take_name(create)) file.refuse_errno();
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    ::close(descriptor_);
    if (!name_.empty()) ::unlink(name_.c_str());
  }

  int descriptor() const { return descriptor_; }
  std::string path() const {
    return name_.empty() ? fmt::format("/proc/self/fd/{}", descriptor_) : name_;
  }

  /// Leaves errno set on failure.
  bool rename_to(const fs::path& target) {
    const auto link = [&](const char* name) {
      return ::linkat(AT_FDCWD, path().c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (name_.empty() && !take_name(link)) return false;
    if (::rename(name_.c_str(), target.c_str()) != 0) return false;
    name_.clear();
    return true;
  }

 private:
  /// Tries names until `make` finds one free.
  bool take_name(const std::function<bool(const char*)>& make) {
    static std::atomic<unsigned> count = 0;
    for (;;) {
      const std::string name = folder_ / fmt::format(".catena-{}-{}.tmp", ::getpid(), count++);
      if (make(name.c_str())) {
        name_ = name;
        return true;
      }
      if (errno != EEXIST) return false;
    }
  }

  fs::path folder_;
  std::string name_;
  int descriptor_ = -1;
};

}  // namespace

std::string visible(std::string_view text) {
  std::string result;
  const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(text[i]); };
  for (std::size_t i = 0; i < text.size(); ++i) {
    // UTF-8 for the second range of control characters, U+0080 to U+009F.
    const bool is_high = byte(i) == 0xC2 && i + 1 < text.size() && (byte(i + 1) & 0xE0) == 0x80;
    if (is_high) ++i;
    if (is_high || byte(i) < ' ' || byte(i) == 0x7F) {
      result += fmt::format("\\x{:02x}", byte(i));
    } else {
      result += text[i];
    }
  }
  return result;
}

void Origin::refuse_errno() const { refuse("{}", std::generic_category().message(errno)); }

Origin Origin::member(std::string_view key) const {
  constexpr std::size_t kMostShown = 200;
  return {function, fmt::format("{}, member \"{}{}\"", name, key.substr(0, kMostShown),
                                key.size() > kMostShown ? "..." : "")};
}

void check_member_count(const Origin& file, std::uint64_t count) {
  if (count > kMaxMembers) file.refuse("it has more than the limit of {} members", kMaxMembers);
}

std::uint64_t regular_file_size(const Origin& file) {
  const auto status = regular_file_status(file);
  if (!status) file.refuse("there is no such file");
  return static_cast<std::uint64_t>(status->st_size);
}

OpenFile open_to_read(const Origin& file) {
  // Opening a pipe would wait for ever.
  regular_file_size(file);
  OpenFile in(std::fopen(file.name.c_str(), "rbe"));
  if (!in) file.refuse_errno();
  return in;
}

void replace_file(const Origin& file, const std::function<void(const std::string&)>& write) {
  const auto earlier = regular_file_status(file);
  // A rename would replace even a file that is protected from writing.
  if (earlier && ::access(file.name.c_str(), W_OK) != 0) file.refuse_errno();
  const fs::path target = follow_links(file.name);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";

  TemporaryFile temporary(file, folder, earlier ? 0600 : 0666);
  write(temporary.path());
  // Some file systems have no modes, and some cannot sync a folder. The data is safe without.
  if (earlier) static_cast<void>(::fchmod(temporary.descriptor(), earlier->st_mode & 0777));
  if (::fsync(temporary.descriptor()) != 0 || !temporary.rename_to(target)) file.refuse_errno();
  sync_folder(folder);
}

FileWriter::FileWriter(Origin file, const std::string& path)
    : file_(std::move(file)), out_(std::fopen(path.c_str(), "wbe")) {
  if (!out_) file_.refuse_errno();
}

void FileWriter::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, out_.get()) != 1) file_.refuse_errno();
}

void FileWriter::flush() {
  if (std::fflush(out_.get()) != 0) file_.refuse_errno();
}

void write_bytes(const Origin& file, const std::string& path,
                 std::initializer_list<std::string_view> pieces) {
  FileWriter out(file, path);
  for (const std::string_view piece : pieces) out.write(piece);
  out.flush();
}

}  // namespace catena::io
