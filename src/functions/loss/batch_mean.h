#pragma once

#include "catena/functions/loss.h"
#include "catena/functions/reduction.h"

namespace catena {

/// The mean of the losses, which is 0 for none, or with `Reduce::no` the losses themselves.
inline Variable mean_loss(const Variable& losses, Reduce reduction = Reduce::mean) {
  if (reduction == Reduce::no) return losses;
  return losses.size() == 0 ? sum(losses) : mean(losses);
}

}  // namespace catena
