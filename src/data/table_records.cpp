#include "data/table_records.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <new>

#include "data/table_text.h"

namespace catena::tables {
namespace {

class RecordSplitter {
 public:
  explicit RecordSplitter(const Splitting& how) : how_(how) {
    csv_init(&parser_, kStrict);
    csv_set_delim(&parser_, how.delimiter);
    csv_set_blk_size(&parser_, kPieceBytes);
    csv_set_space_func(&parser_,
                       [](unsigned char c) -> int { return c == ' ' || c == '\t' || !c; });
    if (!how.quoting) csv_set_quote(&parser_, 0xFF);  // no byte of UTF-8
  }
  RecordSplitter(const RecordSplitter&) = delete;
  RecordSplitter& operator=(const RecordSplitter&) = delete;
  ~RecordSplitter() { csv_free(&parser_); }

  Records split(std::string_view text) && {
    while (!text.empty() && out_.fault.empty()) {
      if (between_records_ && kept_lines_ >= how_.most_lines) break;
      const std::string_view line = take_line(text);
      if (++line_ <= how_.skip || std::ranges::binary_search(how_.drop_lines, line_)) continue;
      if (between_records_) record_.line = field_line_ = line_;
      between_records_ = false;
      feed(line);
    }
    if (out_.fault.empty() && csv_fini(&parser_, on_field, on_record_end, this) != 0) {
      refuse_quote(fmt::format("the quote opened on line {} is never closed", field_line_));
    }
    if (exception_) std::rethrow_exception(exception_);
    return std::move(out_);
  }

 private:
  static constexpr unsigned char kLenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
  static constexpr unsigned char kStrict = kLenient | CSV_STRICT | CSV_STRICT_FINI;
  static constexpr std::size_t kPieceBytes = 1 << 16;

  void feed(std::string_view line) {
    while (!line.empty() && out_.fault.empty()) {
      const std::size_t size = std::min(line.size(), kPieceBytes);
      const std::size_t done =
          csv_parse(&parser_, line.data(), size, on_field, on_record_end, this);
      line.remove_prefix(done);
      if (csv_get_buffer_size(&parser_) > kMostFieldBytes + 2 * kPieceBytes) refuse_long_field();
      if (done == size) continue;
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      if (parser_.quoted != 0) {
        refuse_quote(fmt::format("the quote opened on line {} is closed within a field on line {}",
                                 field_line_, line_));
        return;
      }
      // A quote within a bare field, as in 5" disk, can only be itself.
      csv_set_opts(&parser_, kLenient);
      csv_parse(&parser_, line.data(), 1, on_field, on_record_end, this);
      csv_set_opts(&parser_, kStrict);
      line.remove_prefix(1);
    }
  }

  void add_field(const char* data, std::size_t size) {
    if (data == nullptr && how_.delimiter == ' ') return;
    if (size > kMostFieldBytes) return refuse_long_field();
    if (record_.size == kMostTableColumns) {
      return refuse(fmt::format("line {} has more than the limit of {} columns", record_.line,
                                kMostTableColumns));
    }
    if (out_.ends.size() == kMostTableCells) {
      return refuse(fmt::format("it has more than the limit of {} cells", kMostTableCells));
    }
    const std::string_view field(data, size);
    const std::string_view content = trimmed(field);
    if (content.find('\0') != std::string_view::npos) {
      return refuse(fmt::format(
          "line {} has a null character: for UTF-16, set the option encoding (--encoding)", line_));
    }
    out_.texts += field;
    out_.ends.push_back(out_.texts.size());
    ++record_.size;
    if (!content.empty()) record_.used = record_.size;
    is_lone_quotes_ = record_.size == 1 && data != nullptr && size == 0;
    field_line_ = line_;
  }

  void end_record() {
    record_.last_line = line_;
    if (record_.used > 0 || is_lone_quotes_) {
      out_.rows.push_back(record_);
      kept_lines_ += line_ - record_.line + 1;
    } else {
      out_.ends.resize(record_.first);
      out_.texts.resize(out_.ends.empty() ? 0 : out_.ends.back());
    }
    record_ = {static_cast<std::uint32_t>(out_.ends.size()), 0, 0, 0, 0};
    is_lone_quotes_ = false;
    between_records_ = true;
  }

  void refuse(const std::string& why) {
    if (out_.fault.empty()) out_.fault = why;
  }
  void refuse_quote(const std::string& why) {
    refuse(why +
           ": mend it, or if quotes are plain text turn off the option quoting (--no-quoting)");
  }
  void refuse_long_field() {
    refuse(
        fmt::format("a field from line {} is longer than the limit of 1 MiB: is a quote left open?",
                    field_line_));
  }

  /// No exception may pass through libcsv.
  static void call_back(void* splitter, const auto& action) {
    auto& self = *static_cast<RecordSplitter*>(splitter);
    if (!self.out_.fault.empty()) return;
    try {
      action(self);
    } catch (...) {
      self.exception_ = std::current_exception();
      self.out_.fault = "no memory";
    }
  }
  static void on_field(void* data, std::size_t size, void* splitter) {
    call_back(splitter, [&](auto& self) { self.add_field(static_cast<const char*>(data), size); });
  }
  static void on_record_end(int /*terminator*/, void* splitter) {
    call_back(splitter, [](auto& self) { self.end_record(); });
  }

  const Splitting& how_;
  csv_parser parser_{};
  Records out_;
  Record record_{};
  std::int64_t line_ = 0;
  std::int64_t field_line_ = 0;
  std::int64_t kept_lines_ = 0;
  bool between_records_ = true;
  bool is_lone_quotes_ = false;
  std::exception_ptr exception_;
};

}  // namespace

Records split_records(std::string_view text, const Splitting& how) {
  return RecordSplitter(how).split(text);
}

std::string_view take_line(std::string_view& text) {
  const auto ends_line = [](char byte) { return byte == '\n' || byte == '\r'; };
  const std::size_t end = std::ranges::find_if(text, ends_line) - text.begin();
  const std::string_view line = text.substr(0, end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

}  // namespace catena::tables
