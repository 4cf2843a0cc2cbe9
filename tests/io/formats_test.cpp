#include <rapidcheck.h>

#include <bit>

#include "catena/io/idx.h"
#include "catena/io/numpy.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using namespace std::string_literals;
using Formats = ScratchTest;

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + "}\n", data);
}

TEST_F(Formats, ArraysOfAnyDtypeAndLayoutComeBack) {
  EXPECT_TRUE(rc::check([&] {
    const Dtype dtype = *rc::gen::elementOf(kAllDtypes);
    Shape shape;
    for (int left = *rc::gen::inRange(0, 5); left > 0; --left)
      shape.push_back(*rc::gen::inRange(0, 4));
    const Array array = uniform(shape, 0, 100).astype(dtype).T();
    const Array want = dtype == bfloat16 ? array.astype(float32) : array;
    if (*rc::gen::arbitrary<bool>()) {
      save_npy(path(), array);
      RC_ASSERT(static_cast<bool>(same_bits(load_npy(path()), want)));
    } else {
      save_npz(path(), {{"层/W", array}, {"n", ones({})}}, {*rc::gen::arbitrary<bool>()});
      const NamedArrays loaded = load_npz(path());
      RC_ASSERT(loaded.size() == 2U);
      RC_ASSERT(static_cast<bool>(same_bits(loaded.at("层/W"), want)));
    }
  }));
  save_npz(path(), {});
  EXPECT_TRUE(load_npz(path()).empty());
}

TEST_F(Formats, WritesTheBytesThatNumPyDoes) {
  save_npy(path(), array<std::int16_t>({1, -2}));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(bytes_of(path()), npy(header + "\n", "\1\0\xFE\xFF"s));
}

TEST_F(Formats, ReadsOtherWritersSpellings) {
  const auto read = [&](const std::string& bytes) { return load_npy(write(bytes)); };
  EXPECT_TRUE(same_bits(
      read(npy(R"({"shape":(2L,3L),"fortran_order":True,"descr":"|i1"})", "\1\2\3\4\5\6")),
      array<std::int8_t>({{1, 3, 5}, {2, 4, 6}})));
  EXPECT_TRUE(same_bits(read(npy(">f4", "()", "\x40\x20\0\0"s)), array(2.5F)));
  EXPECT_TRUE(same_bits(read(npy("|b1", "(2,)", "\0\xFF"s)), array({false, true})));
  EXPECT_TRUE(same_bits(read(npy("<u2", "(2,)", "\1\0\xFF\xFF"s)), array({1, 65535})));
  EXPECT_TRUE(
      same_bits(read(npy("<u4", "()", "\xFF\xFF\xFF\xFF")), array<std::int64_t>(UINT32_MAX)));
  EXPECT_TRUE(same_bits(read(npy(">u8", "()", "\0\0\0\0\0\0\1\0"s)), array<std::int64_t>(256)));
}

TEST_F(Formats, RefusesBadNpyFilesAndSaysWhy) {
  const std::vector<std::pair<std::string, std::string_view>> files{
      {"", "ends within its header"},
      {"x,y\n1,2\n", "not a .npy"},
      {"PK\3\4.....", "load_npz"},
      {"\x93NUMPY\x09\0\0\0"s, "version 9.0"},
      {"\x93NUMPY\2\0\0\0\0\x70"s, "limit is 65535"},
      {npy("{'descr': '<f4'}", ""), "malformed"},
      {npy("{'descr': [('a', '<f4')]}", ""), "records"},
      {npy("|O", "(1,)", "N."), "pickled"},
      {npy("<c8", "()", "12345678"), "'<c8'"},
      {npy("<u8", "()", std::string(8, '\xFF')), "too large"},
      {npy("<f4", "(2,)", "1234567"), "needs 8 bytes"},
      {npy("<f4", "(100000000, 100000000)", ""), "needs 40000000000000000 bytes"},
      {npy("<f4", "(4294967296, 4294967296)", ""), "shape"},
      {npy("<f4", "(-1,)", ""), "shape"},
      {npy("|u1", "(1,1,1,1,1,1,1,1,1)", "1"), "shape"}};
  for (const auto& file : files) {
    EXPECT_REFUSED(load_npy(write(file.first)), FileError, "load_npy", folder, file.second);
  }
  EXPECT_REFUSED(load_npy(path("absent")), FileError, "load_npy", "no such file");
  EXPECT_REFUSED(load_npz(folder), FileError, "load_npz", "not a regular file");
  EXPECT_REFUSED(save_npy(path("absent/a"), ones({})), FileError, "save_npy", "absent/a");
  EXPECT_REFUSED(save_npz(path(), {{"a", Array()}}), ValueError, "save_npz", "\"a\"");
}

