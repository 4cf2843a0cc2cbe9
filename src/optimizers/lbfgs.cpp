#include "catena/optimizers/lbfgs.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <unordered_set>

#include "array/routines.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "links/members.h"
#include "optimizers/host_numbers.h"
#include "optimizers/line_search.h"
#include "optimizers/require.h"
#include "optimizers/saved_state.h"

namespace catena {
namespace {

constexpr const char* kLbfgsName = "LBFGS";
/// The most trials of one line search after its first.
constexpr std::int64_t kLineTrials = 25;

void check_lbfgs_options(const LBFGSOptions& options) {
  const RequireSetting require{kLbfgsName};
  require.that(std::isfinite(options.lr) && options.lr > 0, "lr", "finite and positive",
               options.lr);
  require.at_least("max_iter", options.max_iter, 0);
  require.at_least("max_eval", options.max_eval.value_or(1), 1);
  require.not_negative("tolerance_grad", options.tolerance_grad);
  require.not_negative("tolerance_change", options.tolerance_change);
  require.at_least("history_size", options.history_size, 1);
}

/// In float64, where products of narrower types always fit.
double inner_product_of(const Array& a, const Array& b) {
  const Array total = zeros({}, float64, a.device());
  launch(primitive::Map{&program_of([](Expr x, Expr y) { return x * y; }), 1, true}, {a, b},
         {total});
  return total.item();
}

double largest_magnitude(const Array& x) { return x.size() == 0 ? 0 : max(abs(x)).item(); }

/// `out = y + factor x`.
void add_multiple(const Array& out, const Array& y, double factor, const Array& x) {
  launch(primitive::Map{&program_of([](Expr a, Expr by, Expr b) { return by * b + a; })},
         {y, factor, x}, {out});
}

}  // namespace

/// The parameters that have a value and are not frozen, as one vector on the first one's device.
class FlatParameters {
 public:
  FlatParameters() = default;
  /// With a file, as they will be once it is loaded.
  explicit FlatParameters(const detail::LinkMembers& link, const StateSource* file = nullptr) {
    std::unordered_set<const void*> seen;
    link.for_each_param([&](const Parameter& param) {
      const Array value = file != nullptr ? file->value_of(param) : param.array();
      const bool is_updated = file != nullptr ? file->will_update(param) : param.update_enabled();
      if (!value.defined() || !is_updated || !seen.insert(LinkAccess::identity(param)).second) {
        return;
      }
      require_writable(kLbfgsName, value);
      if (params_.empty()) device = param.device();
      params_.push_back(param);
      size += value.size();
      if (param.dtype() == float64) dtype = float64;
    });
  }

  bool is_like(const FlatParameters& other) const {
    return size == other.size && dtype == other.dtype && device == other.device &&
           std::ranges::equal(params_, other.params_, &Parameter::is);
  }

  Array values() const { return gather(&Parameter::array); }
  /// No gradient counts as zeros.
  Array gradients() const { return gather(&Parameter::grad); }

  void assign(const Array& flat) const {
    for_each_part(flat, [](const Parameter& param, const Array& part) {
      param.array().assign(part.to(param.device()));
    });
  }

  std::int64_t size = 0;
  Dtype dtype = float32;
  Device device;

 private:
  template <class Function>
  void for_each_part(const Array& flat, const Function& function) const {
    for (std::int64_t start = 0; const Parameter& param : params_) {
      function(param, flat[slice(start, start + param.size())].reshape(param.shape()));
      start += param.size();
    }
  }

  template <class Getter>
  Array gather(Getter get) const {
    Array flat = empty({size}, dtype, device);
    for_each_part(flat, [&](const Parameter& param, const Array& part) {
      const Array source = std::invoke(get, param);
      source.defined() ? part.assign(source.to(device)) : part.fill(0);
    });
    return flat;
  }

  Parameters params_;
};

/// Recent steps and the changes of the gradient over them, which stand for the inverse Hessian.
class CurvatureHistory {
 public:
  struct Pair {
    Array step;
    Array change;
    double curvature;
  };

