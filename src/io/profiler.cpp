#include "catena/io/profiler.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

#include "io/trace_format.h"
#include "kernels/profiling_sink.h"

namespace catena {
namespace {

/// The name comes last, since it may have any length.
std::string line_of(const ProfileRow& row, double total_seconds) {
  std::string name = io::event_name(row.function, row.is_backward);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  const double megabytes = static_cast<double>(row.bytes) / 1e6;
  return fmt::format("{:10.3f} {:6.1f}% {:9} {:11.3f} {:8.1f}  {}\n", row.seconds * 1e3,
                     total_seconds > 0 ? 100 * row.seconds / total_seconds : 0, row.calls,
                     megabytes, row.seconds > 0 ? megabytes / 1e3 / row.seconds : 0, name);
}

}  // namespace

struct Profiler::Impl {
  std::unique_ptr<ProfilingSink, ProfilingSink::Retire> sink;
};

Profiler::Profiler(const ProfilerOptions& options) : impl_(std::make_unique<Impl>()) {
  if (options.max_events < 0) {
    fail<ValueError>("Profiler", "max_events must be 0 or more, not {}", options.max_events);
  }
  if (this_thread.profile != nullptr && !this_thread.profile->is_closed()) {
    fail<ValueError>("Profiler", "another is running on this thread; stop it first");
  }
  impl_->sink.reset(new ProfilingSink(static_cast<std::size_t>(options.max_events)));
}

Profiler::~Profiler() = default;

void Profiler::stop() {
  ProfilingSink& sink = *impl_->sink;
  if (!sink.is_on_its_thread() && !sink.profile().is_closed()) {
    fail<ValueError>("Profiler", "only the thread that made it can stop it");
  }
  sink.stop();
}

std::vector<ProfileRow> Profiler::rows() const {
  std::map<std::pair<std::string_view, bool>, Profile::Total> by_text;
  for (const auto& [origin, part] : impl_->sink->profile().totals()) {
    Profile::Total& total = by_text[{origin.function, origin.is_backward}];
    total.calls += part.calls;
    total.nanoseconds += part.nanoseconds;
    total.bytes += part.bytes;
  }
  std::vector<ProfileRow> result;
  result.reserve(by_text.size());
  for (const auto& [key, total] : by_text) {
    result.push_back({std::string(key.first), key.second, total.calls,
                      static_cast<double>(total.nanoseconds) / 1e9, total.bytes});
  }
  std::ranges::stable_sort(result, std::greater(), &ProfileRow::seconds);
  return result;
}

std::string Profiler::table() const {
  const std::vector<ProfileRow> all = rows();
  ProfileRow total{.function = "total"};
  for (const ProfileRow& row : all) {
    total.calls += row.calls;
    total.seconds += row.seconds;
    total.bytes += row.bytes;
  }
  std::string text = fmt::format("{:>10} {:>7} {:>9} {:>11} {:>8}  function\n", "ms", "share",
                                 "calls", "MB", "GB/s");
  for (const ProfileRow& row : all) text += line_of(row, total.seconds);
  text += line_of(total, total.seconds);
  if (const std::int64_t dropped = impl_->sink->profile().dropped_events(); dropped != 0) {
    text += fmt::format("The trace leaves out the last {} calls; see max_events.\n", dropped);
  }
  return text;
}

void Profiler::save_trace(const std::string& path) const {
  io::write_trace({"save_trace", path}, impl_->sink->profile());
}

}  // namespace catena