TEST_F(Formats, RefusesAnImpossibleExpansionButNotAnArrayOfZeros) {
  save_npz(path(), {{"a", zeros({1 << 22}, uint8)}}, {.compression = true});
  EXPECT_EQ(load_npz(path()).at("a").size(), 1 << 22);
  std::string bytes = bytes_of(path());
  bytes[bytes.rfind("PK\1\2") + 27] = 0x70;  // the top byte of the member's size
  EXPECT_REFUSED(load_npz(write(bytes)), FileError, "load_npz", "cannot expand");
}

/// An archive whose directory lists its one member so many times.
std::string with_member_repeated(const std::string& archive, std::uint64_t count) {
  const auto number = [](std::uint64_t value) {
    return std::string(std::bit_cast<std::array<char, 8>>(value).data(), 8);
  };
  const std::size_t start = archive.rfind("PK\1\2");
  const std::string entry = archive.substr(start, archive.rfind("PK\5\6") - start);
  std::string bytes = archive.substr(0, start);
  for (std::uint64_t i = 0; i < count; ++i) bytes += entry;
  // The end record of zip64, its locator, and the old end record, which defers to them.
  return bytes + "PK\6\6" + number(44) + "\x2D\0\x2D\0"s + number(0) + number(count) +
         number(count) + number(count * entry.size()) + number(start) + "PK\6\7\0\0\0\0"s +
         number(bytes.size()) + "\1\0\0\0PK\5\6\0\0\0\0"s + std::string(12, '\xFF') + "\0\0"s;
}

TEST_F(Formats, RefusesMembersThatShareTheirBytes) {
  save_npz(path(), {{"a", zeros({1 << 20}, uint8)}}, {.compression = true});
  const std::string archive = bytes_of(path());
  EXPECT_EQ(load_npz(write(with_member_repeated(archive, 1))).at("a").size(), 1 << 20);
  EXPECT_REFUSED(load_npz(write(with_member_repeated(archive, 1000))), FileError, "load_npz",
                 "larger than the file");
}

using HugeFormats = ScratchTest;

TEST_F(HugeFormats, RefusesTooManyMembers) {
  save_npz(path(), {{"a", zeros({})}});
  EXPECT_REFUSED(load_npz(write(with_member_repeated(bytes_of(path()), 1'000'001))), FileError,
                 "load_npz", "limit of 1000000");
}

TEST_F(Formats, ADamagedArchiveIsRefusedOrReadRight) {
  const Array array = arange(6.0);
  for (const bool compression : {false, true}) {
    save_npz(path(), {{"a", array}}, {compression});
    const std::string good = bytes_of(path());
    for (std::size_t i = 0; i < good.size(); ++i) {
      EXPECT_THROW(load_npz(write(good.substr(0, i))), FileError) << "cut at " << i;
      std::string bytes = good;
      bytes[i] = static_cast<char>(bytes[i] ^ 1 << i % 8);
      try {
        for (const auto& [key, got] : load_npz(write(bytes))) EXPECT_TRUE(same_bits(got, array));
      } catch (const FileError& error) {
        EXPECT_TRUE(std::string(error.what()).starts_with("load_npz: "));
      }
    }
  }
}

TEST_F(Formats, ASaveKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  save_npz(path("real"), {{"a", zeros({})}});
  fs::permissions(path("real"), fs::perms(0640));
  fs::create_symlink("real", path("link"));
  save_npz(path("link"), {{"a", ones({})}});
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_TRUE(holds(load_npz(path("real")).at("a"), {1}));
  EXPECT_EQ(fs::status(path("real")).permissions(), fs::perms(0640));
}

TEST_F(Formats, ReadsIdxPlainOrGzipped) {
  const std::string plain = "\0\0\x0B\2\0\0\0\1\0\0\0\2\1\0\xFF\xFE"s;
  // A gzip header, one stored block, and the CRC and size.
  const std::string gzipped =
      "\x1F\x8B\x08\0\0\0\0\0\0\3\1\x10\0\xEF\xFF"s + plain + "\xDC\xC7\xF9\xDF\x10\0\0\0"s;
  for (const std::string& bytes : {plain, gzipped}) {
    EXPECT_TRUE(same_bits(load_idx(write(bytes)), constant({1, 2}, {256, -2}, int16)));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_THROW(load_idx(write(bytes.substr(0, size))), FileError) << "cut at " << size;
    }
  }
  std::string flipped = gzipped;
  flipped[28] ^= 1;
  EXPECT_REFUSED(load_idx(write(flipped)), FileError, "load_idx", "damaged");
  EXPECT_REFUSED(load_idx(write(plain + "x")), FileError, "load_idx", "1 bytes more");
  EXPECT_REFUSED(load_idx(write("\0\0\x08\1\xFF\xFF\xFF\xFF"s)), FileError, "load_idx",
                 "4294967295");
  EXPECT_REFUSED(load_idx(write("\0\0\x07\0"s)), FileError, "load_idx", "0x07");
  EXPECT_REFUSED(load_idx(write("<html>")), FileError, "load_idx", "not an IDX");
}

}  // namespace
}  // namespace catena::test
