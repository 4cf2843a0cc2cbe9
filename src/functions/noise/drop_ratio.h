#pragma once

#include "core/fail.h"

namespace catena {

inline void require_drop_ratio(const char* function, double ratio) {
  if (!(ratio >= 0 && ratio < 1)) {
    fail<ValueError>(function, "the ratio must be at least 0 and under 1, not {}", ratio);
  }
}

}  // namespace catena
