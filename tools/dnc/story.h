#pragma once

#include <string_view>

#include "model.h"

// A story is a word a step. Each "?" is followed by a blank for each word of its answer.
namespace catena::dnc_tool {

inline constexpr const char* kBlank = "-";

struct Story {
  std::vector<std::string> words;
  /// One for each blank, or none for a story that was typed.
  std::vector<std::string> answers = {};
};

std::string with_plain_spaces(std::string_view text);

/// In lower case. A full stop and a question mark are words, and other punctuation is not.
std::vector<std::string> words_of(std::string_view text);

bool is_digits(const std::string& word);

/// Adds a line as people type or paste it: with or without its number, its full stop, its answer
/// after a tab, and blanks after its questions. A question without any gets `answer_words` of them.
/// An empty line, or the number 1, starts a new story. Returns the place of the line's first word.
std::size_t add_typed_line(Story& story, std::string_view line,
                           const std::vector<std::string>& known, std::int64_t answer_words);

/// Throws ValueError with every word that the model does not know.
Episode encode(const Story& story, const std::vector<std::string>& known);

}  // namespace catena::dnc_tool
