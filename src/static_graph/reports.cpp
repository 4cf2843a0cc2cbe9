#include "static_graph/reports.h"

#include <bit>
#include <string>
#include <utility>

#include "autograd/reporter.h"
#include "catena/autograd/report.h"

namespace catena {
namespace {

/// Each report is one array, which is absent for a number, and the words: that number, the length
/// of the name, and its characters.
class StepReports final : public Reporter {
 public:
  void take(std::string_view name, const Array& value) override { add(name, value, 0); }
  void take(std::string_view name, double value) override { add(name, {}, value); }

  /// The last two words say where the reports start.
  void append_to(detail::StepValues& results) const {
    const std::int64_t first_array = std::ssize(results.arrays);
    const std::int64_t first_word = std::ssize(results.words);
    results.arrays.insert(results.arrays.end(), values_.arrays.begin(), values_.arrays.end());
    results.words.insert(results.words.end(), values_.words.begin(), values_.words.end());
    results.words.insert(results.words.end(), {first_array, first_word});
  }

 private:
  void add(std::string_view name, const Array& value, double number) {
    // The step may go on to write to it, as to a parameter.
    values_.arrays.emplace_back(value.defined() ? value.copy() : value);
    values_.words.insert(values_.words.end(),
                         {std::bit_cast<std::int64_t>(number), std::ssize(name)});
    values_.words.insert(values_.words.end(), name.begin(), name.end());
  }

  detail::StepValues values_;
};

}  // namespace

detail::StepBody with_reports(detail::StepBody body) {
  return [body = std::move(body)](const detail::StepValues& given, detail::StepValues& results) {
    StepReports reports;
    const ConfigScope<Reporter*> listening(current_reporter(), &reports);
    body(given, results);
    reports.append_to(results);
  };
}

void pass_on_reports(detail::StepValues& results) {
  const auto first_array = static_cast<std::size_t>(results.words.end()[-2]);
  const auto first_word = static_cast<std::size_t>(results.words.back());
  const std::int64_t* word = &results.words[first_word];
  for (std::size_t index = first_array; index < results.arrays.size(); ++index) {
    const std::string name(word + 2, word + 2 + word[1]);
    const Variable& value = results.arrays[index];
    value.defined() ? report(name, value) : report(name, std::bit_cast<double>(word[0]));
    word += 2 + word[1];
  }
  results.arrays.resize(first_array);
  results.words.resize(first_word);
}

}  // namespace catena
