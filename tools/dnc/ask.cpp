#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "commands.h"
#include "io/file.h"
#include "story.h"

namespace catena::dnc_tool {
namespace {

/// Prints a line for each question from step `first` on, and returns how many.
int answer(const Model& model, const Story& story, std::size_t first) {
  const Episode episode = encode(story, model.settings.words);
  if (std::find(story.words.begin() + first, story.words.end(), "?") == story.words.end()) return 0;
  const Array chances =
      softmax(Variable(model.trace(episode, model.settings.test_rows).y), 2).array();
  const std::vector<int> choices = argmax(chances, 2).to_vector<int>();
  const std::vector<double> sureness = max(chances, 2).to_vector<double>();
  int count = 0;
  for (std::size_t step = first; step < story.words.size(); ++step) {
    if (story.words[step] != "?") continue;
    std::vector<std::string> words;
    double chance = 1;
    for (; step + 1 < story.words.size() && story.words[step + 1] == kBlank; ++step) {
      words.push_back(io::visible(model.settings.words[choices[step + 1]]));
      chance *= sureness[step + 1];
    }
    fmt::print("{} ({:.0f}%)\n", fmt::join(words, ", "), 100 * chance);
    ++count;
  }
  std::fflush(stdout);
  return count;
}

/// Returns how many questions it answered. On a terminal, a line with an unknown word is left out
/// and the story goes on.
int converse(const Model& model, std::istream& lines, bool on_terminal, std::int64_t answer_words) {
  if (on_terminal) fmt::print("Type sentences and questions. An empty line starts a new story.\n");
  int answered = 0;
  Story story;
  for (std::string line; std::getline(lines, line);) {
    Story longer = story;
    const std::size_t first = add_typed_line(longer, line, model.settings.words, answer_words);
    try {
      answered += answer(model, longer, first);
      story = std::move(longer);
    } catch (const ValueError& error) {
      if (!on_terminal) throw;
      fmt::print(stderr, "{}; try again\n", io::visible(error.what()));
    }
  }
  return answered;
}

}  // namespace

void ask(const UseOptions& options) {
  const Model model = load_model(options);
  if (model.settings.words.empty()) {
    throw ValueError("the model was trained on " + model.settings.task + ", and knows no words");
  }
  std::istringstream given(fmt::format("{}", fmt::join(options.story, " ")));
  const bool is_typed = options.story.empty();
  const int answered = converse(model, is_typed ? std::cin : given,
                                is_typed && isatty(STDIN_FILENO) != 0, options.answer_words);
  if (answered == 0) throw ValueError("the story has no question: end one with a question mark");
}

}  // namespace catena::dnc_tool
