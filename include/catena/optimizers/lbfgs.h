#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "catena/links/link.h"

namespace catena {

struct LBFGSOptions {
  /// The length of a step, or with the line search the first length to try.
  double lr = 1;
  /// The most steps in one call of `minimize`.
  std::int64_t max_iter = 20;
  /// No step starts after this many calls of the closure. The default is 5/4 of `max_iter`.
  std::optional<std::int64_t> max_eval = {};
  /// It stops once no element of the gradient is larger than this...
  double tolerance_grad = 1e-7;
  /// ...or the loss, or every parameter, changes by less than this.
  double tolerance_change = 1e-9;
  /// How many steps it remembers. Each takes twice the memory of the parameters.
  std::int64_t history_size = 100;
  /// Look for a length that meets the strong Wolfe conditions.
  bool line_search = true;
};

/// What one call of `LBFGS::minimize` did.
struct LBFGSResult {
  /// At the parameters' new values.
  double loss = 0;
  std::int64_t iterations = 0;
  /// How often the closure was called.
  std::int64_t evaluations = 0;
  /// Whether a tolerance stopped it.
  bool converged = false;
};

/// The limited-memory BFGS method, for smooth losses that are the same at each call. It treats the
/// link's parameters that are not frozen as one vector, of float32 or float64.
class LBFGS {
 public:
  /// Throws ValueError for a bad option.
  explicit LBFGS(const Link& target, const LBFGSOptions& options = {});
  LBFGS(LBFGS&& other) noexcept;
  LBFGS& operator=(LBFGS&& other) noexcept;
  ~LBFGS();

  /// Takes up to `max_iter` steps, and keeps its history for the next call. The closure computes
  /// the loss, of one element, at the parameters' present values. It may go backward itself, as it
  /// must if it is a `static_graph`. This function reads values, so it cannot be called in one.
  ///
  /// Throws ValueError if the first loss or gradient is not finite. If the closure throws, the
  /// parameters keep the values of the last whole step.
  LBFGSResult minimize(const std::function<Variable()>& closure);

  /// They can change between calls.
  LBFGSOptions& hyperparam();
  /// The number of steps since the history began.
  std::int64_t t() const;
  /// Forgets the history, as it does by itself when the set of parameters changes.
  void reset();

 private:
  friend struct SavedState;
  struct Impl;
  Impl& impl() const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace catena
