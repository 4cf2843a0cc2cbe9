// `catena convert`. A value is never changed: what the output cannot hold is refused, and what is
// lost around the values, such as names or a dtype, gets a note.

#include <cmath>
#include <numeric>
#include <set>

#include "commands.h"
#include "contents.h"
#include "data/table_column.h"
#include "io/file_format.h"
#include "io/model_file.h"

namespace catena::command {
namespace {

/// The first few.
std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    text += fmt::format("{}\"{}\"", i == 0 ? "" : ", ", names[i]);
  }
  if (names.size() > kMostListed) text += fmt::format(" and {} more", names.size() - kMostListed);
  return names.empty() ? "nothing" : text;
}

std::vector<std::string> names_of(const std::vector<Member>& members) {
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), &Member::name);
  return names;
}

class Conversion {
 public:
  Conversion(const std::string& input, const std::string& output, const ConvertOptions& options)
      : input_{"convert", input},
        output_{"convert", output},
        extension_(io::extension_of(output)),
        options_(options) {}

  Notes run() {
    check_output_flags();
    Contents contents = read_contents(input_, options_.read);
    if (contents.table) {
      notes_ = contents.table->notes();
      if (writes_table()) {
        write_table(chosen_columns(*contents.table));
        return notes_;
      }
      read_columns(contents);
    } else {
      choose_members(contents);
    }
    if (!contents.metadata.empty() && extension_ != ".safetensors") {
      notes_.push_back(fmt::format("the metadata is left out: {} has none", extension_));
    }
    if (writes_table()) {
      write_table(table_of(contents));
    } else if (extension_ == ".npy") {
      write_one_array(contents);
    } else {
      write_arrays(contents);
    }
    return notes_;
  }

 private:
  bool writes_table() const { return extension_ == ".csv" || extension_ == ".tsv"; }

  void check_output_flags() const {
    if (!writes_table() && extension_ != ".npy" && extension_ != ".npz" &&
        extension_ != ".safetensors") {
      output_.refuse("its name must end in .npy, .npz, .safetensors, .csv or .tsv");
    }
    if (options_.compress && extension_ != ".npz") output_.refuse("--compress is for .npz files");
    if ((options_.write.delimiter || options_.write.decimal) && !writes_table()) {
      output_.refuse("--out-delimiter and --out-decimal are for tables");
    }
  }

  void leave_out(const std::vector<std::string>& names) {
    if (names.empty()) return;
    if (!options_.only_numbers) {
      input_.refuse("what is not numbers cannot be converted: {}; leave it out with --only-numbers",
                    listed(names));
    }
    notes_.push_back("left out, as it is not numbers: " + listed(names));
  }

  void choose_members(Contents& contents) {
    std::vector<Member>& members = contents.members;
    std::vector<std::string> others = contents.other_files;
    if (!options_.only.empty()) {
      if (!contents.has_names) input_.refuse("--only takes a name, and its array has none");
      std::vector<Member> chosen;
      for (const std::string& name : options_.only) {
        const auto found = std::ranges::find(members, name, &Member::name);
        if (found == members.end()) {
          input_.refuse("it has no \"{}\", but {}", name, listed(names_of(members)));
        }
        chosen.push_back(*found);
      }
      members = std::move(chosen);
      others.clear();
    }
    if (!contents.has_names) members.front().name = options_.name;
    const auto is_other = [&](const Member& member) {
      if (member.kind == Member::Kind::numbers) return false;
      if (options_.only_numbers) return true;
      return member.kind == Member::Kind::text ? !writes_table()
                                               : writes_table() || extension_ == ".npy";
    };
    for (const Member& member : members) {
      if (is_other(member)) others.push_back(member.name);
    }
    leave_out(others);
    std::erase_if(members, is_other);
  }

  /// With `must_be_numbers`, without those that hold text.
  std::vector<std::int64_t> chosen_indices(const Table& table, bool must_be_numbers) {
    std::vector<std::int64_t> columns(options_.only.empty() ? table.columns() : 0);
    std::iota(columns.begin(), columns.end(), 0);
    for (const std::string& name : options_.only) columns.push_back(table.index(name));
    std::vector<std::string> others;
    std::erase_if(columns, [&](std::int64_t column) {
      for (std::int64_t row = 0; must_be_numbers && row < table.rows(); ++row) {
        if (table.cell(row, column).kind != CellKind::text) continue;
        others.push_back(table.names()[column]);
        return true;
      }
      return false;
    });
    leave_out(others);
    if (columns.empty()) input_.refuse("it has no column of numbers");
    return columns;
  }

  Table chosen_columns(const Table& table) {
    Table chosen = table;
    auto& columns = detail::TableAccess::columns(chosen);
    columns.clear();
    std::vector<std::string> header;
    for (const std::int64_t column : chosen_indices(table, options_.only_numbers)) {
      columns.push_back(detail::TableAccess::columns(table)[column]);
      if (!table.header().empty()) header.push_back(table.header()[column]);
    }
    chosen.set_header(std::move(header));
    return chosen;
  }

