// `catena-dnc inspect`: one episode as a page of heat maps, with time running to the right.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "commands.h"
#include "core/fail.h"
#include "story.h"
#include "training/chart.h"
#include "training/run_files.h"

namespace catena::dnc_tool {
namespace {

constexpr int kShades = 16;
constexpr int kMargin = 84;
constexpr int kLabelledRow = 13;

constexpr std::string_view kEpisodeStyle = R"(
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 20px; }
h1 { font-size: 20px; margin: 0; }
p { margin: 4px 0 8px; opacity: .7; }
svg { display: block; font-size: 11px; fill: currentColor; }
.title { font-size: 13px; font-weight: 600; }
.wrong { fill: #d62728; }
path { shape-rendering: crispEdges; }
)";

/// Panels one below the other, which share their columns.
class Picture {
 public:
  Picture(std::int64_t steps, bool has_words)
      : steps_(steps), column_(has_words ? 13 : std::clamp<std::int64_t>(1000 / steps, 2, 13)) {}

  /// `values` is (time, rows), from 0 to 1. Without labels the rows are numbered.
  void add_map(const std::string& title, const Array& values, const char* colour,
               const std::vector<std::string>& labels = {}) {
    add_title(title);
    const std::int64_t rows = values.shape()[1];
    const double height = labels.empty() ? std::clamp(130.0 / rows, 1.0, 8.0) : kLabelledRow;
    svg_ += fmt::format(R"svg(<g transform="translate({} {}) scale({} {})" fill="{}">)svg"
                        R"(<rect width="{}" height="{}" fill="#888" opacity=".1"/>{}</g>)"
                        "\n",
                        kMargin, top_, column_, height, colour, steps_, rows, shaded_paths(values));
    for (std::size_t row = 0; row < labels.size(); ++row)
      add_label(labels[row], (row + 0.8) * height);
    if (labels.empty()) add_label("0", 9);
    if (labels.empty() && rows * height > 24) add_label(std::to_string(rows - 1), rows * height);
    top_ += std::lround(rows * height);
  }

  /// A word for each step, written upward.
  void add_words(const std::string& title, const std::vector<std::string>& words,
                 const std::vector<bool>& are_wrong = {}) {
    add_title(title);
    top_ += 7 * std::ssize(*std::ranges::max_element(words, {}, &std::string::size));
    for (std::int64_t step = 0; step < steps_; ++step) {
      if (words[step].empty()) continue;
      svg_ += fmt::format(R"svg(<text transform="translate({} {}) rotate(-90)"{}>{}</text>)svg",
                          kMargin + (step + 1) * column_ - 3, top_,
                          !are_wrong.empty() && are_wrong[step] ? " class=\"wrong\"" : "",
                          chart::escaped(words[step]));
    }
  }

  std::string svg() const {
    return fmt::format("<svg width=\"{}\" height=\"{}\" role=\"img\">\n{}</svg>",
                       std::max<std::int64_t>(kMargin + steps_ * column_ + 4, 400), top_ + 4, svg_);
  }

 private:
  void add_title(const std::string& title) {
    svg_ +=
        fmt::format(R"(<text class="title" x="{}" y="{}">{}</text>)", kMargin, top_ + 18, title);
    top_ += 23;
  }

  void add_label(const std::string& label, double below_top) {
    svg_ += fmt::format(R"(<text x="{}" y="{:.0f}" text-anchor="end">{}</text>)", kMargin - 5,
                        top_ + below_top, label);
  }

  /// A path for each shade, with a rectangle for each run of it.
  std::string shaded_paths(const Array& values) const {
    const std::vector<float> by_row = values.T().to_vector<float>();
    const auto shade_at = [&](std::int64_t at) {
      return by_row[at] > 0 ? std::lround(std::min(by_row[at], 1.F) * kShades) : 0;
    };
    std::array<std::string, kShades + 1> runs;
    for (std::int64_t at = 0, end = 0; at < std::ssize(by_row); at = end) {
      for (end = at + 1; end % steps_ != 0 && shade_at(end) == shade_at(at);) ++end;
      runs[shade_at(at)] += fmt::format("M{0} {1}h{2}v1h-{2}z", at % steps_, at / steps_, end - at);
    }
    std::string paths;
    for (int shade = 1; shade <= kShades; ++shade) {
      if (runs[shade].empty()) continue;
      paths += fmt::format(R"(<path opacity="{}" d="{}"/>)", 1.0 * shade / kShades, runs[shade]);
    }
    return paths;
  }

