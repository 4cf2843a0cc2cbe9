#include "io/snapshot_file.h"

#include <zlib.h>

#include <algorithm>

#include "array/internal.h"
#include "catena/array/creation.h"
#include "core/layout.h"
#include "io/npz_format.h"
#include "optimizers/saved_state.h"

namespace catena::io {
namespace {

// No key of a Serializer starts with a slash or holds two in a row, so these are free.
constexpr const char* kVersionKey = "snapshot//version";
constexpr const char* kNamesKey = "snapshot//names_crc32";
constexpr const char* kStridesSuffix = "//strides";
constexpr const char* kBfloat16Suffix = "//bfloat16";

/// Zip's checksums leave out the names.
std::int64_t checksum_of_names(const NamedArrays& arrays) {
  uLong checksum = 0;
  for (const auto& [key, array] : arrays) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(key.c_str()), key.size() + 1);
  }
  return static_cast<std::int64_t>(checksum);
}

Array take_member(NamedArrays& arrays, const std::string& key) {
  const auto member = arrays.extract(key);
  return member ? member.mapped() : Array();
}

std::int64_t take_number(const Origin& file, NamedArrays& arrays, const char* key) {
  const Array number = take_member(arrays, key);
  if (!number.defined() || number.ndim() != 0 || number.dtype() != int64) {
    file.refuse("it is not a snapshot of Catena's; `load` reads a model or one of Chainer's");
  }
  return number.item<std::int64_t>();
}

Array with_strides(const Origin& file, const std::string& key, const Array& value,
                   const Array& saved) {
  if (saved.dtype() != int64 || saved.shape() != Shape{value.ndim()}) {
    file.refuse("the strides of \"{}\" are damaged", key);
  }
  Strides order = value.shape();
  for (int axis = 0; const std::int64_t stride : saved.to_vector<std::int64_t>()) {
    order[axis++] = std::clamp<std::int64_t>(stride, 0, value.size());
  }
  Array result =
      allocate(value.shape(), strides_like(value.shape(), order), value.dtype(), Device());
  result.assign(value);
  return result;
}

void restore_kinds(const Origin& file, NamedArrays& arrays) {
  // The notes on an array sort after it.
  for (auto& [key, array] : arrays) {
    const Array strides = take_member(arrays, key + kStridesSuffix);
    const bool is_bfloat16 = take_member(arrays, key + kBfloat16Suffix).defined();
    if (!array.defined()) continue;
    if (is_bfloat16) array = array.astype(bfloat16);
    if (strides.defined()) array = with_strides(file, key, array, strides);
  }
}

}  // namespace

void write_snapshot(const Origin& file, NamedArrays arrays, const SaveOptions& options) {
  const auto on_host = using_device(Device());
  NamedArrays notes;
  for (const auto& [key, value] : arrays) {
    if (!value.defined()) continue;
    if (value.dtype() == bfloat16) notes[key + kBfloat16Suffix] = array(true);
    if (value.is_contiguous()) continue;
    // The order of a sum, and so its last bit, can depend on the order of the axes.
    const Strides strides = strides_like(value.shape(), value.strides());
    notes[key + kStridesSuffix] = array(std::vector<std::int64_t>(strides.begin(), strides.end()));
  }
  arrays.merge(notes);
  arrays[kNamesKey] = saved_count(checksum_of_names(arrays));
  arrays[kVersionKey] = saved_count(kSnapshotVersion);
  write_npz(file, arrays, options);
}

NamedArrays read_snapshot(const Origin& file) {
  std::int64_t version = 0;
  try {
    const NpzReader reader(file);
    const auto read = [&](const std::string& key) {
      return reader.read(
          key, [](const Origin&, const NpyHeader& header) { return !header.marks_no_value(); });
    };
    NamedArrays arrays;
    if (reader.members().contains(kVersionKey)) arrays[kVersionKey] = read(kVersionKey);
    version = take_number(file, arrays, kVersionKey);
    if (version == kSnapshotVersion) {
      for (const auto& [key, index] : reader.members()) {
        if (key != kVersionKey) arrays[key] = read(key);
      }
      const std::int64_t checksum = take_number(file, arrays, kNamesKey);
      if (checksum != checksum_of_names(arrays)) file.refuse("the list of its members is damaged");
      restore_kinds(file, arrays);
      return arrays;
    }
  } catch (const FileError& error) {
    throw DamagedSnapshot(error.what());
  }
  file.refuse("its format is version {}, and this Catena reads version {}; use a later release",
              version, kSnapshotVersion);
}

}  // namespace catena::io
