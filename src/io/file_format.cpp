#include "io/file_format.h"

#include <zlib.h>

#include <array>
#include <cctype>
#include <filesystem>

namespace catena::io {
namespace {

bool begins_as_idx(const Origin& file) {
  // zlib passes a file that is not gzipped through.
  gzFile in = gzopen(file.name.c_str(), "rbe");
  if (in == nullptr) file.refuse_errno();
  std::array<std::uint8_t, 3> magic{};
  gzread(in, magic.data(), magic.size());
  gzclose(in);
  return magic[0] == 0 && magic[1] == 0 && magic[2] >= 0x08 && magic[2] <= 0x0E;
}

}  // namespace

FileFormat format_by_content(const Origin& file) {
  const OpenFile in = open_to_read(file);
  std::array<char, 10> bytes{};
  const std::string_view start(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), in.get()));
  // The length of a safetensors header may begin like another format's magic, so it goes first.
  const bool has_json = bytes[8] == '{' && bytes[9] != 0;  // which UTF-16 would fail
  if (has_json && start.substr(4, 4) == std::string(4, '\0')) return FileFormat::safetensors;
  if (start.starts_with("\x93NUMPY")) return FileFormat::npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::npz;
  if (start.starts_with("\x89HDF\r\n")) return FileFormat::hdf5;
  if (begins_as_idx(file)) return FileFormat::idx;
  // Its length is past the limit, as its reader will say.
  return has_json && start.find('\0') < 8 ? FileFormat::safetensors : FileFormat::other;
}

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return extension;
}

}  // namespace catena::io
