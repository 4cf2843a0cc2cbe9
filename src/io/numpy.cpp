#include "catena/io/numpy.h"

#include "catena/core/config.h"
#include "core/function_scope.h"
#include "io/npz_format.h"

namespace catena {

void save_npy(const std::string& path, const Array& array) {
  const FunctionScope scope("save_npy");
  if (!array.defined()) fail<ValueError>("save_npy", "the array is not defined");
  const io::Origin file{"save_npy", path};
  const io::NpyBytes bytes(array);
  io::replace_file(file, [&](const std::string& temporary) {
    io::write_bytes(file, temporary, {bytes.header(), bytes.data()});
  });
}

void save_npz(const std::string& path, const NamedArrays& arrays, const SaveOptions& options) {
  const FunctionScope scope("save_npz");
  for (const auto& [key, array] : arrays) {
    if (!array.defined())
      fail<ValueError>("save_npz", "the array \"{}\" is not defined", io::visible(key));
  }
  io::write_npz({"save_npz", path}, arrays, options);
}

Array load_npy(const std::string& path) {
  const FunctionScope scope("load_npy");
  io::Source source = io::file_source({"load_npy", path});
  return io::read_npy_data(source, io::read_npy_header(source)).to(config().device);
}

NamedArrays load_npz(const std::string& path) {
  const FunctionScope scope("load_npz");
  const io::NpzReader reader({"load_npz", path});
  NamedArrays arrays;
  for (const auto& [key, index] : reader.members()) {
    arrays[key] = reader.read(key, [](const io::Origin&, const io::NpyHeader&) { return true; })
                      .to(config().device);
  }
  return arrays;
}

}  // namespace catena
