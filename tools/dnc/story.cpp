#include "story.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace catena::dnc_tool {

std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string plain;
  while (!text.empty()) {
    const bool is_space = text.starts_with(kNoBreakSpace);
    plain += is_space ? ' ' : text[0];
    text.remove_prefix(is_space ? kNoBreakSpace.size() : 1);
  }
  return plain;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char letter : with_plain_spaces(text)) {
    if (std::string_view(" \t\r\n,;:\"().!?").find(letter) == std::string_view::npos) {
      words.back() +=
          letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
      continue;
    }
    if (letter == '.' || letter == '!' || letter == '?')
      words.emplace_back(letter == '?' ? "?" : ".");
    words.emplace_back();
  }
  std::erase(words, "");
  return words;
}

bool is_digits(const std::string& word) {
  return word.find_first_not_of("0123456789") == std::string::npos;
}

std::size_t add_typed_line(Story& story, std::string_view line,
                           const std::vector<std::string>& known, std::int64_t answer_words) {
  if (line.starts_with("\uFEFF")) line.remove_prefix(3);
  std::vector<std::string> words = words_of(line.substr(0, line.find('\t', line.find('?'))));
  if (words.empty()) story = {};
  // A number that the model knows is a word, unless it is written as "1.".
  const bool has_point = words.size() > 1 && words[1] == ".";
  if (!words.empty() && is_digits(words[0]) &&
      (has_point || !std::ranges::binary_search(known, words[0]))) {
    if (words[0] == "1") story = {};
    words.erase(words.begin(), words.begin() + (has_point ? 2 : 1));
  }
  const std::size_t first = story.words.size();
  if (words.empty()) return first;
  if (words.back() != "." && words.back() != "?" && words.back() != kBlank) words.emplace_back(".");
  for (std::size_t i = 0; i < words.size(); ++i) {
    story.words.push_back(words[i]);
    if (words[i] == "?" && (i + 1 == words.size() || words[i + 1] != kBlank)) {
      story.words.insert(story.words.end(), answer_words, kBlank);
    }
  }
  return first;
}

Episode encode(const Story& story, const std::vector<std::string>& known) {
  std::set<std::string> unknown;
  const auto id_of = [&](const std::string& word) {
    const auto found = std::ranges::lower_bound(known, word);
    if (found == known.end() || *found != word) unknown.insert(word);
    return static_cast<int>(found - known.begin());
  };
  std::vector<int> ids;
  std::vector<int> due;
  auto answer = story.answers.begin();
  for (const std::string& word : story.words) {
    ids.push_back(id_of(word));
    due.push_back(word == kBlank && answer != story.answers.end() ? id_of(*answer++) : -1);
  }
  if (!unknown.empty()) {
    throw ValueError(fmt::format("the model does not know the word{} \"{}\"",
                                 unknown.size() > 1 ? "s" : "", fmt::join(unknown, "\", \"")));
  }
  const auto on_host = using_device(Device());
  return {array(ids), array(due).reshape({std::ssize(due), 1})};
}

}  // namespace catena::dnc_tool
