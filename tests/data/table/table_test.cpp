#include "data/table/table_test.h"

#include <gmock/gmock.h>

#include <cmath>

#include "catena/array/creation.h"
#include "support/property.h"

namespace catena::test {
namespace {

using Tables = TableFiles;
using SaveTable = TableFiles;
using Texts = std::vector<std::string>;

TEST_F(Tables, ColumnsAreFoundByName) {
  const Table table = read(",Größe,x,X,y,y,Ab,aB\n1,2,3,4,5,6,7,8\n");
  EXPECT_EQ(table.names(), (Texts{"1", "Größe", "x", "X", "y (5)", "y (6)", "Ab", "aB"}));
  EXPECT_EQ(table.index(" GRÖßE"), 1);
  EXPECT_EQ(table.index("X"), 3);
  EXPECT_FALSE(table.find("ab"));
  EXPECT_REFUSED(table.index("y"), ValueError, "Table::index", "table.csv", "\"y (5)\"");
  EXPECT_EQ(read("5,7\n").index("2"), 1);
  EXPECT_REFUSED(read("5,7\n").index("y"), ValueError, "Table::index", "1 to 2", "--header");
  EXPECT_REFUSED(table.cell(1, 0), IndexError, "Table::cell");
  EXPECT_REFUSED(table.take({-1}), IndexError, "Table::take");
}

TEST_F(Tables, NumbersBecomeArrays) {
  const Table table = read("a,b,c,d\n1.5,9007199254740993,x\x1B[0m,200\n,-2.0,3,1\n");
  EXPECT_TRUE(is_like(table.to_array({"d", "A"}), {2, 2}, float32));
  EXPECT_TRUE(holds(table.to_array({"d", "A"}), {200, 1.5, 1, NAN}));
  EXPECT_THAT(table.to_array({"b"}, int64).to_vector<std::int64_t>(),
              testing::ElementsAre(9007199254740993, -2));
  EXPECT_REFUSED(table.to_array(), ValueError, "Table::to_array", "\"x\\x1b[0m\" on line 2",
                 "\"c\"", "--missing");
  EXPECT_REFUSED(table.to_array({"a"}, int32), ValueError, "Table::to_array", "1.5");
  EXPECT_REFUSED(table.to_array({"d"}, int8), ValueError, "Table::to_array", "200");
  EXPECT_TRUE(holds(table.take({1, 1}).to_array({"c"}), {3, 3}));
  EXPECT_EQ(table.take({1}).line(0), 3);
}

TEST_F(Tables, ColumnsAreAdded) {
  Table table(array<float>({{0.5, NAN}, {2, 3}}), {"a", "b"});
  const Table before = table;
  table.add_column("c", Texts{"x", ""});
  table.add_column("d", array<std::int32_t>({7, 8}));
  EXPECT_EQ(summary(table), "a|b|c|d / 0.5|_|'x'|7 / 2|3|_|8");
  EXPECT_EQ(before.columns(), 2);
  EXPECT_REFUSED(table.add_column("e", Texts{"x"}), ShapeError, "Table::add_column", "1 values");
  EXPECT_REFUSED(table.set_header({"a"}), ShapeError, "Table::set_header");
  EXPECT_REFUSED(Table(zeros({1, 1, 1})), ShapeError, "Table", "(1, 1, 1)");
}

TEST_F(SaveTable, TextStaysText) {
  Table table;
  table.add_column("=name", Texts{"=1+1", "-x", "@a", "a;=b", "say \"hi\"", "-", "'+1", " =x"});
  table.add_column("n", array<float>({-1.5, 0.1F, -2e-7F, 3, 4, 5, 6, -INFINITY}));
  save_table(path(), table);
  EXPECT_EQ(
      bytes_of(path()),
      "'=name,n\n'=1+1,-1.5\n'-x,0.1\n'@a,-2e-07\n\"a;=b\",3.0\n\"say \"\"hi\"\"\",4.0\n-,5.0\n"
      "''+1,6.0\n' =x,-inf\n");
  const Table back = load_table(path());
  EXPECT_EQ(back.header(), table.header());
  for (int row = 0; row < 8; ++row) EXPECT_EQ(back.cell(row, 0).text, table.cell(row, 0).text);
}

TEST_F(SaveTable, KeepsTheWayAFileWasWritten) {
  Table table = read("\uFEFFid;x\n007;1.200,5\n12345678901234567890;NA\n");
  table.add_column("y", array<float>({1.125, -0.5}));
  save_table(path("out.csv"), table);
  EXPECT_EQ(bytes_of(path("out.csv")),
            "\uFEFFid;x;y\n007;1.200,5;1,1250\n12345678901234567890;NA;-0,5\n");
  save_table(path("out.TSV"), table.take({0}), {.decimal = '.'});
  EXPECT_EQ(bytes_of(path("out.TSV")), "\uFEFFid\tx\ty\n007\t1,200.5\t1.1250\n");
}

TEST_F(SaveTable, ARefusalLeavesTheEarlierFile) {
  write("earlier");
  EXPECT_REFUSED(save_table(path(), Table()), FileError, "save_table");
  EXPECT_REFUSED(save_table(path(), Table(ones({1})), {.delimiter = '1'}), ValueError,
                 "save_table");
  EXPECT_REFUSED(save_table(path("no/file"), Table(ones({1}))), FileError, "save_table");
  EXPECT_EQ(bytes_of(path()), "earlier");
}

TEST_F(SaveTable, AnyTableComesBackWithoutOptions) {
  const Texts pieces = {"x", ",", ";", "\t", "\"", "\n", "\r", " ", "=", "'", "é", "|", "-", "#"};
  for_all(200, [&] {
    Table table;
    const std::int64_t rows = draw(1, 5);
    for (std::int64_t column = draw(2, 4); column > 0; --column) {
      std::vector<double> numbers;
      Texts texts(rows, "t");
      for (std::string& text : texts) {
        numbers.push_back(draw(0, 5) == 0 ? NAN : draw(-3000, 3000) / 8.0);
        for (std::int64_t i = draw(0, 4); i > 0; --i) {
          text.insert(draw_bool() ? 0 : text.size(), draw_from(pieces));
        }
      }
      const std::string name = fmt::format("c{}", column);
      draw_bool() ? table.add_column(name, texts) : table.add_column(name, array(numbers));
    }
    save_table(path(), table, {draw_from(std::string(",;\t|")), draw_from(std::string(".,"))});
    require(summary(load_table(path())) == summary(table), bytes_of(path()));
  });
}

}  // namespace
}  // namespace catena::test
