#include <gmock/gmock.h>

#include <cmath>

#include "catena/array/creation.h"
#include "catena/io/safetensors.h"
#include "catena/io/serializers.h"
#include "catena/links/connection.h"
#include "command/program.h"

namespace catena::test {
namespace {

using namespace std::string_literals;
using nlohmann::json;
using testing::HasSubstr;
using Inspect = CommandTest;

std::string npy_file(const std::string& descr, const std::string& rest, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + rest + "}\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST_F(Inspect, ShowsShapesAndStatistics) {
  save_safetensors(path(),
                   {{"l1/W", array<double>({{1e9 + 1, 1e9 + 3}, {NAN, -INFINITY}})},
                    {"ids", array<std::int64_t>({INT64_MAX})},
                    {"ramp", arange(40001)},
                    {"é\x1b", zeros({0, 2})}},
                   {.metadata = {{"note", "a\nb"}}});
  EXPECT_EQ(output_of({"inspect", "file"}), R"(safetensors: 4 arrays, 40006 numbers
name   dtype    shape     min                  max                  mean         std
ids    int64    (1,)      9223372036854775807  9223372036854775807  9.22337e+18  0
l1/W   float64  (2, 2)    1e+09                1e+09                1e+09        1        1 NaN, 1 infinite
ramp   int32    (40001,)  0                    40000                20000        11547.3
é\x1b  float32  (0, 2)
metadata note: "a\x0ab"
)");
}

TEST_F(Inspect, ShowsTheColumnsOfATable) {
  write("x;kind\n1,5;cat\n;dog\n2,5;cat\n");
  EXPECT_EQ(output_of({"inspect", "file"}),
            R"(table: 3 rows, 2 columns, delimiter ';', decimal ',', with a header
column  kind    min  max  mean  std
x       number  1.5  2.5  2     0.5  1 missing
kind    text                         2 distinct texts such as "cat"
)");
}

TEST_F(Inspect, TakesTheOptionsOfTables) {
  write("title\n1:2\nkg:m\n\"a:-9\nb\xE9:9007199254740993\n");
  EXPECT_EQ(
      inspected("file", {"--encoding", "latin1", "--delimiter", ":", "--decimal", ".", "--skip",
                         "1", "--header", "--drop-lines", "3", "--missing", "-9", "--no-quoting"}),
      json::parse(R"({"delimiter": ":", "header": ["1", "2"], "shape": [2, 2],
                            "rows": [["\"a", null], ["bé", 9007199254740993]]})"));
  write("a\tb\n1\t2\n");
  EXPECT_EQ(inspected("file", {"--no-header", "--delimiter", "tab"})["rows"].size(), 2U);
}

TEST_F(Inspect, ShowsTextAndTheFilesOwnDtype) {
  EXPECT_EQ(inspected(write(npy_file(">U2", "False, 'shape': ()", "\0\0\0\xE9\0\0\0\0"s))),
            json::parse(R"({"dtype": "str", "shape": [], "values": ["é"]})"));
  EXPECT_EQ(inspected(write(npy_file("|S1", "True, 'shape': (2, 2)", "abcd")))["values"],
            json::parse(R"(["a", "c", "b", "d"])"));
  EXPECT_EQ(inspected(write(npy_file("<u2", "False, 'shape': (1,)", "\xFF\xFF"))),
            json::parse(R"({"dtype": "uint16", "shape": [1], "values": [65535]})"));
}

TEST_F(Inspect, ShowsAParameterWithoutAValue) {
  for (const char* file : {"model.npz", "model.safetensors"}) {
    save(path(file), Linear(1));
    EXPECT_EQ(inspected(file), json::parse(R"({"arrays": {"W": null,
        "b": {"dtype": "float32", "shape": [1], "values": [0]}}})"));
    EXPECT_THAT(output_of({"inspect", file}), HasSubstr("no value yet"));
  }
}

TEST_F(Inspect, RefusesWhatItWouldMisread) {
  const auto refuses_file = [&](const std::string& bytes, const std::string& word) {
    return is_refused({"inspect", write(bytes)}, {word});
  };
  // One object, the number 78, whose byte is that of None.
  EXPECT_TRUE(refuses_file(npy_file("|O", "False, 'shape': ()", "]q\1KNatq\2b."), "objects"));
  EXPECT_TRUE(refuses_file(npy_file("<U1", "False, 'shape': ()", "\0\0\0\x7F"s), "not Unicode"));
  EXPECT_TRUE(refuses_file(npy_file("<U0", "False, 'shape': (99999999999,)", ""), "no length"));
  EXPECT_TRUE(refuses_file(npy_file("|u1", "False, 'shape': ()", "12"), "1 more bytes"));
  EXPECT_TRUE(refuses_file("\x89HDF\r\n\x1A\n", "HDF5"));
  EXPECT_TRUE(is_refused({"inspect", write("Not Found\n", "model.npz")}, {".npz files"}));
}

}  // namespace
}  // namespace catena::test
