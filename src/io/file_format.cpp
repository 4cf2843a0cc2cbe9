#include "io/file_format.h"

#include <array>

namespace catena::io {

FileFormat format_by_content(const Origin& file) {
  const OpenFile in = open_to_read(file);
  std::array<char, 9> bytes{};
  const std::string_view start(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), in.get()));
  if (start.starts_with("\x93NUMPY")) return FileFormat::npy;
  // The length of a safetensors header may begin like another format's magic, so it goes first.
  const bool has_json = start.size() == bytes.size() && start[8] == '{';
  if (has_json && start.substr(4, 4) == std::string(4, '\0')) return FileFormat::safetensors;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::npz;
  if (start.starts_with("\x1F\x8B")) return FileFormat::gzip;
  if (start.size() >= 4 && start[0] == 0 && start[1] == 0 && start[2] >= 0x08 && start[2] <= 0x0E) {
    return FileFormat::idx;
  }
  // One whose length is past the limit, which its reader will say.
  return has_json && start[6] == 0 && start[7] == 0 ? FileFormat::safetensors : FileFormat::other;
}

}  // namespace catena::io
