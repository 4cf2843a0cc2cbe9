#include "io/npz_format.h"

#include <zip.h>

#include <array>
#include <deque>

#include "io/zip_output.h"

namespace catena::io {
namespace {

using Archive = std::unique_ptr<zip, DiscardArchive>;

constexpr std::string_view kSuffix = ".npy";
/// A zip name has 16 bits for its length.
constexpr std::size_t kMaxKeyBytes = 65535 - kSuffix.size();
/// 1 January 1980. A fixed date makes equal arrays give equal files.
constexpr zip_uint16_t kDosDate = 1 << 5 | 1;
/// Weights barely compress, and zlib's default level is as good on them as libzip's slower one.
constexpr zip_uint32_t kDeflateLevel = 6;

struct CloseMember {
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};

Archive open_archive(const Origin& file) {
  int code = 0;
  Archive archive(zip_open(file.name.c_str(), ZIP_RDONLY, &code));
  if (archive) return archive;
  if (code == ZIP_ER_NOZIP) file.refuse("it is not an .npz archive, or is cut short");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  file.refuse("{}", reason);
}

zip_stat_t status_of(const Origin& file, zip* archive, std::uint64_t index) {
  zip_stat_t status;
  if (zip_stat_index(archive, index, 0, &status) != 0) file.refuse("{}", zip_strerror(archive));
  return status;
}

/// A folder, or the twin that macOS adds of each file that it zips.
bool is_zip_clutter(std::string_view name) {
  return name.ends_with('/') || name.starts_with("__MACOSX/");
}

zip_buffer_fragment_t fragment(std::string_view bytes) {
  // libzip only reads them.
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

bool add_member(zip* archive, const std::string& name, const NpyBytes& bytes, bool compression) {
  const std::array pieces{fragment(bytes.header()), fragment(bytes.data())};
  zip_source_t* source =
      zip_source_buffer_fragment(archive, pieces.data(), bytes.data().empty() ? 1 : 2, 0);
  if (source == nullptr) return false;
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, compression ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                  kDeflateLevel) == 0 &&
         zip_file_set_dostime(archive, index, 0, kDosDate, 0) == 0;
}

}  // namespace

void DiscardArchive::operator()(zip* archive) const { zip_discard(archive); }

NpzReader::NpzReader(Origin file) : file_(std::move(file)) {
  std::uint64_t unclaimed = regular_file_size(file_);
  if (unclaimed == 0) file_.refuse("it is empty");
  archive_ = open_archive(file_);
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0));
  check_member_count(file_, count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const zip_stat_t status = status_of(file_, archive_.get(), index);
    // Members that overlap would get around the limit on expansion.
    if (status.comp_size > unclaimed) file_.refuse("its members are larger than the file");
    unclaimed -= status.comp_size;
    std::string_view name = status.name;
    if (!name.ends_with(kSuffix) || is_zip_clutter(name)) continue;
    name.remove_suffix(kSuffix.size());
    if (status.size > status.comp_size * (status.comp_method == ZIP_CM_STORE ? 1 : kMaxExpansion)) {
      file_.member(name).refuse("{} bytes cannot expand to {}", status.comp_size, status.size);
    }
    members_[std::string(name)] = index;
  }
  if (count > 0 && members_.empty()) file_.refuse("it is a zip archive without .npy members");
}

std::vector<std::string> NpzReader::other_members() const {
  std::vector<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    const std::string_view name = status_of(file_, archive_.get(), index).name;
    if (!name.ends_with(kSuffix) && !is_zip_clutter(name)) names.emplace_back(name);
  }
  return names;
}

void NpzReader::visit(const std::string& key,
                      const std::function<void(Source&, const NpyHeader&)>& use) const {
  const Origin origin = file_.member(key);
  const zip_stat_t status = status_of(origin, archive_.get(), members_.at(key));
  const std::unique_ptr<zip_file_t, CloseMember> member(
      zip_fopen_index(archive_.get(), status.index, 0));
  if (!member) origin.refuse("{}", zip_strerror(archive_.get()));

  Source source(origin, status.size, [&](void* out, std::size_t count) {
    const zip_int64_t got = zip_fread(member.get(), out, count);
    if (got < 0) origin.refuse("it is damaged ({})", zip_file_strerror(member.get()));
    return static_cast<std::size_t>(got);
  });
  use(source, read_npy_header(source));
  source.skip_rest();
}

Array NpzReader::read(const std::string& key,
                      const std::function<bool(const Origin&, const NpyHeader&)>& wanted) const {
  Array array;
  visit(key, [&](Source& source, const NpyHeader& header) {
    if (wanted(source.origin(), header)) array = read_npy_data(source, header);
  });
  return array;
}

void write_npz(const Origin& file, const NamedArrays& arrays, const SaveOptions& options) {
  check_member_count(file, arrays.size());
  replace_file(file, [&](const std::string& path) {
    if (arrays.empty()) {
      // libzip writes no file for an archive without members, which is just an end record.
      return write_bytes(file, path, {"PK\5\6", std::string(18, '\0')});
    }
    std::deque<NpyBytes> members;  // libzip reads them when it closes the archive
    ZipOutput output(file, path);
    Archive archive(output.new_archive());
    for (const auto& [key, array] : arrays) {
      if (key.size() > kMaxKeyBytes || key.find('\0') != std::string::npos) {
        file.refuse("a key has a null character or over {} bytes", kMaxKeyBytes);
      }
      if (!add_member(archive.get(), key + std::string(kSuffix), members.emplace_back(array),
                      options.compression)) {
        file.refuse("cannot add \"{}\": {}", key, zip_strerror(archive.get()));
      }
    }
    if (zip_close(archive.get()) != 0) output.refuse(archive.get());
    [[maybe_unused]] const zip* freed_by_close = archive.release();
  });
}

}  // namespace catena::io
