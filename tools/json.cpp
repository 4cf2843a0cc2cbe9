// `catena inspect --json`. It prints value by value, since a document in memory would take many
// times the size of the file.

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "contents.h"

namespace catena::command {
namespace {

/// In ASCII, so that it holds no control character. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string json_number(double value) {
  if (std::isnan(value)) return "\"nan\"";
  if (std::isinf(value)) return value > 0 ? "\"inf\"" : "\"-inf\"";
  std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string json_cell(const TableCell& cell) {
  if (cell.kind == CellKind::missing) return "null";
  if (cell.kind == CellKind::text) return json_text(cell.text);
  const std::string digits = tables::integer_digits(cell);
  return digits.empty() ? json_number(cell.number) : digits;
}

/// Prints items with commas between them.
class JsonItems {
 public:
  void operator()(const std::string& item) {
    fmt::print("{}{}", std::exchange(separator_, ", "), item);
  }

 private:
  const char* separator_ = "";
};

void print_member(const Member& member) {
  if (member.kind == Member::Kind::unset) return fmt::print("null");
  fmt::print(R"({{"dtype": "{}", "shape": {}, "values": [)", member.dtype,
             json_text(std::vector(member.shape.begin(), member.shape.end())));
  JsonItems add;
  const Array& numbers = member.numbers;
  if (member.kind == Member::Kind::text) {
    for (const std::string& text : member.texts) add(json_text(text));
  } else if (is_floating(numbers.dtype())) {
    for_each_element<double>(numbers, [&](double value) { add(json_number(value)); });
  } else if (is_integer(numbers.dtype())) {
    for_each_element<std::int64_t>(numbers,
                                   [&](std::int64_t value) { add(std::to_string(value)); });
  } else {
    for_each_element<bool>(numbers, [&](bool value) { add(value ? "true" : "false"); });
  }
  fmt::print("]}}");
}

void print_members(const Contents& contents) {
  fmt::print(R"({{"arrays": {{)");
  JsonItems add;
  for (const Member& member : contents.members) {
    add(json_text(member.name) + ": ");
    print_member(member);
  }
  fmt::print("}}");
  if (!contents.metadata.empty()) fmt::print(R"(, "metadata": {})", json_text(contents.metadata));
  if (!contents.other_files.empty()) {
    fmt::print(R"(, "other_files": {})", json_text(contents.other_files));
  }
  fmt::print("}}");
}

void print_rows(const Table& table) {
  fmt::print(R"({{"delimiter": {}, "header": {}, "shape": [{},{}], "rows": [)",
             json_text(std::string(1, table.delimiter())),
             table.header().empty() ? "null" : json_text(table.header()), table.rows(),
             table.columns());
  JsonItems add_row;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    add_row("[");
    JsonItems add;
    for (std::int64_t column = 0; column < table.columns(); ++column) {
      add(json_cell(table.cell(row, column)));
    }
    fmt::print("]");
  }
  fmt::print("]}}");
}

}  // namespace

Notes print_json(const std::string& path, const TableOptions& options) {
  const Contents contents = read_contents({"inspect", path}, options);
  if (contents.table) {
    print_rows(*contents.table);
  } else if (contents.has_names) {
    print_members(contents);
  } else {
    print_member(contents.members.front());
  }
  fmt::print("\n");
  return contents.table ? contents.table->notes() : Notes();
}

}  // namespace catena::command
