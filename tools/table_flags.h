#pragma once

#include <catena/data/table.h>

#include <CLI/CLI.hpp>

// The flags that the errors of `load_table` name, for every program that reads tables.
namespace catena::command {

inline void add_character_flag(CLI::App& app, const std::string& flag, std::optional<char>& value,
                               const std::string& help) {
  const auto store = [flag, &value](const std::string& text) {
    const bool is_tab = text == "tab" || text == "\\t";
    if (!is_tab && text.size() != 1) throw CLI::ValidationError(flag, "it takes one character");
    value = is_tab ? '\t' : text[0];
  };
  app.add_option_function<std::string>(flag, store, help)->type_name("CHAR");
}

inline void add_table_flags(CLI::App& command, TableOptions& options) {
  CLI::App& app = *command.add_option_group("Tables", "What is not set is found from the file");
  app.add_option("--encoding", options.encoding, "As iconv names it")->capture_default_str();
  add_character_flag(app, "--delimiter", options.delimiter, "Between the fields, or \"tab\"");
  add_character_flag(app, "--decimal", options.decimal, "The decimal point or comma");
  CLI::Option* header = app.add_flag_callback(
      "--header", [&] { options.header = true; }, "The first row names the columns");
  app.add_flag_callback(
         "--no-header", [&] { options.header = false; }, "The first row is data")
      ->excludes(header);
  app.add_option("--skip", options.skip, "How many lines lie above the table");
  app.add_option("--drop-lines", options.drop_lines, "Other lines to leave out: 2,57")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::vector<std::string>>(
         "--missing", [&](const std::vector<std::string>& words) { options.missing = words; },
         "A word for a missing value; may be repeated")
      ->allow_extra_args(false);
  app.add_flag_callback(
      "--no-quoting", [&] { options.quoting = false; }, "Take double quotes as plain text");
}

}  // namespace catena::command
