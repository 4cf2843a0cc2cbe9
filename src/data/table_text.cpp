#include "data/table_text.h"

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwctype>

#include "data/encoding.h"

namespace catena::tables {
namespace {

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// Removes the first character from the text, and returns its bytes.
std::string_view take_character(std::string_view& text) {
  std::size_t size = 1;
  while (size < std::min<std::size_t>(text.size(), 4) && continues_character(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

char32_t code_point(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

void append_code_point(std::string& text, char32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

}  // namespace

std::string decoded(const io::Origin& file, std::string bytes, const std::string& encoding) {
  auto result = data::to_utf8(std::move(bytes), encoding, kMostTableBytes);
  if (!result) {
    file.refuse("the option encoding (--encoding) is {}, which `iconv --list` does not have",
                shown(encoding));
  }
  if (!result->is_whole) {
    file.refuse(
        "line {} is not text in {}: set the option encoding (--encoding), such as WINDOWS-1252 "
        "for Excel's CSV or UTF-16 for its Unicode Text. Save a workbook as CSV first",
        result->last_line(), shown(encoding));
  }
  if (result->text.size() > kMostTableBytes) {
    file.refuse("it has more than the limit of 1 GiB of text");
  }
  return std::move(result->text);
}

std::string_view trimmed(std::string_view text) {
  using std::string_view_literals::operator""sv;
  const auto is_plain = [](char byte) { return byte > ' ' && byte < '\x7F'; };
  for (std::size_t before = 0; before != text.size() && !text.empty();) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const auto space : {" "sv, "\t"sv, "\0"sv, "\u00A0"sv, "\u3000"sv}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) {
  // The user's locale must not change which columns match.
  static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string key;
  for (text = trimmed(text); !text.empty();) {
    char32_t code = code_point(take_character(text));
    if (code >= U'\uFF01' && code <= U'\uFF5E') code -= U'\uFF01' - U'!';
    if (code == U'\u00A0') code = ' ';
    if (code >= 'A' && code <= 'Z') code += 'a' - 'A';
    if (code >= 0x80 && unicode != nullptr) code = towlower_l(code, unicode);
    append_code_point(key, code);
  }
  return key;
}

std::string shown(std::string_view text) {
  std::string result = "\"";
  for (int count = 0; !text.empty() && count < 40; ++count) {
    const std::string_view character = take_character(text);
    const auto code = static_cast<unsigned>(code_point(character));
    const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    result += is_control ? fmt::format("\\x{:02x}", code) : std::string(character);
  }
  return result + (text.empty() ? "\"" : "...\"");
}

bool can_delimit(char character) {
  return std::string_view(",;\t| :~^!#&*/\\\x01\x1F").find(character) != std::string_view::npos;
}

void check_marks(const char* function, std::optional<char> delimiter, std::optional<char> decimal) {
  if (delimiter && !can_delimit(*delimiter)) {
    fail<ValueError>(function, "the option delimiter (--delimiter) cannot be {}",
                     shown(std::string(1, *delimiter)));
  }
  if (decimal && decimal != '.' && decimal != ',') {
    fail<ValueError>(function, "the option decimal (--decimal) is {}, not a point or a comma",
                     shown(std::string(1, *decimal)));
  }
}

bool is_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("' "), text.size()));
  // A lone sign is a common label, and computes nothing.
  return text.find_first_of("=+-@\t\r") == 0 && text != "+" && text != "-";
}

}  // namespace catena::tables
