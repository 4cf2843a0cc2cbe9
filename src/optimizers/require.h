#pragma once

#include <cmath>

#include "core/fail.h"

namespace catena {

/// Checks of the settings of one optimizer, hook or schedule.
struct RequireSetting {
  void that(bool holds, const char* name, const char* range, double value) const {
    if (!holds) fail<ValueError>(owner, "{} must be {}, but is {}", name, range, value);
  }
  void finite(const char* name, double value) const {
    that(std::isfinite(value), name, "finite", value);
  }
  void not_negative(const char* name, double value) const {
    that(std::isfinite(value) && value >= 0, name, "finite and not negative", value);
  }
  void decay(const char* name, double value) const {
    that(value >= 0 && value < 1, name, "at least 0 and under 1", value);
  }
  void at_least(const char* name, std::int64_t value, std::int64_t least) const {
    if (value < least) {
      fail<ValueError>(owner, "{} must be at least {}, but is {}", name, least, value);
    }
  }

  const char* owner;
};

}  // namespace catena