  /// int64 if all cells are written as integers, and otherwise float64.
  Array numbers_in(const Table& table, const std::vector<std::int64_t>& columns) const {
    bool are_integers = table.rows() > 0;
    std::string rounded;
    std::vector<std::string> names;
    for (const std::int64_t column : columns) {
      names.push_back(table.names()[column]);
      for (std::int64_t row = 0; row < table.rows(); ++row) {
        const TableCell cell = table.cell(row, column);
        const std::string digits = tables::integer_digits(cell);
        are_integers &= !digits.empty();
        if (rounded.empty() && !digits.empty() && std::abs(cell.number) >= 0x1p53 &&
            digits != fmt::format("{:.0f}", cell.number)) {
          rounded = fmt::format("{} on line {}", digits, table.line(row));
        }
      }
    }
    if (!are_integers && !rounded.empty()) input_.refuse("float64 would round {}", rounded);
    return table.to_array(names, are_integers ? int64 : float64);
  }

  /// Gives a vector for each column where both files have names, and otherwise one matrix.
  void read_columns(Contents& contents) {
    const Table& table = *contents.table;
    const std::vector<std::int64_t> columns = chosen_indices(table, true);
    contents.has_names = !table.header().empty() && extension_ != ".npy";
    if (!contents.has_names) {
      if (!table.header().empty()) notes_.emplace_back("the header is left out: .npy has no names");
      contents.members = {member_of(options_.name, numbers_in(table, columns))};
      return;
    }
    for (const std::int64_t column : columns) {
      contents.members.push_back(
          member_of(table.names()[column], numbers_in(table, {column}).reshape({table.rows()})));
    }
  }

  /// One matrix, or vectors of one length as named columns.
  Table table_of(const Contents& contents) {
    const std::vector<Member>& members = contents.members;
    if (members.empty()) input_.refuse("it holds no array");
    Table table;
    for (const Member& member : members) {
      const bool is_text = member.kind == Member::Kind::text;
      if (member.shape.ndim() > (members.size() == 1 && !is_text ? 2 : 1) ||
          member.shape.elements() == 0 || member.shape.elements() != members[0].shape.elements()) {
        input_.refuse("a table takes one matrix, or vectors of one length, not empty; {} {}{}",
                      contents.has_names ? listed({member.name}) + " has" : "the shape is",
                      member.shape, members.size() > 1 ? ": choose with --only" : "");
      }
      if (is_text) {
        table.add_column(member.name, member.texts);
        continue;
      }
      // The short spelling of a float32 would be read back as another float64.
      const Array exact =
          member.numbers.astype(is_floating(member.numbers.dtype()) ? float64 : int64);
      if (exact.ndim() == 2) {
        if (contents.has_names) notes_.push_back("the name is left out: " + listed({member.name}));
        return Table(exact);
      }
      table.add_column(member.name, exact.reshape({exact.size()}));
    }
    if (!contents.has_names) table.set_header({});
    return table;
  }

  void write_table(const Table& table) const {
    const char usual = extension_ == ".tsv" ? '\t' : ',';
    save_table(output_.name, table,
               {.delimiter = options_.write.delimiter.value_or(usual),
                .decimal = options_.write.decimal.value_or('.')});
  }

  void note_widening(const std::vector<Member>& members) {
    std::set<std::string> notes;
    for (const Member& member : members) {
      if (member.kind != Member::Kind::numbers) continue;
      const bool lacks_dtype = member.numbers.dtype() == bfloat16 && extension_ != ".safetensors";
      const std::string written = to_string(lacks_dtype ? float32 : member.numbers.dtype());
      if (written == member.dtype) continue;
      notes.insert(fmt::format("{} is written as {}, with the same values", member.dtype, written));
    }
    notes_.insert(notes_.end(), notes.begin(), notes.end());
  }

  void write_one_array(const Contents& contents) {
    const std::vector<Member>& members = contents.members;
    if (members.size() != 1) {
      input_.refuse(".npy takes one array, and it has {}{}", listed(names_of(members)),
                    members.empty() ? "" : ": choose with --only");
    }
    if (contents.has_names && options_.only.empty()) {
      notes_.push_back("the name is left out: " + listed(names_of(members)));
    }
    note_widening(members);
    save_npy(output_.name, members.front().numbers);
  }

  void write_arrays(const Contents& contents) {
    NamedArrays arrays;
    for (const Member& member : contents.members) {
      if (arrays.emplace(member.name, member.numbers).second) continue;
      input_.refuse("the name \"{}\" would be there twice", member.name);
    }
    note_widening(contents.members);
    io::write_model(output_, arrays, {.compression = options_.compress}, contents.metadata);
  }

  io::Origin input_;
  io::Origin output_;
  std::string extension_;
  const ConvertOptions& options_;
  Notes notes_;
};

}  // namespace

Notes convert(const std::string& input, const std::string& output, const ConvertOptions& options) {
  return Conversion(input, output, options).run();
}

}  // namespace catena::command
