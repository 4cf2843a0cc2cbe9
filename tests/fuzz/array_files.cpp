// The formats that hold arrays.

#include <zlib.h>

#include <stdexcept>

#include "catena/array/creation.h"
#include "catena/io/idx.h"
#include "catena/io/safetensors.h"
#include "fuzz/target.h"
#include "io/npz_format.h"

namespace catena::test {
namespace {

using namespace std::string_literals;

/// Reads every element, so that a view past its memory is found.
void touch_elements(const Array& array) {
  if (!array.is_contiguous()) throw std::logic_error("a loaded array is not row-major");
  static_cast<void>(array.to_vector<double>());
}

NamedArrays seed_arrays() {
  return {{"l1/W", arange(6.0).reshape({2, 3})},
          {"mask", array({true, false})},
          {"none", zeros({0, 2}, float16)},
          {"t", array<std::int64_t>(7)}};
}

std::string npy_seed(const std::string& descr, const std::string& rest, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + rest + "}\n";
  return "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data;
}

/// Any member that `catena inspect` shows.
void read_any_npy(io::Source& source, const io::NpyHeader& header) {
  if (header.marks_no_value()) return io::read_npy_none(source);
  if (!io::holds_npy_text(header)) return touch_elements(io::read_npy_data(source, header));
  if (std::ssize(io::read_npy_text(source, header)) != header.shape.elements()) {
    throw std::logic_error("the texts do not fill the shape");
  }
}

const FuzzTarget kNpyTarget(
    "npy",
    [](const std::string& folder) {
      save_npy(folder + "/plain", arange(6.0).reshape({2, 3}));
      write_seed(folder + "/fortran", npy_seed(">u2", "True, 'shape': (2L, 1, 2)", "abcdefgh"));
      write_seed(folder + "/empty", npy_seed("<u8", "True, 'shape': (999999999, 0, 999)", ""));
      write_seed(folder + "/text", npy_seed("<U1", "False, 'shape': (2,)", "a\0\0\0b\1\0\0"s));
      write_seed(folder + "/bytes", npy_seed("|S2", "True, 'shape': (1, 2)", "abc\0"s));
      write_seed(folder + "/none", npy_seed("|O", "False, 'shape': ()", "]q\1Natq\2b."));
    },
    [](const std::string& path) {
      io::Source source = io::file_source({"load_npy", path});
      read_any_npy(source, io::read_npy_header(source));
    });

const FuzzTarget kNpzTarget(
    "npz",
    [](const std::string& folder) {
      save_npz(folder + "/stored", seed_arrays());
      save_npz(folder + "/deflated", seed_arrays(), {.compression = true});
      save_npz(folder + "/empty", {});
    },
    [](const std::string& path) {
      for (const auto& [key, array] : load_npz(path)) touch_elements(array);
    });

const FuzzTarget kSafetensorsTarget(
    "safetensors",
    [](const std::string& folder) {
      save_safetensors(folder + "/plain", seed_arrays(), {.metadata = {{"format", "pt"}}});
      const std::string header =
          R"({"__metadata__":null,"a":{"dtype":"U16","shape":[1],"data_offsets":[0,2],"x":[{}]}})";
      write_seed(folder + "/odd",
                 static_cast<char>(header.size()) + std::string(7, '\0') + header + "ab");
    },
    [](const std::string& path) {
      for (const auto& [key, array] : load_safetensors(path)) touch_elements(array);
    });

const FuzzTarget kIdxTarget(
    "idx",
    [](const std::string& folder) {
      const std::string plain = "\0\0\x0B\2\0\0\0\1\0\0\0\2\1\0\xFF\xFE"s;
      write_seed(folder + "/plain", plain);
      gzFile gzipped = gzopen((folder + "/gzipped").c_str(), "wb");
      gzwrite(gzipped, plain.data(), plain.size());
      gzclose(gzipped);
    },
    [](const std::string& path) { touch_elements(load_idx(path)); });

}  // namespace
}  // namespace catena::test
