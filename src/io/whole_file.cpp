#include "io/whole_file.h"

#include <zlib.h>

#include <memory>
#include <new>

namespace catena::io {

std::string read_whole_file(const Origin& file, std::uint64_t most_bytes) {
  constexpr unsigned kPieceBytes = 1U << 16;
  const std::uint64_t size = regular_file_size(file);
  const auto check_size = [&](std::uint64_t bytes) {
    if (bytes > most_bytes) file.refuse("it holds more than the limit of {} bytes", most_bytes);
  };
  check_size(size);
  // zlib passes a file that is not gzipped through.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> in(gzopen(file.name.c_str(), "rbe"), gzclose);
  if (!in) file.refuse_errno();
  try {
    std::string bytes;
    bytes.reserve(size + kPieceBytes);
    for (;;) {
      const std::size_t held = bytes.size();
      bytes.resize(held + kPieceBytes);
      const int got = gzread(in.get(), bytes.data() + held, kPieceBytes);
      int code = Z_OK;
      gzerror(in.get(), &code);
      if (code == Z_ERRNO) file.refuse_errno();
      if (code != Z_OK || got < 0) file.refuse("its gzip stream is damaged or cut short");
      bytes.resize(held + got);
      check_size(bytes.size());
      if (bytes.size() > size * kMaxExpansion) {
        file.refuse("it grows to more than {} times its {} bytes", kMaxExpansion, size);
      }
      if (got < static_cast<int>(kPieceBytes)) return bytes;
    }
  } catch (const std::bad_alloc&) {
    file.refuse("it does not fit in memory");
  }
}

}  // namespace catena::io
