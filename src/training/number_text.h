#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>

// Numbers as people read them.
namespace catena {

inline std::string value_text(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:.5g}", value);
}

/// A batch may run a little into the next epoch.
inline std::string epoch_text(double epoch) {
  return fmt::format("{:g}", std::floor(epoch * 100 + 1e-6) / 100);
}

/// "4.2 s", "3:07", "12:03:07".
inline std::string duration_text(double seconds) {
  if (!(seconds >= 59.95)) return fmt::format("{:.1f} s", seconds);
  const double whole = std::round(seconds);
  const double hours = std::floor(whole / 3600);
  const double minutes = std::fmod(std::floor(whole / 60), 60);
  return hours > 0 ? fmt::format("{:.0f}:{:02.0f}:{:02.0f}", hours, minutes, std::fmod(whole, 60))
                   : fmt::format("{:.0f}:{:02.0f}", minutes, std::fmod(whole, 60));
}

}  // namespace catena
