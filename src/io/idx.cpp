#include "catena/io/idx.h"

#include <zlib.h>

#include <array>
#include <memory>
#include <vector>

#include "catena/core/config.h"
#include "core/function_scope.h"
#include "io/source.h"

namespace catena {
namespace {

struct CloseGzip {
  void operator()(gzFile file) const { gzclose(file); }
};

constexpr unsigned kBufferBytes = 1U << 17;

Dtype dtype_of_code(const io::Origin& file, std::uint8_t code) {
  switch (code) {
    case 0x08: return uint8;
    case 0x09: return int8;
    case 0x0B: return int16;
    case 0x0C: return int32;
    case 0x0D: return float32;
    case 0x0E: return float64;
    default: file.refuse("its type code {:#04x} is not one of IDX", code);
  }
}

}  // namespace

Array load_idx(const std::string& path) {
  const FunctionScope scope("load_idx");
  const io::Origin file{"load_idx", path};
  const std::uint64_t size = io::regular_file_size(file);
  // zlib passes a file that is not gzipped through.
  const std::unique_ptr<gzFile_s, CloseGzip> in(gzopen(path.c_str(), "rbe"));
  if (!in) file.refuse_errno();
  gzbuffer(in.get(), kBufferBytes);
  const std::uint64_t most_bytes = gzdirect(in.get()) != 0 ? size : size * io::kMaxExpansion;
  io::Source source(file, most_bytes, [&](void* out, std::size_t count) {
    const int got = gzread(in.get(), out, static_cast<unsigned>(count));
    int code = Z_OK;
    gzerror(in.get(), &code);
    if (code == Z_ERRNO) file.refuse_errno();
    if (code != Z_OK || got < 0) file.refuse("its gzip stream is damaged or cut short");
    return static_cast<std::size_t>(got);
  });

  std::array<std::uint8_t, 4> magic{};
  source.read("header", magic.data(), magic.size());
  if (magic[0] != 0 || magic[1] != 0) file.refuse("it is not an IDX file");
  const Dtype dtype = dtype_of_code(file, magic[2]);
  std::vector<std::int64_t> lengths(magic[3]);
  for (std::int64_t& length : lengths) {
    length = static_cast<std::int64_t>(source.read_number("header", 4, std::endian::big));
  }
  Array array = source.read_array(io::checked_shape(file, lengths), dtype, std::endian::big);
  if (const std::uint64_t extra = source.skip_rest(); extra != 0) {
    file.refuse("it has {} bytes more than its shape {} needs", extra, array.shape());
  }
  return array.to(config().device);
}

}  // namespace catena
