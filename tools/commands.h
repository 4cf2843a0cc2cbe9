#pragma once

#include <string>
#include <vector>

#include "catena/data/table.h"

// The subcommands of `catena`. They print to standard output, and throw to refuse.
namespace catena::command {

/// What the user should know of a command that succeeded.
using Notes = std::vector<std::string>;

void print_info();

/// Names, shapes, dtypes and statistics, for people.
Notes print_summary(const std::string& path, const TableOptions& options);
/// One JSON object, with every value.
Notes print_json(const std::string& path, const TableOptions& options);

struct ConvertOptions {
  /// The arrays or columns to convert, if not all.
  std::vector<std::string> only;
  /// Leave out text, and members of an archive that are not arrays.
  bool only_numbers = false;
  /// For an array that has none.
  std::string name = "arr_0";
  bool compress = false;
  TableOptions read;
  SaveTableOptions write;
};

/// The input's content gives its format, and the output's extension gives its own.
Notes convert(const std::string& input, const std::string& output, const ConvertOptions& options);

}  // namespace catena::command
