#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catena/array/array.h"

namespace catena {

namespace detail {
struct TokenTable;
}

struct TextOptions {
  /// Of the file, as `iconv` names it: "UTF-16", "WINDOWS-1252".
  std::string encoding = "UTF-8";
};

/// A text file, gzipped or not, as UTF-8 without a byte-order mark, in which every line break is
/// "\n". Throws FileError, with the line, for bytes that are not text in the encoding.
std::string load_text(const std::string& path, const TextOptions& options = {});

/// What text is cut into: what lies between ASCII spaces, tabs and line breaks, or Unicode's code
/// points.
enum class TokenUnit : std::uint8_t { words, characters };

struct VocabularyOptions {
  TokenUnit unit = TokenUnit::words;
  /// The word that ends each line, or "" for none. Among characters, "\n" stands for itself.
  std::string end_of_line = "<eos>";
  /// Stands for any token that has no id. With "", such a token throws ValueError.
  std::string unknown = "<unk>";
  /// Tokens that get the first ids whether or not the text has them, such as "<pad>".
  std::vector<std::string> reserved = {};
  /// Rarer tokens get no id.
  std::int64_t min_count = 1;
  /// The most ids, with those of the special tokens.
  std::int64_t max_size = INT32_MAX;
};

struct EncodeOptions {
  /// Whether words after the last line break get an end of line too. Turn it off for a prompt.
  bool end_last_line = true;
};

/// Numbers for the tokens of a text: first the reserved ones, the unknown token and the end of
/// line, then the others from the most to the least common, and in the text's order where they tie.
/// It never changes, and is cheap to copy.
class Vocabulary {
 public:
  /// Counts the tokens of UTF-8 text. Throws ValueError.
  explicit Vocabulary(std::string_view text, const VocabularyOptions& options = {});

  /// The number of ids.
  std::int64_t size() const { return std::ssize(tokens()); }
  /// The token of each id.
  const std::vector<std::string>& tokens() const;
  /// The token's own id, if it has one.
  std::optional<std::int32_t> find(std::string_view token) const;

  /// The int32 ids of a text, (tokens).
  Array encode(std::string_view text, const EncodeOptions& options = {}) const;
  /// The same for each line, empty ones too, with its end of line.
  Arrays encode_lines(std::string_view text) const;
  /// The text of a sequence of ids, with a space between words. Throws IndexError.
  std::string decode(const Array& ids) const;

  /// Writes a JSON file, whole or not at all.
  void save(const std::string& path) const;
  /// Reads what `save` wrote. Throws FileError.
  static Vocabulary load(const std::string& path);

 private:
  Vocabulary() = default;

  std::shared_ptr<const detail::TokenTable> table_;
};

}  // namespace catena
