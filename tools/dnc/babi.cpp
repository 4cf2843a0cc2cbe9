// A line is "N sentence" or "N question<TAB>answer<TAB>supporting lines", and N rises within a
// story.

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "data.h"
#include "io/file.h"
#include "story.h"

namespace catena::dnc_tool {
namespace {

using Stories = std::vector<Story>;

/// A line without its number, as its text and its answer.
std::pair<std::string_view, std::vector<std::string>> split_line(std::string_view line,
                                                                 bool file_has_tabs) {
  // An editor may have turned the tabs into spaces.
  const std::size_t mark = file_has_tabs ? line.find('\t') : line.find('?');
  if (mark == std::string_view::npos) return {line, {}};
  const std::string_view rest = line.substr(mark + 1);
  std::vector<std::string> answer = words_of(rest.substr(0, rest.find('\t')));
  while (!file_has_tabs && answer.size() > 1 && is_digits(answer.back())) answer.pop_back();
  return {line.substr(0, mark + 1), answer};
}

/// Returns false for a question without an answer.
bool add_babi_line(Story& story, std::string_view line, bool file_has_tabs) {
  const auto [text, answer] = split_line(line, file_has_tabs);
  std::vector<std::string> words = words_of(text);
  std::erase(words, kBlank);
  const bool asks = !words.empty() && words.back() == "?";
  if (!asks && !answer.empty()) words.emplace_back("?");
  words.insert(words.end(), answer.size(), kBlank);
  story.words.insert(story.words.end(), words.begin(), words.end());
  story.answers.insert(story.answers.end(), answer.begin(), answer.end());
  return !asks || !answer.empty();
}

/// Stories without a question are left out, since nothing is due in them.
Stories read_stories(const std::string& path) {
  const io::Origin file{"bAbI", path};
  const std::string whole = with_plain_spaces(load_text(path));
  Stories stories;
  const bool has_tabs = whole.find('\t') != std::string::npos;
  int last_place = INT32_MAX;
  std::string_view text = whole;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty()) continue;
    int place = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), place);
    if (error != std::errc()) {
      file.refuse("line {} does not start with its number in the story", number);
    }
    line.remove_prefix(end - line.data());
    line.remove_prefix(std::min(line.find_first_not_of(". \t"), line.size()));
    if (place <= std::exchange(last_place, place)) stories.emplace_back();
    if (!add_babi_line(stories.back(), line, has_tabs)) {
      file.refuse("the question on line {} has no answer", number);
    }
  }
  std::erase_if(stories, [](const Story& story) { return story.answers.empty(); });
  if (stories.empty()) file.refuse("it has no question with an answer");
  return stories;
}

/// By task, the files of a folder with names such as qa1_single-supporting-fact_train.txt.
std::map<int, std::string> task_files(const DataOptions& options, const std::string& part) {
  namespace fs = std::filesystem;
  const fs::path inner = fs::path(options.path) / "en-10k";
  const io::Origin folder{"bAbI", fs::is_directory(inner) ? inner.string() : options.path};
  std::map<int, std::string> files;
  for (const fs::path& path : fs::directory_iterator(folder.name)) {
    const std::string name = path.filename();
    int task = 0;
    if (name.starts_with("qa")) std::from_chars(name.data() + 2, name.data() + name.size(), task);
    const bool is_wanted = options.tasks.empty() || std::ranges::count(options.tasks, task) != 0;
    if (task == 0 || !is_wanted) continue;
    if (!name.ends_with(part + ".txt") && !name.ends_with(part + ".txt.gz")) continue;
    // Of a file and its gzipped twin, the plain one is the first.
    if (!files.contains(task) || path < files[task]) files[task] = path;
  }
  for (const int task : options.tasks) {
    if (!files.contains(task)) folder.refuse("it has no file qa{}_..._{}.txt", task, part);
  }
  if (files.empty()) folder.refuse("it has no file qaN_..._{}.txt", part);
  return files;
}

bool names_folder(const DataOptions& options) {
  const bool is_folder = std::filesystem::is_directory(options.path);
  if (!is_folder && !options.tasks.empty()) {
    io::Origin{"bAbI", options.path}.refuse("--task needs a folder, and this is none");
  }
  if (is_folder && !options.test_path.empty()) {
    io::Origin{"bAbI", options.path}.refuse("a folder has its own test files; leave out --test");
  }
  return is_folder;
}

Episodes encode_all(const Stories& stories, const Settings& settings) {
  Episodes episodes;
  for (const Story& story : stories) episodes.push_back(encode(story, settings.words));
  return episodes;
}

}  // namespace

Data read_babi(const DataOptions& options, Settings& settings) {
  struct Task {
    std::string name;
    Stories training;
    Stories test = {};
  };
  std::vector<Task> tasks;
  if (names_folder(options)) {
    const std::map<int, std::string> training = task_files(options, "train");
    DataOptions same{options.path, "", {}};
    for (const auto& [task, path] : training) same.tasks.push_back(task);
    for (const auto& [task, path] : task_files(same, "test")) {
      tasks.push_back({std::to_string(task), read_stories(training.at(task)), read_stories(path)});
    }
  } else {
    tasks.push_back({options.path, read_stories(options.path)});
    if (!options.test_path.empty()) tasks[0].test = read_stories(options.test_path);
  }

  std::set<std::string> words{".", "?", kBlank};
  for (const Task& task : tasks) {
    for (const Stories* stories : {&task.training, &task.test}) {
      for (const Story& story : *stories) {
        words.insert(story.words.begin(), story.words.end());
        words.insert(story.answers.begin(), story.answers.end());
      }
    }
  }
  settings.words.assign(words.begin(), words.end());
  settings.inputs = settings.outputs = std::ssize(words);
  settings.target = Target::classes;
  Data data;
  for (const Task& task : tasks) {
    add_split(data, settings, task.name, encode_all(task.training, settings),
              task.test.empty() ? std::nullopt : std::optional(encode_all(task.test, settings)));
  }
  return data;
}

std::vector<TestSet> read_babi_tests(const DataOptions& options, const Settings& settings) {
  const auto read = [&](const std::string& path) {
    try {
      return encode_all(read_stories(path), settings);
    } catch (const ValueError& error) {
      io::Origin{"bAbI", path}.refuse("{}", error.what());
    }
  };
  if (!names_folder(options)) return {{options.path, read(options.path)}};
  std::vector<TestSet> tests;
  for (const auto& [task, path] : task_files(options, "test")) {
    tests.push_back({std::to_string(task), read(path)});
  }
  return tests;
}

}  // namespace catena::dnc_tool
