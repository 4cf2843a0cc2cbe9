#pragma once

#include "catena/training/extensions.h"

namespace catena {

/// The two halves of an evaluation, between which ranks can join their results.
struct EvaluatorAccess {
  static Summary summarize(const Evaluator& evaluator);
  static void report(const Evaluator& evaluator, const Observation& means, Progress& progress);
};

}  // namespace catena
