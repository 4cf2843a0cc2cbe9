#include "io/model_file.h"

#include <algorithm>

#include "io/file_format.h"

namespace catena::io {

std::string with_dots(std::string key) {
  std::ranges::replace(key, '/', '.');
  return key;
}

ModelReader::ModelReader(Origin file) : file_(std::move(file)) {
  const FileFormat format = format_by_content(file_);
  if (format == FileFormat::npz) {
    for (const auto& [key, index] : npz_.emplace(file_).members()) keys_.insert(key);
  } else if (format == FileFormat::safetensors) {
    const SafetensorsHeader& header = safetensors_.emplace(file_).header();
    for (const auto& [key, tensor] : header.tensors) keys_.insert(key);
    for (const auto& [key, text] : header.metadata) {
      if (key.starts_with(kUnsetPrefix)) keys_.insert(key.substr(kUnsetPrefix.size()));
    }
  } else if (format == FileFormat::hdf5) {
    file_.refuse("it is an HDF5 file, which Catena does not read; save it with Chainer's save_npz");
  } else {
    file_.refuse(regular_file_size(file_) == 0 ? "it is empty"
                                               : "it is not an .npz archive or a safetensors file");
  }
}

bool ModelReader::contains(const std::string& key) const {
  return keys_.contains(key) || keys_.contains(with_dots(key));
}

Array ModelReader::read(const std::string& key,
                        const std::function<bool(const Origin&, const NpyHeader&)>& wanted) const {
  const std::string stored = keys_.contains(key) ? key : with_dots(key);
  if (npz_) return npz_->read(stored, wanted);
  const auto& tensors = safetensors_->header().tensors;
  const auto tensor = tensors.find(stored);
  if (tensor == tensors.end()) {
    wanted(file_.member(stored), NpyHeader::of_no_value());
    return {};
  }
  if (!wanted(file_.member(stored), {.descr = {}, .shape = tensor->second.shape})) return {};
  // A model must not depend on what later happens to its file.
  return safetensors_->view(stored).copy();
}

void write_model(const Origin& file, NamedArrays arrays, const SaveOptions& options,
                 Metadata metadata) {
  if (extension_of(file.name) != ".safetensors") return write_npz(file, arrays, options);
  if (options.compression) fail<ValueError>(file.function, "safetensors has no compression");
  for (const auto& [key, array] : arrays) {
    if (!array.defined()) metadata[std::string(kUnsetPrefix) + key] = "";
  }
  std::erase_if(arrays, [](const auto& entry) { return !entry.second.defined(); });
  write_safetensors(file, arrays, metadata);
}

}  // namespace catena::io
