#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "catena/array/creation.h"
#include "catena/data/text.h"
#include "core/checks.h"
#include "io/whole_file.h"

namespace catena {

struct detail::TokenTable {
  TokenTable() = default;
  TokenTable(const TokenTable&) = delete;
  TokenTable& operator=(const TokenTable&) = delete;

  /// Calls `visit` with each token of the text.
  template <class Visit>
  void cut(std::string_view text, bool end_last_line, const Visit& visit) const {
    const auto is_space = [](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); };
    bool is_line_open = false;
    for (std::size_t start = 0, end = 1; start < text.size(); start = end++) {
      if (unit == TokenUnit::characters) {
        while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
        visit(text.substr(start, end - start));
      } else if (!is_space(text[start])) {
        while (end < text.size() && !is_space(text[end])) ++end;
        visit(text.substr(start, end - start));
        is_line_open = true;
      } else if (text[start] == '\n') {
        if (!end_of_line.empty()) visit(end_of_line);
        is_line_open = false;
      }
    }
    if (is_line_open && end_last_line && !end_of_line.empty()) visit(end_of_line);
  }

  /// Fills `ids`, once the tokens are final. False if a token is there twice.
  bool number_tokens() {
    for (const std::string& token : tokens) ids.emplace(token, ids.size());
    return ids.size() == tokens.size();
  }

  Array encode(std::string_view text, bool end_last_line, std::int64_t first_line) const {
    std::vector<std::int32_t> numbers;
    cut(text, end_last_line, [&](std::string_view token) {
      auto found = ids.find(token);
      if (found == ids.end() && unknown.empty()) {
        fail<ValueError>(
            "Vocabulary", "\"{}\" in line {} has no id, and the option `unknown` is empty",
            io::visible(token), first_line + std::count(text.data(), token.data(), '\n'));
      }
      if (found == ids.end()) found = ids.find(unknown);
      numbers.push_back(found->second);
    });
    return array(numbers);
  }

  std::string to_json() const {
    const nlohmann::ordered_json file{{"version", kVersion},
                                      {"unit", unit == TokenUnit::words ? "words" : "characters"},
                                      {"end_of_line", end_of_line},
                                      {"unknown", unknown},
                                      {"tokens", tokens}};
    try {
      return file.dump(1) + "\n";
    } catch (const nlohmann::json::type_error&) {
      fail<ValueError>("Vocabulary", "the text is not UTF-8; load_text converts other encodings");
    }
  }

  static constexpr int kVersion = 1;

  TokenUnit unit = TokenUnit::words;
  std::string end_of_line;
  std::string unknown;
  std::vector<std::string> tokens;
  /// Its keys are views of `tokens`.
  std::unordered_map<std::string_view, std::int32_t> ids;
};

Vocabulary::Vocabulary(std::string_view text, const VocabularyOptions& options) {
  const auto table = std::make_shared<detail::TokenTable>();
  table->unit = options.unit;
  table->end_of_line = options.unit == TokenUnit::words ? options.end_of_line : "";
  table->unknown = options.unknown;

  struct Tally {
    std::string_view token;
    std::int64_t count = 0;
  };
  std::vector<Tally> tallies;
  std::unordered_map<std::string_view, std::size_t> places;
  const auto tally_of = [&](std::string_view token) -> Tally& {
    const auto [place, is_new] = places.try_emplace(token, tallies.size());
    if (is_new) tallies.push_back({token});
    return tallies[place->second];
  };
  for (const std::string& token : options.reserved) {
    if (token.empty() || places.contains(token)) {
      fail<ValueError>("Vocabulary", "the reserved token \"{}\" is empty or there twice",
                       io::visible(token));
    }
    tally_of(token);
  }
  if (!table->unknown.empty()) tally_of(table->unknown);
  if (!table->end_of_line.empty()) tally_of(table->end_of_line);
  const std::int64_t special = std::ssize(tallies);
  if (options.max_size < special) {
    fail<ValueError>("Vocabulary", "the max_size {} has no room for {} special tokens",
                     options.max_size, special);
  }
  table->cut(text, true, [&](std::string_view token) { ++tally_of(token).count; });

  std::stable_sort(tallies.begin() + special, tallies.end(),
                   [](const Tally& a, const Tally& b) { return a.count > b.count; });
  const auto most = std::min<std::int64_t>({std::ssize(tallies), options.max_size, INT32_MAX});
  for (std::int64_t i = 0; i < most && (i < special || tallies[i].count >= options.min_count);
       ++i) {
    table->tokens.emplace_back(tallies[i].token);
  }
  table->number_tokens();
  // Text that cannot be saved is refused now, and not after the training.
  table->to_json();
  table_ = table;
}

