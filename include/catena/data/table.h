#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catena/array/array.h"
#include "catena/core/config.h"

// CSV and TSV files. Rows and columns count from 0, and the lines of a file from 1.
namespace catena {

namespace detail {
struct TableColumn;
struct TableAccess;
}  // namespace detail

/// What a field holds. A number may be quoted.
enum class CellKind : std::uint8_t { missing, number, text };

/// One field of a Table.
struct TableCell {
  CellKind kind;
  /// NaN unless it is a number.
  double number;
  /// The field as it was written, in UTF-8, whatever its kind. It lives as long as the table.
  std::string_view text;
};

/// Columns of numbers and text. Copies share their cells, which never change.
class Table {
 public:
  /// No rows and no columns.
  Table() = default;
  /// The numbers of a matrix, or of a vector as one column. NaN is missing.
  explicit Table(const Array& values, const std::vector<std::string>& header = {});

  /// The counts, without the header.
  std::int64_t rows() const { return std::ssize(lines_); }
  std::int64_t columns() const { return std::ssize(columns_); }
  /// Throws IndexError.
  TableCell cell(std::int64_t row, std::int64_t column) const;

  /// The header's fields. It is empty if there is none.
  const std::vector<std::string>& header() const { return header_; }
  /// Takes a name for each column, or none.
  void set_header(std::vector<std::string> header);
  /// A name for each column: its header, else its number from 1. Columns with the same header get
  /// that number too: "x (2)", "x (5)".
  const std::vector<std::string>& names() const { return names_; }
  /// The column of that name, or else the only one whose name differs in letter case alone.
  std::optional<std::int64_t> find(const std::string& name) const;
  /// As `find`, but throws ValueError, with the names that there are.
  std::int64_t index(const std::string& name) const;

  /// How the file was written.
  char delimiter() const { return delimiter_; }
  char decimal() const { return decimal_; }
  /// Where a row begins in the file.
  std::int64_t line(std::int64_t row) const;
  /// What the reader left out or took for granted, as sentences to show to the user.
  const std::vector<std::string>& notes() const { return notes_; }

  /// The named columns, or all, as (rows, columns). Missing cells are NaN. Throws ValueError, with
  /// the line, for text and for what an integer dtype cannot hold.
  Array to_array(const std::vector<std::string>& names = {}, Dtype dtype = config().dtype) const;
  /// A table of the given rows, in that order.
  Table take(const std::vector<std::int64_t>& rows) const;

  /// Appends a column, which has a value for each row. A table without a header drops the name.
  void add_column(const std::string& name, const Array& numbers);
  /// An empty text is missing, and one such as "-1.5" is a number.
  void add_column(const std::string& name, const std::vector<std::string>& texts);

 private:
  friend struct detail::TableAccess;
  void append(const std::string& name, detail::TableColumn&& column);

  std::vector<std::shared_ptr<const detail::TableColumn>> columns_;
  std::vector<std::string> header_;
  std::vector<std::string> names_;
  std::vector<std::int64_t> lines_;
  std::vector<std::string> notes_;
  std::string path_;
  char delimiter_ = ',';
  char decimal_ = '.';
  bool byte_order_mark_ = false;
};

/// What is not set is found from the file. Errors name each option with its flag in the programs:
/// --encoding, --delimiter, --decimal, --header or --no-header, --skip, --drop-lines, --missing and
/// --no-quoting.
struct TableOptions {
  /// Any name that iconv knows: "UTF-16", "WINDOWS-1252", "SHIFT_JIS".
  std::string encoding = "UTF-8";
  /// Found among comma, semicolon, tab, bar and, between numbers, runs of spaces.
  std::optional<char> delimiter = {};
  /// '.' or ','. The other one then separates thousands.
  std::optional<char> decimal = {};
  /// Whether the first row names the columns.
  std::optional<bool> header = {};
  /// How many lines lie above the table.
  std::optional<std::int64_t> skip = {};
  /// The numbers of other lines to leave out, such as units or a footnote.
  std::vector<std::int64_t> drop_lines = {};
  /// What means "missing" besides an empty field, in place of NA, NaN, NULL and their like.
  std::optional<std::vector<std::string>> missing = {};
  /// False makes the double quote an ordinary character.
  bool quoting = true;
};

/// Reads a table, gzipped or not. Throws FileError for one that is damaged or ambiguous, or that
/// has more than 1 GiB of text, 2^27 cells, 100,000 columns, or 1 MiB in a field.
Table load_table(const std::string& path, const TableOptions& options = {});

struct SaveTableOptions {
  /// By default a tab for a .tsv file, a comma in place of a tab or space for a .csv file, and
  /// otherwise the table's own.
  std::optional<char> delimiter = {};
  /// By default the table's own.
  std::optional<char> decimal = {};
};

/// Writes UTF-8, whole and synced, or not at all. Text that a spreadsheet would run as a formula
/// gets an apostrophe in front, which `load_table` takes off again. Throws FileError.
void save_table(const std::string& path, const Table& table, const SaveTableOptions& options = {});

}  // namespace catena
