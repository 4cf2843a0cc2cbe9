// Tables that pandas, NumPy and spreadsheets wrote, from the shared folder.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "data/table/table_test.h"

namespace catena::test {
namespace {

nlohmann::json cell_as_json(const TableCell& cell) {
  if (cell.kind == CellKind::missing) return nullptr;
  if (cell.kind == CellKind::text) return cell.text;
  return std::isinf(cell.number) ? nlohmann::json("inf") : nlohmann::json(cell.number);
}

TEST(SharedTables, ReadAsExpected) {
  const std::string folder = CATENA_SHARED_DIR "/data/formats/";
  std::ifstream file(folder + "expected.json");
  if (!file) GTEST_SKIP() << "there are no sample files in " CATENA_SHARED_DIR;
  const auto expected = nlohmann::json::parse(file);
  int checked = 0;
  for (const auto& entry : expected.items()) {
    if (!entry.key().ends_with(".csv")) continue;
    SCOPED_TRACE(entry.key());
    ++checked;
    const nlohmann::json& want = entry.value();
    if (want.contains("refuse")) {
      const std::string why = want["refuse"];
      EXPECT_REFUSED(load_table(folder + entry.key()), FileError, "load_table", why);
      continue;
    }
    const Table table = load_table(folder + entry.key());
    EXPECT_EQ(std::string(1, table.delimiter()), want["delimiter"]);
    EXPECT_EQ(table.header().empty() ? nlohmann::json() : nlohmann::json(table.header()),
              want["header"]);
    ASSERT_EQ(nlohmann::json({table.rows(), table.columns()}), want["shape"]);
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      for (std::int64_t column = 0; column < table.columns(); ++column) {
        EXPECT_EQ(cell_as_json(table.cell(row, column)), want["rows"][row][column]);
      }
    }
  }
  EXPECT_GE(checked, 9);
}

}  // namespace
}  // namespace catena::test
