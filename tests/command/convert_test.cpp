#include <gmock/gmock.h>

#include <cmath>

#include "catena/array/creation.h"
#include "catena/io/safetensors.h"
#include "catena/io/serializers.h"
#include "catena/links/connection.h"
#include "command/program.h"

namespace catena::test {
namespace {

using testing::HasSubstr;
using Convert = CommandTest;

TEST_F(Convert, AMatrixGoesThroughEveryFormatUnchanged) {
  for (const Array& matrix : {array<double>({{0.1F, 1e300, NAN}, {-0.0, -INFINITY, 5e-324}}),
                              array<std::int64_t>({{INT64_MAX, 1}, {INT64_MIN, 0}}),
                              array<double>({{0, 1, 2}, {0.5, 0.25, 0.1}})}) {
    save_npy(path(), matrix);
    std::string last = "file";
    for (const char* next : {"a.npz", "a.safetensors", "a.CSV", "a.tsv", "a.npy"}) {
      notes_of({"convert", std::exchange(last, next), next});
    }
    EXPECT_TRUE(same_bits(load_npy(path(last)), matrix));
  }
  save_npy(path(), array({0.1F}));
  notes_of({"convert", "file", "a.csv"});
  EXPECT_EQ(bytes_of(path("a.csv")), "0.10000000149011612\n");
}

TEST_F(Convert, SaysWhatIsLostAroundTheValues) {
  save_safetensors(path(), {{"w", ones({2}, bfloat16)}}, {.metadata = {{"format", "pt"}}});
  EXPECT_EQ(notes_of({"convert", "file", "a.npy"}),
            "catena: note: the metadata is left out: .npy has none\n"
            "catena: note: the name is left out: \"w\"\n"
            "catena: note: bfloat16 is written as float32, with the same values\n");
  EXPECT_EQ(notes_of({"convert", "file", "a.safetensors"}), "");
  EXPECT_EQ(notes_of({"convert", "a.safetensors", "a.safetensors"}), "");
  EXPECT_EQ(bytes_of(path("a.safetensors")), bytes_of(path()));
  EXPECT_EQ(notes_of({"convert", "a.npy", "a.npz", "--name", "x", "--compress"}), "");
  EXPECT_TRUE(same_bits(load_npz(path("a.npz")).at("x"), ones({2})));
}

TEST_F(Convert, AModelKeepsItsParametersWithoutAValue) {
  save(path(), Linear(2));
  notes_of({"convert", "file", "a.safetensors"});
  notes_of({"convert", "a.safetensors", "a.npz"});
  EXPECT_EQ(bytes_of(path("a.npz")), bytes_of(path()));
  EXPECT_TRUE(is_refused({"convert", "file", "a.npy"}, {"\"W\"", "--only-numbers"}));
}

TEST_F(Convert, ColumnsBecomeVectorsOrAMatrix) {
  write("id;x;name\n9007199254740993;1,5;a\n2;;b\n");
  EXPECT_TRUE(is_refused({"convert", "file", "a.npz"}, {"\"name\"", "--only-numbers"}));
  EXPECT_THAT(notes_of({"convert", "file", "a.npz", "--only-numbers"}), HasSubstr("\"name\""));
  const NamedArrays columns = load_npz(path("a.npz"));
  EXPECT_EQ(columns.size(), 2U);
  EXPECT_TRUE(same_bits(columns.at("id"), array<std::int64_t>({9007199254740993, 2})));
  EXPECT_TRUE(holds(columns.at("x"), {1.5, NAN}));

  EXPECT_TRUE(is_refused({"convert", "file", "a.npy", "--only-numbers"}, {"round", "line 2"}));
  EXPECT_THAT(notes_of({"convert", "--only", "X", "file", "a.npy"}), HasSubstr("header"));
  EXPECT_TRUE(is_like(load_npy(path("a.npy")), {2, 1}, float64));
}

TEST_F(Convert, GroupedDigitsStayIntegers) {
  write("id,x\n\"9,007,199,254,740,993\",0.0\n\"1,000,000\",10.0\n");
  notes_of({"convert", "file", "a.npz"});
  const NamedArrays columns = load_npz(path("a.npz"));
  EXPECT_TRUE(same_bits(columns.at("id"), array<std::int64_t>({9007199254740993, 1'000'000})));
  EXPECT_TRUE(same_bits(columns.at("x"), array({0.0, 10.0})));
}

TEST_F(Convert, WritesTables) {
  write("x;name\n1,5;=1+1\n2,25;a,b\n");
  notes_of({"convert", "file", "a.csv"});
  EXPECT_EQ(bytes_of(path("a.csv")), "x,name\n1.5,'=1+1\n2.25,\"a,b\"\n");
  notes_of({"convert", "a.csv", "b.csv", "--only", "name", "--only", "x", "--out-delimiter", ";",
            "--out-decimal", ","});
  EXPECT_EQ(bytes_of(path("b.csv")), "name;x\n'=1+1;1,5\n\"a,b\";2,25\n");

  save_npz(path(), {{"=a", array({1, 2})}, {"b", array({true, false})}});
  notes_of({"convert", "file", "a.tsv"});
  EXPECT_EQ(bytes_of(path("a.tsv")), "'=a\tb\n1\t1\n2\t0\n");
}

TEST_F(Convert, RefusesWhatTheOutputCannotHoldAndLeavesItAlone) {
  save_npz(path(), {{"cube", ones({1, 1, 1})}, {"none", ones({0})}, {"row", ones({2})}});
  write("earlier", "a.csv");
  EXPECT_TRUE(is_refused({"convert", "file", "a.csv"}, {"--only"}));
  EXPECT_TRUE(is_refused({"convert", "file", "a.csv", "--only", "cube"}, {"(1, 1, 1)"}));
  EXPECT_TRUE(is_refused({"convert", "file", "a.csv", "--only", "none"}, {"(0,)"}));
  EXPECT_TRUE(is_refused({"convert", "file", "a.csv", "--only", "rov"}, {"\"rov\"", "\"row\""}));
  EXPECT_TRUE(is_refused({"convert", "file", "a.csv", "--compress"}, {"--compress"}));
  EXPECT_EQ(bytes_of(path("a.csv")), "earlier");
  EXPECT_TRUE(is_refused({"convert", "file", "a.npy"}, {"one array", "--only"}));
  EXPECT_TRUE(is_refused({"convert", "file", "a.h5"}, {".safetensors"}));
  EXPECT_TRUE(is_refused({"convert", "file", "absent/a.npz"}, {"absent/a.npz"}));
}

}  // namespace
}  // namespace catena::test
