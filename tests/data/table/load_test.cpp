#include <gmock/gmock.h>

#include <filesystem>

#include "data/table/table_test.h"

namespace catena::test {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;
using testing::HasSubstr;

using LoadTable = TableFiles;

const std::string kHouses = "size|price|city / 1.5|1200.5|'Köln' / -2.25|34000|'Oslo' / _|9|'Oslo'";

TEST_F(LoadTable, OrdinaryWaysOfSavingGiveTheSameTable) {
  for (const std::string& text : {
           "size,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "size,price,city\r\n1.5,1200.5,Köln\r\n-2.25,34000,Oslo\r\n,9,Oslo"s,
           "size,price,city\r1.5,1200.5,Köln\r-2.25,34000,Oslo\n,9,Oslo\r\r\n\x1A"s,
           "\uFEFF\"size\",price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\nNA,9,Oslo\n"s,
           "size;price;city\n1.5;1200.5;Köln\n-2.25;34000;Oslo\n#DIV/0!;9;Oslo\n"s,
           "size\tprice\tcity\n1.5\t1200.5\tKöln\n-2.25\t34000\tOslo\n\t9\tOslo\n"s,
           "size|price|city\n1.5|1200.5|Köln\n-2.25|34000|Oslo\n?|9|Oslo\n"s,
           "size;price;city\n1,5;1.200,5;Köln\n-2,25;34.000;Oslo\n-;9;Oslo\n"s,
           "size;price;city\n1,5;1\u00A0200,5;Köln\n\u22122,25;34\u202F000 €;Oslo\n;9;Oslo\n"s,
           "size,price,city\n\"1,5\",\"1200,5\",Köln\n\"-2,25\",34000,Oslo\nnan,9,Oslo\n"s,
           "size,price,city\n150%,\"$1,200.50\",Köln\n(2.25),\"$34,000\",Oslo\nn/a,$9,Oslo\n"s,
           "size,price,city\n１.５,1'200.5,Köln\n2.25-,3.4E+04,Oslo\0\0\nNone,+9.,Oslo\n"s,
           "size , price, city \n 1.5, \"1200.5\" , Köln\n-2.25, 34000, Oslo\n , 9, Oslo \n"s,
           "\n\nsize,price,city\n1.5,1200.5,Köln\n,,\n  \n\"\"\n-2.25,34000,Oslo\n,9,Oslo\n,,\n"s,
           "size,price,city,,\n1.5,1200.5,Köln,,\n-2.25,34000,Oslo\n,9,Oslo,,,\n"s,
           "size,price,city\n1.5,1200.5,Köln,\n-2.25,34000,Oslo,\n,9,Oslo,\n"s,
           "sep=;\r\nsize;price;city\n1.5;1200.5;Köln\n-2.25;34000;Oslo\n;9;Oslo\n"s,
           "Houses\n\nsize,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "Houses, 2024\nsize;price;city\n1,5;1200,5;Köln\n-2,25;34000;Oslo\n;9;Oslo\n"s,
           "size,price,city\nm2,$,-\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "Houses,,\n,,\nsize,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "Date:,2024-01-02\nsize,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "# a, b\n# c\nsize,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\n"s,
           "size,price,city\n1.5,1200.5,Köln\n-2.25,34000,Oslo\n,9,Oslo\nTotal,35209.5,\n"s,
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(seen(text), kHouses));
  }
}

TEST_F(LoadTable, SaysWhatItLeftOut) {
  const Table table = read("Report\n\na,b\n1,2\n\n3,4\nSum,6\n");
  EXPECT_THAT(table.notes(), ElementsAre(HasSubstr("--skip"), HasSubstr("line 7 holds totals")));
  EXPECT_EQ(table.line(1), 6);
  EXPECT_THAT(read("a,b\n1,2\n").notes(), ElementsAre());
  EXPECT_EQ(read("op,b\nmin,2\nmax,4\nsum,5\n").rows(), 3);
  std::string nine = "a,b\n";
  for (int row = 0; row < 9; ++row) nine += "x,2\n";
  EXPECT_THAT(read(nine + ",18\n").notes(), ElementsAre(HasSubstr("line 11 holds totals")));
  EXPECT_EQ(read(nine + ",17\n").rows(), 10);
  EXPECT_EQ(read(nine + "x,18\n").rows(), 10);
}

TEST_F(LoadTable, OtherEncodingsNeedTheOption) {
  const std::string western = "Größe\n1\nK\xF6ln \x80\n";
  EXPECT_REFUSED(read(western), FileError, "load_table", "table.csv", "line 3", "--encoding");
  EXPECT_EQ(seen("a\nK\xF6ln \x80\n", {.encoding = "windows-1252"}), "a / 'Köln €'");
  const std::string wide =
      "\xFF\xFE"
      "a\0\t\0\xF6\0\r\0\n\0"
      "1\0\t\0"
      "2\0\r\0\n\0"s;
  EXPECT_REFUSED(read(wide), FileError, "load_table", "--encoding", "UTF-16");
  EXPECT_EQ(seen(wide, {.encoding = "UTF-16"}), "a|ö / 1|2");
  EXPECT_REFUSED(read("a\0b\0\n\0"s), FileError, "load_table", "--encoding", "UTF-16");
  EXPECT_REFUSED(read("a\n", {.encoding = "Klingon"}), FileError, "load_table", "Klingon");
}

TEST_F(LoadTable, ReadsGzip) {
  EXPECT_EQ(
      seen("\x1F\x8B\x08\0\0\0\0\0\x02\x03\x4B\xD4\x49\xE2\x32\xD4\x31\xE2\x02\0\x7B\x07\x97\x0A"
           "\x08\0\0\0"s),
      "a|b / 1|2");
}

TEST_F(LoadTable, AnAmbiguousMarkIsNeverGuessed) {
  for (const char* text : {"a;b\n7;1.234\n", "a\tb\n7\t1,234\n", "a,b\n7,\"1,234\"\n"}) {
    EXPECT_REFUSED(read(text), FileError, "load_table", "line 2", "1234", "1.234", "--decimal");
  }
  EXPECT_EQ(seen("a;b\n7;1.234\n", {.decimal = ','}), "a|b / 7|1234");
  EXPECT_EQ(seen("a;b\n7;1.234\n", {.decimal = '.'}), "a|b / 7|1.234");
  EXPECT_EQ(seen("a,b\n7,1.234\n"), "a|b / 7|1.234");
  EXPECT_EQ(seen("a;b\n0.125;1.234\n"), "a|b / 0.125|1.234");
  EXPECT_EQ(seen("a;b\n1.000.000;1.234\n"), "a|b / 1000000|1234");
  EXPECT_REFUSED(read("a;b\n1.5;2\n3;4,5\n"), FileError, "load_table", "line 3", "4,5",
                 "--decimal");
  // A version among words is no evidence.
  EXPECT_REFUSED(read("a;b\nx;1.234\ny;2\n1.5;3\n"), FileError, "load_table", "1.234");
}

TEST_F(LoadTable, WhatOnlyLooksLikeANumberIsText) {
  for (const char* text : {"2024-01-02", "1.2.3", "12:30", "1,23,4", "1 2", "--5", "-5-", "1e", "$",
                           "0x10", "1e999", "nan(1)", "5 kg", "+-5", "1,234e5", "()", "e5"}) {
    EXPECT_EQ(read(fmt::format("a;b\n{};1\n", text), {.decimal = '.'}).cell(0, 0).kind,
              CellKind::text)
        << text;
  }
  EXPECT_EQ(seen("a;b\n1,23,456.5;1e-999\n-inf;.5\n"), "a|b / 123456.5|0 / -inf|0.5");
  EXPECT_EQ(seen("a\n$5\n€5\n"), "a / 5 / '€5'");
}

TEST_F(LoadTable, MissingValuesDependOnTheColumn) {
  EXPECT_EQ(seen("a,b\n1,None\n-,-\n2,NA\n"), "a|b / 1|'None' / _|'-' / 2|_");
  EXPECT_EQ(seen("a,b\n-99,NA\n1,\n", {.missing = {{"-99"}}}), "a|b / _|'NA' / 1|_");
  EXPECT_EQ(seen("a\n1\n\"\"\n2\n\n"), "a / 1 / _ / 2");
}

TEST_F(LoadTable, FindsWhetherThereIsAHeader) {
  EXPECT_EQ(seen("1,x\n2,y\n"), "1|'x' / 2|'y'");
  EXPECT_EQ(seen("1,5;2,5\n3,5;4,5\n"), "1.5|2.5 / 3.5|4.5");
  EXPECT_EQ(seen("Title\n1,2,3\n4,5,6\n"), "1|2|3 / 4|5|6");
  EXPECT_EQ(seen("?,1\n2,3\n"), "_|1 / 2|3");
  EXPECT_EQ(seen("0,1,2\n3,4,5\n"), "0|1|2 / 3|4|5");
  EXPECT_THAT(read("0,1,2\n3,4,5\n").notes(), ElementsAre(HasSubstr("--header")));
  EXPECT_THAT(read("0,1\n0.5,4\n").header(), ElementsAre("0", "1"));
  EXPECT_THAT(read(",0,1\n0,5,4\n").header(), ElementsAre("", "0", "1"));
  EXPECT_THAT(read("land,2020,2021\nx,1.5,4\n").header(), ElementsAre("land", "2020", "2021"));
  EXPECT_EQ(seen("y,7,9\n1,2,3\n"), "y|7|9 / 1|2|3");
  EXPECT_EQ(seen("p,x\ne,x\np,y\n"), "'p'|'x' / 'e'|'x' / 'p'|'y'");
  EXPECT_EQ(seen("a,b\nx,y\n"), "a|b / 'x'|'y'");
  EXPECT_EQ(seen(",name\nx,y\n"), "|name / 'x'|'y'");
  EXPECT_EQ(seen("a,b\n"), "a|b");
  EXPECT_EQ(seen("a,b\nx,y\n", {.header = false}), "'a'|'b' / 'x'|'y'");
  EXPECT_EQ(seen("5,7\n1,2\n", {.header = true}), "5|7 / 1|2");
}

TEST_F(LoadTable, FindsTheDelimiter) {
  EXPECT_EQ(read("a, cm;b, cm\n1,5;2,5\n").delimiter(), ';');
  EXPECT_EQ(seen("a,b\n1,x;y;z\n2,p|q\n"), "a|b / 1|'x;y;z' / 2|'p|q'");
  EXPECT_EQ(seen("a;b, cm;c\n"), "a|b, cm|c");
  EXPECT_EQ(seen("a\nx;y\nz\n"), "a / 'x;y' / 'z'");
  EXPECT_EQ(seen("# a note\n  1.5e+00   2\n -3 4.25\n"), "1.5|2 / -3|4.25");
  EXPECT_EQ(seen("232 199 179\n101 255 100\n"), "232|199|179 / 101|255|100");
  EXPECT_EQ(seen("1 5\n2 17\n3 100\n"), "1|5 / 2|17 / 3|100");
  EXPECT_EQ(seen("price\n1 234\n2 500\n"), "price / 1234 / 2500");
  EXPECT_EQ(seen("950\n2 500\n"), "950 / 2500");
  EXPECT_EQ(seen("full name\nAda L\n"), "full name / 'Ada L'");
  EXPECT_EQ(seen("a:b\n1:2\n", {.delimiter = ':'}), "a|b / 1|2");
  EXPECT_REFUSED(read("a\n1,5\n2,5\n"), FileError, "load_table", "line 2", "--delimiter");
  EXPECT_REFUSED(read("a\n", {.delimiter = '"'}), ValueError, "load_table", "--delimiter");
  EXPECT_REFUSED(read("a\n", {.decimal = ';'}), ValueError, "load_table", "--decimal");
}

TEST_F(LoadTable, Quotes) {
  EXPECT_EQ(seen("a,b\n5\" disk,\"x \"\"y\"\"\r\nz\"\n"), "a|b / '5\" disk'|'x \"y\"\r\nz'");
  EXPECT_REFUSED(read("a,b\n1,\"2\n3,4\n"), FileError, "load_table", "line 2", "never closed");
  const std::string loose = "a\tb\n1\t\"Big\" Joe\n2\t\"x\n";
  EXPECT_REFUSED(read(loose), FileError, "load_table", "line 2", "--no-quoting");
  EXPECT_EQ(seen(loose, {.quoting = false}), "a|b / 1|'\"Big\" Joe' / 2|'\"x'");
}

TEST_F(LoadTable, RowsOfAnotherWidthAreRefusedWithTheirLine) {
  const std::string text = "a,b,c\n1,\"x\ny\",3\n\n4,5\n6,7,8\n";
  EXPECT_REFUSED(read(text), FileError, "load_table", "line 5 has 2 fields, not 3",
                 "--drop-lines 5");
  EXPECT_EQ(read(text, {.drop_lines = {5}}).rows(), 2);
  EXPECT_REFUSED(read("a,b\n1,2,3\n"), FileError, "load_table", "line 2 has 3 fields, not 2");
  EXPECT_REFUSED(read("a,b,c\n1,2\n3,4\n"), FileError, "load_table", "line 2 has 2 fields");
  EXPECT_EQ(seen("x,y\nz,w\na,b\n1,2\n", {.skip = 2}), "a|b / 1|2");
  for (const char* nothing : {"", "\n,,\n", "\uFEFF"}) {
    EXPECT_REFUSED(read(nothing), FileError, "load_table", "no table");
  }
}

TEST_F(LoadTable, Limits) {
  EXPECT_REFUSED(read("a" + std::string(100'000, ',')), FileError, "load_table", "100000 columns");
  EXPECT_EQ(read("a\n" + std::string(1 << 20, 'x')).cell(0, 0).text.size(), 1U << 20);
  EXPECT_REFUSED(read("a\n\"" + std::string(1 << 21, 'x')), FileError, "load_table", "1 MiB");
  std::filesystem::resize_file(write("a\n"), (1U << 30) + 1);
  EXPECT_REFUSED(load_table(path()), FileError, "load_table", "limit");
}

}  // namespace
}  // namespace catena::test
