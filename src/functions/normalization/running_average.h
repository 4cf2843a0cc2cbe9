#pragma once

#include "array/internal.h"

// Statistics that are kept from batch to batch, and are written in place.
namespace catena {

inline void require_decay(const char* function, double decay) {
  if (!(decay >= 0 && decay <= 1)) {
    fail<ValueError>(function, "decay must be from 0 to 1, not {}", decay);
  }
}

inline void require_renormalization_limits(const char* function, double rmax, double dmax) {
  if (!(rmax >= 1 && dmax >= 0)) {
    fail<ValueError>(function, "rmax must be at least 1 and dmax at least 0, not {} and {}", rmax,
                     dmax);
  }
}

/// `running = decay * running + (1 - decay) * factor * value`, if there is a running value.
inline void move_towards(const Array& running, const Array& value, double decay, double factor) {
  if (!running.defined()) return;
  const Program& blend =
      program_of([](Expr old, Expr now, Expr keep, Expr take) { return keep * old + take * now; });
  launch(primitive::Map{&blend},
         {running, value.reshape(running.shape()), decay, (1 - decay) * factor}, {running});
}

/// Makes `average` that of `count` values, of which `latest` is the last.
inline void include_in_average(const Array& average, const Array& latest, const Array& count) {
  const Program& program =
      program_of([](Expr old, Expr value, Expr n) { return old * (1 - 1 / n) + value / n; });
  launch(primitive::Map{&program}, {average, latest, count}, {average});
}

}  // namespace catena