  /// A pair that is not clearly convex is left out, so that directions keep going downhill.
  void add(Array step, Array change, std::int64_t capacity) {
    const double curvature = inner_product_of(step, change);
    if (curvature > 1e-10 && std::isfinite(curvature)) {
      pairs.push_back({std::move(step), std::move(change), curvature});
    }
    while (std::ssize(pairs) > capacity) pairs.pop_front();
  }

  /// Nocedal's two loops.
  Array direction(const Array& gradient) const {
    Array result = -gradient;
    if (pairs.empty()) return result;
    std::vector<double> weights(pairs.size());
    for (std::size_t i = pairs.size(); i-- > 0;) {
      weights[i] = inner_product_of(pairs[i].step, result) / pairs[i].curvature;
      add_multiple(result, result, -weights[i], pairs[i].change);
    }
    result *= pairs.back().curvature / inner_product_of(pairs.back().change, pairs.back().change);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double back = inner_product_of(pairs[i].change, result) / pairs[i].curvature;
      add_multiple(result, result, weights[i] - back, pairs[i].step);
    }
    return result;
  }

  std::deque<Pair> pairs;
};

struct LBFGS::Impl {
  /// Returns the loss, and leaves its gradients in the parameters.
  double evaluate(const std::function<Variable()>& closure) const {
    target->for_each_param([](const Parameter& param) { param.cleargrad(); });
    const auto recording = force_backprop_mode();
    const Variable loss = closure();
    if (loss.size() != 1) {
      fail<ShapeError>(kLbfgsName, "the loss must have one element, but its shape is {}",
                       loss.shape());
    }
    bool went_backward = false;
    target->for_each_param(
        [&](const Parameter& param) { went_backward |= param.grad().defined(); });
    if (!went_backward && !loss.requires_grad()) {
      fail<ValueError>(kLbfgsName,
                       "the loss has no graph, and the closure left no gradient; a static_graph "
                       "must call backward itself");
    }
    if (!went_backward) loss.backward({.release_graph = true});
    return loss.item();
  }

  /// Starts afresh if the parameters are not those of the history.
  void follow_link() {
    FlatParameters current(*target);
    if (!current.is_like(params)) {
      history = {};
      t = 0;
    }
    params = std::move(current);
  }

  /// Moves the parameters from x along the direction. It may end where it began.
  LinePoint move_along(const std::function<Variable()>& closure, const Array& x,
                       const Array& direction, const LinePoint& origin,
                       std::int64_t& evaluations) const {
    const Array moved = empty_like(x);
    const auto try_step = [&](double step) {
      add_multiple(moved, x, step, direction);
      params.assign(moved);
      ++evaluations;
      LinePoint point{.step = step, .loss = evaluate(closure)};
      point.gradient = params.gradients();
      point.slope = inner_product_of(point.gradient, direction);
      return point;
    };
    // Without a history the direction has the gradient's scale, which says nothing of distance.
    const double first =
        options.lr / (t == 0 ? std::max(sum(abs(direction).astype(float64)).item(), 1.0) : 1);
    try {
      if (options.line_search) {
        const double resolution = options.tolerance_change / largest_magnitude(direction);
        return strong_wolfe_search(try_step, origin, first, {kLineTrials, resolution});
      }
      LinePoint point = try_step(first);
      return std::isfinite(point.loss) && std::isfinite(point.slope) ? point : origin;
    } catch (...) {
      params.assign(x);
      throw;
    }
  }

  std::shared_ptr<detail::LinkMembers> target;
  LBFGSOptions options;
  FlatParameters params = {};
  CurvatureHistory history = {};
  std::int64_t t = 0;
};

LBFGS::LBFGS(const Link& target, const LBFGSOptions& options)
    : impl_(std::make_unique<Impl>(Impl{LinkAccess::members(target), options})) {
  check_lbfgs_options(options);
}

LBFGS::LBFGS(LBFGS&& other) noexcept = default;
LBFGS& LBFGS::operator=(LBFGS&& other) noexcept = default;
LBFGS::~LBFGS() = default;

