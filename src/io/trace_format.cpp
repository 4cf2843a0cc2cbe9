#include "io/trace_format.h"

#include <nlohmann/json.hpp>
#include <set>

namespace catena::io {
namespace {

using nlohmann::json;

/// A user's name may hold any bytes. Those that are not UTF-8 become U+FFFD.
std::string text_of(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

int track_of(Device device) { return device.is_cpu() ? 1 : 2 + device.index(); }

json title(const char* kind, int track, const std::string& name) {
  return {{"ph", "M"}, {"name", kind}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

json slice(const Profile::Event& event, std::int64_t zero) {
  return {{"ph", "X"},
          {"name", event_name(event.origin.function, event.origin.is_backward)},
          {"cat", event.origin.is_backward ? "backward" : "forward"},
          {"pid", 1},
          {"tid", track_of(event.device)},
          {"ts", microseconds(event.start - zero)},
          {"dur", microseconds(event.end - event.start)},
          {"args", {{"primitive", event.primitive}, {"bytes", event.bytes}}}};
}

}  // namespace

// An event at a time, since the whole document would take many times the memory of the profile.
void write_trace(const Origin& file, const Profile& profile) {
  replace_file(file, [&](const std::string& path) {
    FileWriter out(file, path);
    out.write("{\"traceEvents\":[\n" + text_of(title("process_name", 1, "Catena")));
    std::set<int> tracks;
    for (const Profile::Event& event : profile.events()) {
      if (const int track = track_of(event.device); tracks.insert(track).second) {
        out.write(",\n" + text_of(title("thread_name", track, to_string(event.device))));
      }
      out.write(",\n" + text_of(slice(event, profile.start())));
    }
    out.write("\n],\"otherData\":" + text_of({{"dropped_events", profile.dropped_events()}}) +
              "}\n");
    out.flush();
  });
}

}  // namespace catena::io
