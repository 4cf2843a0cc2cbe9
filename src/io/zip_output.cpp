#include "io/zip_output.h"

#include <cerrno>

namespace catena::io {

ZipOutput::ZipOutput(Origin file, const std::string& path)
    : file_(std::move(file)), out_(std::fopen(path.c_str(), "wbe")) {
  if (!out_) file_.refuse_errno();
}

zip* ZipOutput::new_archive() {
  const auto call = [](void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    return static_cast<ZipOutput*>(self)->obey(command, data, length);
  };
  zip_source_t* source = zip_source_function_create(call, this, nullptr);
  zip* archive = source != nullptr
                     ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, nullptr)
                     : nullptr;
  if (archive != nullptr) return archive;
  zip_source_free(source);
  file_.refuse("cannot start an archive");
}

void ZipOutput::refuse(zip* archive) const {
  errno = zip_error_code_system(&error_);
  if (errno != 0) file_.refuse_errno();
  file_.refuse("{}", zip_strerror(archive));
}

zip_int64_t ZipOutput::obey(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  std::FILE* out = out_.get();
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: zip_stat_init(static_cast<zip_stat_t*>(data)); return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
    case ZIP_SOURCE_WRITE:
      return outcome(std::fwrite(data, 1, length, out) == length, static_cast<zip_int64_t>(length));
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto& to = *static_cast<const zip_source_args_seek_t*>(data);
      return outcome(::fseeko(out, to.offset, to.whence) == 0, 0);
    }
    case ZIP_SOURCE_TELL_WRITE: return ::ftello(out);
    case ZIP_SOURCE_COMMIT_WRITE: return outcome(std::fflush(out) == 0, 0);
    // There is nothing to read, and `replace_file` undoes a write that failed.
    default: return 0;
  }
}

zip_int64_t ZipOutput::outcome(bool is_good, zip_int64_t result) {
  if (is_good) return result;
  zip_error_set(&error_, ZIP_ER_WRITE, errno);
  return -1;
}

}  // namespace catena::io
