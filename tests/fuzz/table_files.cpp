// CSV and TSV tables.

#include <cmath>
#include <stdexcept>

#include "catena/core/error.h"
#include "catena/data/table_encoders.h"
#include "fuzz/target.h"

namespace catena::test {
namespace {

void write_table_seeds(const std::string& folder) {
  write_seed(folder + "/plain",
             ",x,y,id\n0,1.5,\"a, \"\"b\"\"\nc\",7\n1,-2e-07,NA,8\n2,inf,'=d,9\n");
  write_seed(folder + "/excel",
             "\uFEFFsep=;\r\nTitle;;\r\n;;\r\nk;Größe;p\r\n;cm;-\r\na;1.200,5;(3 €)\r\nb;2;4 €\r\n"
             "Total;1202,5;\r\n");
  write_seed(folder + "/tabs", "land\t2020\t2021\t\rx\t1\u00A0234.5\t５%\t\r");
  write_seed(folder + "/spaces", "# a note here\n 1.0  2 \n-3 nan\n");
}

void require_finite_features(const Table& table) {
  try {
    for (const float value : FeatureEncoder(table).encode(table).to_vector<float>()) {
      if (!std::isfinite(value)) throw std::logic_error("a feature is not finite");
    }
  } catch (const ValueError& error) {
    // It may refuse a column, but must find every one again.
    if (!std::string_view(error.what()).starts_with("FeatureEncoder: ")) throw;
  }
}

void read_any_table(const std::string& path) {
  const Table table = load_table(path);
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    if (row > 0 && table.line(row) <= table.line(row - 1)) {
      throw std::logic_error("the lines are out of order");
    }
    for (std::int64_t column = 0; column < table.columns(); ++column) {
      const TableCell cell = table.cell(row, column);
      if ((cell.kind == CellKind::number) == std::isnan(cell.number)) {
        throw std::logic_error("a cell's number does not fit its kind");
      }
    }
  }
  require_finite_features(table);
}

const FuzzTarget kTableTarget("table", write_table_seeds, read_any_table);

}  // namespace
}  // namespace catena::test
