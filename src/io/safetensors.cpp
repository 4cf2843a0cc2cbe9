#include "catena/io/safetensors.h"

#include "catena/core/config.h"
#include "core/function_scope.h"
#include "io/safetensors_format.h"

namespace catena {

void save_safetensors(const std::string& path, const NamedArrays& arrays,
                      const SafetensorsOptions& options) {
  const FunctionScope scope("save_safetensors");
  for (const auto& [key, array] : arrays) {
    if (array.defined()) continue;
    fail<ValueError>("save_safetensors", "the array \"{}\" is not defined", io::visible(key));
  }
  io::write_safetensors({"save_safetensors", path}, arrays, options.metadata);
}

NamedArrays load_safetensors(const std::string& path) {
  const FunctionScope scope("load_safetensors");
  const io::SafetensorsReader reader({"load_safetensors", path});
  NamedArrays arrays;
  for (const auto& [key, tensor] : reader.header().tensors) {
    arrays[key] = reader.view(key).to(config().device);
  }
  return arrays;
}

Metadata load_safetensors_metadata(const std::string& path) {
  return io::SafetensorsReader({"load_safetensors_metadata", path}).header().metadata;
}

}  // namespace catena
