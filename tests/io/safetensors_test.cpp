#include "catena/io/safetensors.h"

#include <fmt/core.h>

#include <bit>

#include "support/functions.h"
#include "support/property.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using namespace std::string_literals;
using Safetensors = ScratchTest;

std::string header_length(std::uint64_t length) {
  return {std::bit_cast<std::array<char, 8>>(length).data(), 8};
}

std::string tensor_file(const std::string& header, const std::string& data = "") {
  return header_length(header.size()) + header + data;
}

std::string tensor_entry(const std::string& name, const std::string& dtype,
                         const std::string& shape, int begin, int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, dtype,
                     shape, begin, end);
}

bool is_mapped(const std::string& file) {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {}).find(file) != std::string::npos;
}

TEST_F(Safetensors, ArraysOfAnyDtypeAndLayoutComeBack) {
  for_all(50, [&] {
    NamedArrays arrays;
    for (int left = draw_below(5); left > 0; --left) {
      arrays[fmt::format("层.\"{}\n", left)] =
          draw_operand(draw_small_shape(), draw_from(kAllDtypes), 0, 9);
    }
    const Metadata metadata = draw_bool() ? Metadata{{"note", "café \"x\""}, {"", ""}} : Metadata{};
    save_safetensors(path(), arrays, {.metadata = metadata});
    const NamedArrays loaded = load_safetensors(path());
    require(loaded.size() == arrays.size(), "the count");
    for (const auto& [key, array] : arrays) require(same_bits(loaded.at(key), array), key);
    require(load_safetensors_metadata(path()) == metadata, "the metadata");
  });
}

TEST_F(Safetensors, WritesAlignedTensorsWithoutGaps) {
  save_safetensors(path(), {{"a", array({true})}, {"b", array<std::int16_t>({1, -2})}});
  const std::string header = R"({"a":{"data_offsets":[4,5],"dtype":"BOOL","shape":[1]},)"
                             R"("b":{"data_offsets":[0,4],"dtype":"I16","shape":[2]}}    )";
  EXPECT_EQ(bytes_of(path()), tensor_file(header, "\1\0\xFE\xFF\1"s));
}

TEST_F(Safetensors, ArraysAreViewsOfAPrivateMapping) {
  const auto on_host = using_device(Device());
  save_safetensors(path(), {{"a", arange(4.0)}, {"b", ones({3})}, {"c", array({true})}});
  const std::string saved = bytes_of(path());
  NamedArrays arrays = load_safetensors(path());
  EXPECT_EQ(arrays.at("b").data<float>(), arrays.at("a").data<float>() + 4);
  EXPECT_EQ(arrays.at("c").raw_data(), arrays.at("b").data<float>() + 3);
  arrays.at("a").fill(9);
  EXPECT_TRUE(holds(arrays.at("a"), {9, 9, 9, 9}));
  EXPECT_EQ(bytes_of(path()), saved);
  EXPECT_TRUE(holds(load_safetensors(path()).at("a"), {0, 1, 2, 3}));

  Array last = arrays.at("b")[slice(1, 3)];
  arrays.clear();
  EXPECT_TRUE(is_mapped(path()));
  EXPECT_TRUE(holds(last, {1, 1}));
  last = {};
  EXPECT_FALSE(is_mapped(path()));
}

TEST_F(Safetensors, AMappedFileCanBeSavedOver) {
  save_safetensors(path(), {{"a", arange(100000.0)}});
  const NamedArrays first = load_safetensors(path());
  save_safetensors(path(), first, {.metadata = {{"moves", "the data"}}});
  const NamedArrays second = load_safetensors(path());
  save_safetensors(path(), {});
  EXPECT_TRUE(same_bits(first.at("a"), arange(100000.0)));
  EXPECT_TRUE(same_bits(second.at("a"), arange(100000.0)));
}

