#include "catena/training/progress.h"

#include "catena/io/snapshot.h"
#include "core/fail.h"
#include "training/clock.h"
#include "training/log_format.h"

namespace catena {

Progress::Progress() { continue_clock(); }

void Progress::continue_clock() { clock_origin_ = steady_seconds() - now_.elapsed_time; }

void Progress::advance(std::optional<double> epoch) {
  before_ = now_;
  now_ = {now_.iteration + 1, epoch, steady_seconds() - clock_origin_};
}

void Progress::fill_entry() {
  const Observation means = reported_.means();
  if (!has_new_entry()) log_.push_back({now_});
  for (const auto& [name, value] : means) log_.back().values[name] = value;
}

void Progress::add_entry() {
  fill_entry();
  reported_.restart();
}

void Progress::serialize(Serializer& state) {
  state("reported", reported_);
  state.text(
      "log", [this] { return to_json_lines(log_); },
      [this](const std::string& text) {
        return [this, log = parse_log("Progress", text)]() mutable { log_.swap(log); };
      });
  const auto write_positions = [this] {
    return to_json_lines(std::vector<LogEntry>{{before_}, {now_}});
  };
  state.text("position", write_positions, [this](const std::string& text) {
    const std::vector<LogEntry> both = parse_log("Progress", text);
    if (both.size() != 2) fail<ValueError>("Progress", "it has {} lines, not 2", both.size());
    return [this, before = Position(both[0]), now = Position(both[1])] {
      before_ = before;
      now_ = now;
      continue_clock();
    };
  });
}

}  // namespace catena
