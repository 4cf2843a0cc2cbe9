#include "data.h"

#include <algorithm>

#include "core/fail.h"
#include "draws.h"

namespace catena::dnc_tool {

void add_split(Data& data, const std::string& name, Episodes episodes,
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
  data.tests.push_back({name, std::move(*test)});
  data.training.insert(data.training.end(), episodes.begin(), episodes.end());
}

}  // namespace catena::dnc_tool
