// The `catena` command: its flags, and how it ends.

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "catena/core/runtime.h"
#include "catena/training/html_report.h"
#include "commands.h"
#include "io/file.h"
#include "table_flags.h"

namespace catena::command {
namespace {

void tell(const std::string& message) {
  std::fputs(("catena: " + io::visible(message) + '\n').c_str(), stderr);
}

void add_inspect(CLI::App& app, Notes& notes) {
  struct Flags {
    std::string file;
    bool json = false;
    TableOptions table;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& command = *app.add_subcommand("inspect", "Show the names, shapes and dtypes in a file");
  command.add_option("FILE", flags->file, ".npy, .npz, safetensors, IDX, CSV or TSV")->required();
  command.add_flag("--json", flags->json, "Print JSON with every value, in place of statistics");
  add_table_flags(command, flags->table);
  command.callback([flags, &notes] {
    notes = (flags->json ? print_json : print_summary)(flags->file, flags->table);
  });
}

void add_convert(CLI::App& app, Notes& notes) {
  struct Flags {
    std::string input;
    std::string output;
    ConvertOptions options;
  };
  const auto flags = std::make_shared<Flags>();
  ConvertOptions& options = flags->options;
  CLI::App& command = *app.add_subcommand("convert", "Write a file in another format");
  command.add_option("IN", flags->input, ".npy, .npz, safetensors, IDX, CSV or TSV")->required();
  command.add_option("OUT", flags->output, ".npy, .npz, .safetensors, .csv or .tsv")->required();
  command.add_option("--only", options.only, "An array or column to convert; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--only-numbers", options.only_numbers, "Leave out what is not numbers");
  command.add_option("--name", options.name, "For an array that has none")->capture_default_str();
  command.add_flag("--compress", options.compress, "Deflate an .npz file");
  add_character_flag(command, "--out-delimiter", options.write.delimiter,
                     "Of the table written, if not a comma (.csv) or tab (.tsv)");
  add_character_flag(command, "--out-decimal", options.write.decimal,
                     "Of the table written, if not a point");
  add_table_flags(command, options.read);
  command.callback(
      [flags, &notes] { notes = convert(flags->input, flags->output, flags->options); });
}

void add_report(CLI::App& app) {
  struct Flags {
    std::vector<std::string> runs;
    std::string output = "comparison.html";
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& command = *app.add_subcommand("report", "Compare training runs on one HTML page");
  command.add_option("DIR", flags->runs, "The folders that the trainer wrote")->required();
  command.add_option("-o,--output", flags->output, "The page")->capture_default_str();
  command.callback([flags] {
    write_report(flags->runs, flags->output);
    std::puts(io::visible(flags->output).c_str());
  });
}

void run_command(int argc, char** argv) {
  CLI::App app("Works with Catena's files and training runs.", "catena");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  Notes notes;
  app.add_subcommand("info", "Show the version, instruction set, threads and devices")
      ->callback(print_info);
  add_inspect(app, notes);
  add_convert(app, notes);
  add_report(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("info, inspect, convert or report");
  } catch (const CLI::Success& request) {
    app.exit(request);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    io::Origin{"print", "standard output"}.refuse_errno();
  }
  for (const std::string& note : notes) tell("note: " + note);
}

}  // namespace
}  // namespace catena::command

int main(int argc, char** argv) {
  // A write past the limit on file size then fails, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    catena::command::run_command(argc, argv);
    return 0;
  } catch (const CLI::Error& error) {
    catena::command::tell(std::string(error.what()) + "; see --help");
  } catch (const std::exception& error) {
    catena::command::tell(error.what());
  }
  return 1;
}