const std::vector<std::string>& Vocabulary::tokens() const { return table_->tokens; }

std::optional<std::int32_t> Vocabulary::find(std::string_view token) const {
  const auto found = table_->ids.find(token);
  return found != table_->ids.end() ? std::optional(found->second) : std::nullopt;
}

Array Vocabulary::encode(std::string_view text, const EncodeOptions& options) const {
  return table_->encode(text, options.end_last_line, 1);
}

Arrays Vocabulary::encode_lines(std::string_view text) const {
  Arrays lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.push_back(table_->encode(text.substr(0, length), true, std::ssize(lines) + 1));
    text.remove_prefix(length);
  }
  return lines;
}

std::string Vocabulary::decode(const Array& ids) const {
  require_integer("Vocabulary", "the ids", ids.dtype());
  if (ids.ndim() > 1) {
    fail<ShapeError>("Vocabulary", "decodes one sequence, but the shape is {}", ids.shape());
  }
  std::string text;
  for (const std::int64_t id : ids.to_vector<std::int64_t>()) {
    if (id < 0 || id >= size()) {
      fail<IndexError>("Vocabulary", "id {} is out of range for {} tokens", id, size());
    }
    const std::string& token = tokens()[id];
    if (token == table_->end_of_line) {
      text += '\n';
      continue;
    }
    if (table_->unit == TokenUnit::words && !text.empty() && text.back() != '\n') text += ' ';
    text += token;
  }
  return text;
}

void Vocabulary::save(const std::string& path) const {
  const io::Origin file{"Vocabulary::save", path};
  const std::string json = table_->to_json();
  io::replace_file(file, [&](const std::string& to) { io::write_bytes(file, to, {json}); });
}

Vocabulary Vocabulary::load(const std::string& path) {
  using nlohmann::json;
  const io::Origin file{"Vocabulary::load", path};
  const auto table = std::make_shared<detail::TokenTable>();
  try {
    const auto refuse_nesting = [&](int depth, json::parse_event_t /*event*/, json& /*value*/) {
      if (depth > 2) file.refuse("it is not a vocabulary: its values nest too deeply");
      return true;
    };
    const json saved = json::parse(io::read_whole_file(file), refuse_nesting);
    if (saved.at("version") != detail::TokenTable::kVersion) {
      file.refuse("its version is not {}", detail::TokenTable::kVersion);
    }
    const auto unit = saved.at("unit").get<std::string>();
    if (unit != "words" && unit != "characters") file.refuse("it has the unknown unit {}", unit);
    table->unit = unit == "words" ? TokenUnit::words : TokenUnit::characters;
    saved.at("end_of_line").get_to(table->end_of_line);
    saved.at("unknown").get_to(table->unknown);
    saved.at("tokens").get_to(table->tokens);
  } catch (const json::exception& error) {
    file.refuse("it is not a vocabulary: {:.200}", error.what());
  }
  if (!table->number_tokens() || table->ids.contains("")) {
    file.refuse("a token is empty or there twice");
  }
  for (const std::string& special : {table->end_of_line, table->unknown}) {
    if (!special.empty() && !table->ids.contains(special)) file.refuse("{} has no id", special);
  }
  Vocabulary vocabulary;
  vocabulary.table_ = table;
  return vocabulary;
}

}  // namespace catena