  std::int64_t steps_, column_;
  std::int64_t top_ = 0;
  std::string svg_;
};

Episode chosen_episode(const Model& model, const UseOptions& options) {
  if (!options.story.empty()) {
    std::istringstream lines(fmt::format("{}", fmt::join(options.story, " ")));
    Story story;
    for (std::string line; std::getline(lines, line);) {
      add_typed_line(story, line, model.settings.words, options.answer_words);
    }
    if (story.words.empty()) throw ValueError("the story has no words");
    return encode(story, model.settings.words);
  }
  if (model.settings.task == "babi" && options.data.path.empty()) {
    throw ValueError("give a story, or --data");
  }
  const Episodes episodes = test_sets(model.settings, options.data, options.seed)[0].episodes;
  if (options.index >= std::ssize(episodes)) {
    fail<IndexError>("--index", "it is {}, and there are {} episodes", options.index,
                     episodes.size());
  }
  return episodes[options.index];
}

void add_story(Picture& picture, const Model& model, const Episode& episode, const Array& y) {
  const std::vector<std::string>& known = model.settings.words;
  const std::vector<int> due = episode.target.to_vector<int>();
  const std::vector<int> said = model.decide(y).to_vector<int>();
  std::vector<std::string> words;
  std::vector<std::string> answers;
  std::vector<bool> are_wrong;
  for (std::size_t step = 0; const int id : episode.input.to_vector<int>()) {
    words.push_back(known[id]);
    answers.push_back(known[id] == kBlank ? known[said[step]] : "");
    are_wrong.push_back(due[step] >= 0 && due[step] != said[step]);
    ++step;
  }
  picture.add_words("Input", words);
  picture.add_words("Answers", answers, are_wrong);
}

/// From its least value to its greatest, and 0 for NaN.
Array stretched(const Array& values) {
  const Variable known = where(isfinite(values), values, 0);
  const double least = std::min(min(known).item(), 0.0);
  return (values - least) / std::max(max(known).item() - least, 1e-30);
}

void add_values(Picture& picture, const Model& model, const Episode& episode, const Array& y) {
  constexpr const char* kGrey = "currentColor";
  const Settings& settings = model.settings;
  const Shape shape = y.shape();
  const Array input = episode.input.astype(float32).reshape({shape[0], -1});
  picture.add_map("Input", stretched(input), kGrey);
  if (settings.target == Target::numbers) {
    const Array both = stretched(stack_arrays({episode.target, y}));
    picture.add_map("Target", both[0], kGrey);
    return picture.add_map("Output", both[1], kGrey);
  }
  const std::int64_t classes = settings.outputs / settings.groups;
  const bool is_bits = settings.target == Target::bits;
  const Array labels = expand_dims(episode.target, 2);
  const Array due = is_bits ? labels == 1 : labels == arange(classes, int32, Device());
  const Variable scores = y.reshape({shape[0], settings.groups, classes});
  const Array is_due = any(episode.target >= 0, 1, {.keepdims = true}).astype(float32);
  picture.add_map("Target", due.astype(float32).reshape(shape), kGrey);
  picture.add_map("Output, where one is due",
                  (is_bits ? sigmoid(scores) : softmax(scores, 2)).array().reshape(shape) * is_due,
                  kGrey);
}

void add_memory(Picture& picture, const DNCTrace& trace, bool has_links) {
  constexpr const char* kWrite = "#e6550d";
  constexpr const char* kRead = "#2b7bd6";
  constexpr const char* kUsage = "#2ca05a";
  const std::int64_t heads = trace.free_gates.shape()[2];
  const auto own = [](const Array& values) { return squeeze(values, 1); };
  picture.add_map("Write weighting, by memory row", own(trace.write_weights), kWrite);
  std::vector<std::string> gates{"write", "allocation"};
  for (std::int64_t head = 0; head < heads; ++head) {
    const std::string of_head = heads > 1 ? fmt::format(" of head {}", head + 1) : "";
    picture.add_map("Read weighting" + of_head, trace.read_weights[{slice(), 0, head}], kRead);
    if (has_links) {
      picture.add_map("Read modes" + of_head, trace.read_modes[{slice(), 0, head}], kRead,
                      {"backward", "content", "forward"});
    }
    gates.push_back(heads > 1 ? fmt::format("free {}", head + 1) : "free");
  }
  picture.add_map("Usage", own(trace.usage), kUsage);
  picture.add_map("Gates",
                  concatenate({trace.write_gate, trace.allocation_gate, own(trace.free_gates)}, 1),
                  kWrite, gates);
}

}  // namespace

void inspect(const UseOptions& options) {
  const Model model = load_model(options);
  const Settings& settings = model.settings;
  const Episode episode = chosen_episode(model, options);
  const DNCTrace trace = model.trace(episode, settings.test_rows);
  const bool has_words = !settings.words.empty();
  const bool has_links = settings.dnc.links != DNCLinks::none;
  Picture picture(episode.length(), has_words);
  (has_words ? add_story : add_values)(picture, model, episode, squeeze(trace.y, 1).to(Device()));
  add_memory(picture, trace, has_links);
  replace_text({"inspect", options.page},
               fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>An episode of {0}</title>
<style>{1}</style>
<h1>An episode of {0}</h1>
<p>{2} steps from left to right, with {3} memory rows. A full colour is 1.{4}</p>
{5}
</html>
)",
                           chart::escaped(settings.task), kEpisodeStyle, episode.length(),
                           settings.test_rows, has_links ? "" : " It reads by content alone.",
                           picture.svg()));
  fmt::print("{}\n", io::visible(options.page));
}

}  // namespace catena::dnc_tool
