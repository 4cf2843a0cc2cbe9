#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

// Splits text into records and fields, on libcsv.
namespace catena::tables {

inline constexpr std::size_t kMostTableCells = std::size_t{1} << 27;
inline constexpr std::size_t kMostTableColumns = 100'000;
inline constexpr std::size_t kMostFieldBytes = std::size_t{1} << 20;

struct Record {
  /// The index of its first field among all.
  std::uint32_t first;
  /// How many fields it has, and how many up to the last that is not empty.
  std::uint32_t size;
  std::uint32_t used;
  std::uint32_t line;
  std::uint32_t last_line;
};

struct Records {
  /// Empty past the record's end.
  std::string_view field(const Record& record, std::size_t column) const {
    if (column >= record.size) return {};
    const std::size_t index = record.first + column;
    const std::size_t begin = index == 0 ? 0 : ends[index - 1];
    return std::string_view(texts).substr(begin, ends[index] - begin);
  }

  std::vector<Record> rows;
  std::string texts;
  std::vector<std::uint32_t> ends;
  /// Why the splitting stopped early, if it did.
  std::string fault;
};

struct Splitting {
  /// A space stands for any run of spaces.
  char delimiter = ',';
  bool quoting = true;
  std::int64_t skip = 0;
  /// Sorted.
  std::vector<std::int64_t> drop_lines;
  /// It stops at the first record that begins after so many lines that held something.
  std::int64_t most_lines = std::numeric_limits<std::int64_t>::max();
};

/// Leaves out rows of empty fields, but keeps `""` alone, the missing value of a single column.
Records split_records(std::string_view text, const Splitting& how);

/// Removes the first line from the text, and returns it with its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace catena::tables
