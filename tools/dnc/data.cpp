#include "data.h"

#include <algorithm>

#include "draws.h"
#include "io/file.h"

namespace catena::dnc_tool {
namespace {

/// FNV-1a, which a model file can keep since it is the same everywhere.
std::uint64_t checksum_of(const Episodes& episodes, std::uint64_t sum) {
  for (const Episode& episode : episodes) {
    for (const Array& part : {episode.input.contiguous(), episode.target.contiguous()}) {
      const auto* bytes = static_cast<const unsigned char*>(part.raw_data());
      for (std::int64_t i = 0; i < part.size() * item_size(part.dtype()); ++i) {
        sum = (sum ^ bytes[i]) * 0x100000001B3;
      }
    }
  }
  return sum;
}

void require_due(const std::string& name, const char* part, std::span<const Episode> episodes) {
  const auto has_due = [](const Episode& episode) {
    const Array& target = episode.target;
    return any(is_floating(target.dtype()) ? isfinite(target) : target >= 0).item<bool>();
  };
  if (std::ranges::any_of(episodes, has_due)) return;
  fail<ValueError>(name, "nothing is due in the {} sequences: within their lengths, y is -1 or NaN",
                   part);
}

void hold_out(Data& data, const std::string& name, Episodes episodes,
              std::optional<Episodes> test) {
  const std::int64_t tenth = std::max<std::int64_t>(std::ssize(episodes) / 10, 1);
  if (std::ssize(episodes) <= tenth * (test ? 1 : 2)) {
    fail<ValueError>(name, "{} sequences are too few to hold any out", episodes.size());
  }
  Draws(0).shuffle(episodes);
  const auto move_tenth = [&](Episodes& to) {
    to.insert(to.end(), episodes.end() - tenth, episodes.end());
    episodes.resize(episodes.size() - tenth);
  };
  move_tenth(data.validation);
  if (!test) move_tenth(test.emplace());
  require_due(name, "training", episodes);
  require_due(name, "validation", data.validation);
  require_due(name, "test", *test);
  data.tests.push_back({name, std::move(*test)});
  data.training.insert(data.training.end(), episodes.begin(), episodes.end());
}

}  // namespace

void add_split(Data& data, Settings& settings, const std::string& name, Episodes episodes,
               std::optional<Episodes> test) {
  settings.checksum = checksum_of(episodes, settings.checksum);
  settings.holds_out_test = !test;
  hold_out(data, name, std::move(episodes), std::move(test));
}

void keep_unseen(TestSet& test, const Settings& settings) {
  require_due(test.name, "test", test.episodes);
  if (checksum_of(test.episodes, 0) != settings.checksum) return;
  fmt::print("The model was trained on {}{}\n", io::visible(test.name),
             settings.holds_out_test ? ", so only the tenth that was held out for the test counts"
                                     : ", so this is no test");
  if (!settings.holds_out_test) return;
  Data data;
  hold_out(data, test.name, test.episodes, {});
  test = data.tests[0];
}

}  // namespace catena::dnc_tool
