#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "core/fail.h"

// Files, whatever their format.
namespace catena::io {

/// The text with its control characters spelled out, as in "\x1b", so that a terminal shows it on
/// one line.
std::string visible(std::string_view text);

/// Who is working on which file, for errors.
struct Origin {
  /// Throws FileError with the message "function: file: text".
  template <class... Values>
  [[noreturn]] void refuse(const char* text, const Values&... values) const {
    const std::string reason = fmt::format(fmt::runtime(text), printable(values)...);
    fail<FileError>(function, "{}: {}", visible(name), visible(reason));
  }
  /// The same with the text for errno.
  [[noreturn]] void refuse_errno() const;
  /// One array of the file.
  Origin member(std::string_view key) const;

  const char* function;
  std::string name;
};

/// The most that compressed data may grow. Deflate cannot pass 1,032, so no honest file does.
inline constexpr std::uint64_t kMaxExpansion = 1100;

/// The most arrays in one file.
inline constexpr std::uint64_t kMaxMembers = 1'000'000;
void check_member_count(const Origin& file, std::uint64_t count);

/// The size of the regular file at `file.name`.
std::uint64_t regular_file_size(const Origin& file);

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Opens the regular file at `file.name`.
OpenFile open_to_read(const Origin& file);

/// Replaces the file at `file.name` with what `write` puts into the empty file whose path it is
/// given, and which it must not rename. The new file appears whole and synced, or not at all.
void replace_file(const Origin& file, const std::function<void(const std::string&)>& write);

/// Writes to a path that `replace_file` gave. Errors name `file`.
class FileWriter {
 public:
  FileWriter(Origin file, const std::string& path);

  void write(std::string_view bytes);
  /// Call it last, or a failure may go unnoticed.
  void flush();

 private:
  Origin file_;
  OpenFile out_;
};

/// Writes the pieces, one after another, to the path.
void write_bytes(const Origin& file, const std::string& path,
                 std::initializer_list<std::string_view> pieces);

}  // namespace catena::io
