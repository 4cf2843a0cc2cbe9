#include "contents.h"

#include "catena/io/idx.h"
#include "io/file_format.h"
#include "io/model_file.h"

namespace catena::command {
namespace {

Member read_npy_member(const std::string& name, io::Source& source, const io::NpyHeader& header) {
  if (header.marks_no_value()) {
    io::read_npy_none(source);
    return {name};
  }
  if (io::holds_npy_text(header)) {
    return {name, Member::Kind::text, "str", header.shape, {}, io::read_npy_text(source, header)};
  }
  Member member = member_of(name, io::read_npy_data(source, header));
  member.dtype = io::npy_type(source.origin(), header).name();
  return member;
}

Contents npy_contents(const io::Origin& file) {
  io::Source source = io::file_source(file);
  const Member member = read_npy_member("", source, io::read_npy_header(source));
  if (member.kind == Member::Kind::unset) file.refuse("it holds a pickled None, and no array");
  // Calls of numpy.save on one open file put several arrays into it.
  if (source.remaining() != 0) file.refuse("{} more bytes follow its array", source.remaining());
  return {.format = "npy", .members = {member}};
}

Contents npz_contents(const io::Origin& file) {
  const io::NpzReader reader(file);
  Contents contents{.format = "npz", .has_names = true, .other_files = reader.other_members()};
  for (const auto& entry : reader.members()) {
    reader.visit(entry.first, [&](io::Source& source, const io::NpyHeader& header) {
      contents.members.push_back(read_npy_member(entry.first, source, header));
    });
  }
  return contents;
}

Contents safetensors_contents(const io::Origin& file) {
  const io::SafetensorsReader reader(file);
  const io::SafetensorsHeader& header = reader.header();
  Contents contents{.format = "safetensors", .has_names = true};
  for (const auto& [key, tensor] : header.tensors) {
    contents.members.emplace_back(member_of(key, reader.view(key))).dtype = tensor.type->name();
  }
  for (const auto& [key, text] : header.metadata) {
    const std::string name = key.substr(std::min(key.size(), io::kUnsetPrefix.size()));
    if (key.starts_with(io::kUnsetPrefix) && !header.tensors.contains(name)) {
      contents.members.push_back({name});
    } else {
      contents.metadata[key] = text;
    }
  }
  std::ranges::sort(contents.members, {}, &Member::name);
  return contents;
}

Contents table_contents(const io::Origin& file, const TableOptions& options) {
  // Nearly any text passes for a table, such as the error page of a failed download.
  const std::string extension = io::extension_of(file.name);
  for (const char* binary : {".npy", ".npz", ".safetensors", ".idx"}) {
    if (extension == binary) file.refuse("it does not begin as {} files do", extension);
  }
  return {.format = "table", .table = load_table(file.name, options)};
}

}  // namespace

Member member_of(const std::string& name, const Array& numbers) {
  return {name, Member::Kind::numbers, to_string(numbers.dtype()), numbers.shape(), numbers};
}

Contents read_contents(const io::Origin& file, const TableOptions& options) {
  if (io::regular_file_size(file) == 0) file.refuse("it is empty");
  switch (io::format_by_content(file)) {
    case io::FileFormat::npy: return npy_contents(file);
    case io::FileFormat::npz: return npz_contents(file);
    case io::FileFormat::safetensors: return safetensors_contents(file);
    case io::FileFormat::idx:
      return {.format = "IDX", .members = {member_of("", load_idx(file.name))}};
    case io::FileFormat::hdf5: file.refuse("it is an HDF5 file, which Catena does not read");
    default: return table_contents(file, options);
  }
}

}  // namespace catena::command