TEST_F(Safetensors, ReadsOtherWritersSpellings) {
  const std::string header = fmt::format(
      R"({{"__metadata__": null, {},{},{},{},{},)"
      R"("z":{{"x":[{{"shape":[-1]}}],"shape":[0],"data_offsets":[2,2],"dtype":"I8"}}}})",
      tensor_entry("mask", "BOOL", "[2]", 0, 2), tensor_entry("f", "F32", "[]", 2, 6),
      tensor_entry("u16", "U16", "[1]", 6, 8), tensor_entry("u32", "U32", "[]", 8, 12),
      tensor_entry("u64", "U64", "[]", 12, 20));
  const std::string data = "\0\xFF\0\0\x20\x40\xFF\xFF\xFF\xFF\xFF\xFF\0\1\0\0\0\0\0\0"s;
  // Every alignment of the data.
  for (std::size_t padding = 0; padding < 8; ++padding) {
    const NamedArrays arrays =
        load_safetensors(write(tensor_file(header + std::string(padding, ' '), data)));
    EXPECT_TRUE(same_bits(arrays.at("mask"), array({false, true})));
    EXPECT_TRUE(same_bits(arrays.at("f"), array(2.5F)));
    EXPECT_TRUE(same_bits(arrays.at("u16"), array({65535})));
    EXPECT_TRUE(same_bits(arrays.at("u32"), array<std::int64_t>(UINT32_MAX)));
    EXPECT_TRUE(same_bits(arrays.at("u64"), array<std::int64_t>(256)));
    EXPECT_TRUE(is_like(arrays.at("z"), {0}, int8));
  }
  // Lengths whose first bytes are the magic of gzip and of IDX.
  for (const std::size_t length : {0x8B1F, 0x080000}) {
    EXPECT_TRUE(load_safetensors(write(tensor_file("{}" + std::string(length - 2, ' ')))).empty());
  }
}

TEST_F(Safetensors, RefusesBadFilesAndSaysWhy) {
  const auto one = [](const std::string& dtype, const std::string& shape, int begin, int end,
                      const std::string& data) {
    return tensor_file("{" + tensor_entry("a", dtype, shape, begin, end) + "}", data);
  };
  const auto two = [](const std::string& name, int begin) {
    return tensor_file("{" + tensor_entry("a", "U8", "[2]", 0, 2) + "," +
                           tensor_entry(name, "U8", "[2]", begin, begin + 2) + "}",
                       "1234");
  };
  const std::vector<std::pair<std::string, std::string_view>> files{
      {"", "ends within its header"},
      {"version https://git-lfs", "not a safetensors"},
      {header_length(3) + "{}", "ends within its header"},
      {header_length(100'000'001) + "{}", "limit is 100000000"},
      {tensor_file("{,}"), "not valid JSON"},
      {tensor_file(R"({"a":1})"), "not a JSON object"},
      {tensor_file(R"({"\u001b\u009b\n":{}})"), R"("\x1b\x9b\x0a": it needs a dtype)"},
      {tensor_file(R"({"__metadata__":{"a":1}})"), "metadata"},
      {tensor_file(R"({"a":{"x":)" + std::string(100000, '[')), "deeper than 32"},
      {one("F8_E4M3", "[]", 0, 1, "1"), "'F8_E4M3'"},
      {one("U8", "[-1]", 0, 1, "1"), "shape is malformed"},
      {one("U8", "[1.0]", 0, 1, "1"), "shape is malformed"},
      {one("U8", "[[1]]", 0, 1, "1"), "shape is malformed"},
      {one("U8", "[1,1,1,1,1,1,1,1,1]", 0, 1, "1"), "more than 8"},
      {one("U8", "[4294967296,4294967296]", 0, 0, ""), "no array can have"},
      {one("F32", "[2]", 0, 4, "1234"), "needs 8 bytes"},
      {one("U8", "[1]", 1, 0, "1"), "give -1"},
      {one("U8", "[2]", 0, 2, "1"), "need 2 bytes, but it holds 1"},
      {one("U8", "[2]", 0, 2, "123"), "need 2 bytes, but it holds 3"},
      {one("U8", "[1]", 1, 2, "12"), "unused"},
      {one("U64", "[]", 0, 8, std::string(8, '\xFF')), "too large"},
      {two("b", 1), "overlaps"},
      {two("a", 2), "twice"}};
  for (const auto& file : files) {
    EXPECT_REFUSED(load_safetensors(write(file.first)), FileError, "load_safetensors", folder,
                   file.second);
  }
}

TEST_F(Safetensors, RefusesToWriteWhatCouldNotBeRead) {
  EXPECT_REFUSED(save_safetensors(path(), {{"a", Array()}}), ValueError, "save_safetensors");
  EXPECT_REFUSED(save_safetensors(path(), {{"__metadata__", ones({})}}), FileError,
                 "save_safetensors", "reserved");
  EXPECT_REFUSED(save_safetensors(path(), {{"\xFF", ones({})}}), FileError, "save_safetensors",
                 "UTF-8");
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

}  // namespace
}  // namespace catena::test
