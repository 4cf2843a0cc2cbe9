#pragma once

#include <fmt/core.h>

#include <string>

#include "catena/data/table.h"
#include "support/expect.h"
#include "support/scratch.h"

namespace catena::test {

class TableFiles : public ScratchTest {
 protected:
  Table read(const std::string& bytes, const TableOptions& options = {}) const {
    return load_table(write(bytes, "table.csv"), options);
  }

  /// "a|b / 1|'x' / _|2": the header, if any, and the rows.
  static std::string summary(const Table& table) {
    std::string text;
    for (const std::string& name : table.header()) text += name + "|";
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      if (!text.empty()) text.replace(text.size() - 1, 1, " / ");
      for (std::int64_t column = 0; column < table.columns(); ++column) {
        const TableCell cell = table.cell(row, column);
        text += cell.kind == CellKind::missing  ? "_|"
                : cell.kind == CellKind::number ? fmt::format("{}|", cell.number)
                                                : fmt::format("'{}'|", cell.text);
      }
    }
    return text.substr(0, text.size() - 1);
  }

  std::string seen(const std::string& bytes, const TableOptions& options = {}) const {
    return summary(read(bytes, options));
  }
};

}  // namespace catena::test
