#pragma once

#include <zip.h>

#include <string>

#include "io/file.h"

namespace catena::io {

/// Lets libzip write an archive straight into a file. Given a path, it would make a temporary file
/// of its own, which a kill leaves behind.
class ZipOutput {
 public:
  ZipOutput(Origin file, const std::string& path);
  ZipOutput(const ZipOutput&) = delete;
  ZipOutput& operator=(const ZipOutput&) = delete;

  /// An empty archive, which the caller closes or discards while this lives.
  zip* new_archive();

  /// Throws FileError with the reason why the archive could not be closed.
  [[noreturn]] void refuse(zip* archive) const;

 private:
  /// libzip's interface to a source.
  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t length);
  zip_int64_t outcome(bool is_good, zip_int64_t result);

  Origin file_;
  OpenFile out_;
  zip_error_t error_{};
};

}  // namespace catena::io