LBFGS::Impl& LBFGS::impl() const {
  if (!impl_) fail<ValueError>(kLbfgsName, "it was moved from");
  return *impl_;
}

LBFGSResult LBFGS::minimize(const std::function<Variable()>& closure) {
  refuse_in_step("LBFGS::minimize", "its steps depend on values that it reads on the host",
                 "call it outside, and make its closure the static_graph");
  Impl& own = impl();
  const LBFGSOptions options = own.options;
  check_lbfgs_options(options);
  if (!closure) fail<ValueError>(kLbfgsName, "the closure is empty");
  // The first call may give parameters their shapes.
  LBFGSResult result{.loss = own.evaluate(closure), .evaluations = 1};
  own.follow_link();
  const Array x = own.params.values();
  Array gradient = own.params.gradients();
  if (!std::isfinite(result.loss) || !std::isfinite(largest_magnitude(gradient))) {
    fail<ValueError>(kLbfgsName, "the first loss, {}, or its gradient is not finite", result.loss);
  }

  const std::int64_t max_eval =
      options.max_eval.value_or(std::min(options.max_iter, INT64_MAX / 5) * 5 / 4);
  result.converged = largest_magnitude(gradient) <= options.tolerance_grad;
  while (!result.converged && result.iterations < options.max_iter &&
         (result.iterations == 0 || result.evaluations < max_eval)) {
    const Array direction = own.history.direction(gradient);
    const LinePoint origin{0, result.loss, inner_product_of(gradient, direction), gradient};
    if (!(origin.slope < -options.tolerance_change)) {
      result.converged = std::isfinite(origin.slope);
      break;
    }
    const LinePoint point = own.move_along(closure, x, direction, origin, result.evaluations);
    add_multiple(x, x, point.step, direction);
    own.params.assign(x);
    if (point.step == 0) break;

    const Array step = direction * point.step;
    own.history.add(step, point.gradient - gradient, options.history_size);
    result.converged = largest_magnitude(point.gradient) <= options.tolerance_grad ||
                       largest_magnitude(step) <= options.tolerance_change ||
                       std::abs(point.loss - result.loss) < options.tolerance_change;
    gradient = point.gradient;
    result.loss = point.loss;
    ++result.iterations;
    ++own.t;
  }
  return result;
}

LBFGSOptions& LBFGS::hyperparam() { return impl().options; }

std::int64_t LBFGS::t() const { return impl().t; }

void LBFGS::reset() {
  impl().history = {};
  impl_->t = 0;
}

StateArrays SavedState::of(const LBFGS& optimizer) {
  const auto& pairs = optimizer.impl().history.pairs;
  StateArrays arrays{{"t", saved_count(optimizer.t())},
                     {"history", saved_count(std::ssize(pairs))}};
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    arrays["s/" + std::to_string(index)] = pairs[index].step;
    arrays["y/" + std::to_string(index)] = pairs[index].change;
  }
  return arrays;
}

std::shared_ptr<detail::LinkMembers> SavedState::target(const LBFGS& optimizer) {
  return optimizer.impl().target;
}

Commit SavedState::read(const StateSource& source, LBFGS& optimizer) {
  LBFGS::Impl& impl = optimizer.impl();
  FlatParameters params(*impl.target, &source);
  const std::int64_t t = source.read_count("t", 0);
  CurvatureHistory history;
  for (std::int64_t index = 0, count = source.read_count("history", 0); index < count; ++index) {
    const Array step = source.read("s/" + std::to_string(index), {params.size}, params.dtype);
    const Array change = source.read("y/" + std::to_string(index), {params.size}, params.dtype);
    if (!step.defined() || !change.defined()) break;
    history.add(step.to(params.device), change.to(params.device), impl.options.history_size);
  }
  return [&impl, params = std::move(params), history = std::move(history), t]() mutable {
    impl.params = std::move(params);
    impl.history = std::move(history);
    impl.t = t;
  };
}

}  // namespace catena
