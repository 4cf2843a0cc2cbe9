#include "io/safetensors_format.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "array/step_recording.h"
#include "catena/array/creation.h"
#include "io/file_format.h"

namespace catena::io {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

/// A private mapping: a page is copied when it is first written. Without a reserve of memory, a
/// file may be larger than the memory.
std::shared_ptr<char> map_privately(const Origin& file, std::size_t size) {
  const OpenFile in = open_to_read(file);
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       ::fileno(in.get()), 0);
  if (start == MAP_FAILED) file.refuse_errno();
  return {static_cast<char*>(start), [size](char* mapped) { ::munmap(mapped, size); }};
}

}  // namespace

SafetensorsReader::SafetensorsReader(Origin file) : file_(std::move(file)) {
  const std::uint64_t size = regular_file_size(file_);
  std::uint64_t length = 0;
  if (size < sizeof length + 2) file_.refuse("it ends within its header");
  if (format_by_content(file_) != FileFormat::safetensors) {
    file_.refuse("it is not a safetensors file");
  }
  mapping_ = map_privately(file_, size);
  std::memcpy(&length, mapping_.get(), sizeof length);
  if (length > kMaxSafetensorsHeaderBytes) {
    file_.refuse("its header has {} bytes, and the limit is {}", length,
                 kMaxSafetensorsHeaderBytes);
  }
  if (length > size - sizeof length) file_.refuse("it ends within its header");
  char* text = mapping_.get() + sizeof length;
  header_ = parse_safetensors_header(file_, {text, length}, size - sizeof length - length);
  data_ = text + length;
}

Array SafetensorsReader::view(const std::string& key) const {
  const auto& [type, shape, begin, end] = header_.tensors.at(key);
  char* first = data_ + begin;
  if (begin == end) return empty(shape, type->dtype, Device());
  // A bool must be 0 or 1, and other writers take any byte but 0 for true.
  if (type->dtype == bool_ &&
      std::all_of(first, data_ + end, [](char byte) { return byte == 0 || byte == 1; })) {
    return from_memory(first, shape, bool_, {.owner = mapping_});
  }
  Array bits;
  if (reinterpret_cast<std::uintptr_t>(first) % item_size(type->bits) == 0) {
    bits = from_memory(first, shape, type->bits, {.owner = mapping_});
  } else {
    bits = empty(shape, type->bits, Device());
    std::memcpy(bits.mutable_raw_data(), first, end - begin);
  }
  return decode_stored(file_.member(key), bits, *type);
}

void write_safetensors(const Origin& file, const NamedArrays& arrays, const Metadata& metadata) {
  // The widest types go first, which aligns every tensor without a gap.
  std::vector<std::pair<std::string, Array>> ordered(arrays.begin(), arrays.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return item_size(entry.second.dtype()); });
  SafetensorsHeader header{.tensors = {}, .metadata = metadata};
  std::uint64_t offset = 0;
  for (const auto& [key, array] : ordered) {
    check_host_access(file.function, array);
    const std::uint64_t end = offset + array.size() * item_size(array.dtype());
    header.tensors[key] = {&stored_type_of(array.dtype()), array.shape(), offset, end};
    offset = end;
  }
  const std::string text = format_safetensors_header(file, header);
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});

  replace_file(file, [&](const std::string& path) {
    FileWriter out(file, path);
    out.write({length.data(), length.size()});
    out.write(text);
    for (const auto& [key, array] : ordered) {
      out.write(element_bytes(array.to(Device()).contiguous()));
    }
    out.flush();
  });
}

}  // namespace catena::io
