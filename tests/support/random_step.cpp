#include "support/random_step.h"

#include <random>

#include "catena/catena.h"

namespace catena::test {
namespace {

/// All that a step reads and writes. Two that are made from one seed are alike.
struct World : Link {
  explicit World(const RandomStepOptions& options)
      : rows(options.rows), columns(options.columns), dtype(options.dtype) {
    if (options.seed % 2 == 0) optimizer.add_hook(GradientClipping(1));
  }

  Array some(const Shape& shape) const { return uniform(shape, -1, 1, dtype); }

  std::int64_t rows, columns;
  Dtype dtype;
  Parameter& weight = add("weight", Parameter(some({columns, columns}) / std::sqrt(columns)));
  Parameter& row = add("row", Parameter(some({columns})));
  Parameter& table = add("table", Parameter(some({rows, columns})));
  Array ledger = some({rows + 1, columns});
  Array ids = randint({rows}, 0, rows);
  CarriedState state = add_state();
  MomentumSGD optimizer{*this, {.lr = 0.05}};
};

/// One run of the program. Every value in its pool has the shape (rows, columns).
class RandomRun {
 public:
  RandomRun(World& world, unsigned seed, const Array& first, const Array& second)
      : world_(world),
        choices_(seed),
        first_(first),
        pool_{first * 1, variable(second * 1), world.table} {}

  Variables run(int operations) {
    for (int step = 0; step < operations; ++step) pool_.push_back(next());
    Variable loss = mean(square(pool_.back())) + mean(world_.table * world_.row);
    for (int terms = 0; terms < 3; ++terms) loss += mean(tanh(pick()));
    Variables results{pick(), viewed(pick())[0], loss};
    // The update would change a result that is a view of a parameter.
    for (Variable& result : results) result = result.array().copy();
    world_.optimizer.minimize(loss);
    return results;
  }

 private:
  int below(std::int64_t count) { return static_cast<int>(choices_() % count); }

  Variable pick() {
    const auto size = std::ssize(pool_);
    return pool_[below(3) != 0 ? size - 1 - below(std::min<std::int64_t>(size, 3)) : below(size)];
  }

  Variable viewed(const Variable& x) {
    switch (below(7)) {
      case 0: return x[slice({}, {}, -1)];
      case 1: return x[{slice(), slice({}, {}, -1)}];
      case 2: return broadcast_to(x[below(world_.rows)], x.shape());
      case 3: return x.T().reshape(x.shape());
      case 4: return broadcast_to(x[{slice(), slice(-1)}], x.shape());
      default: return x;
    }
  }

  Variable operand() {
    const Variable x = pick();
    const int axis = below(2);
    switch (below(8)) {
      case 0: return world_.row;
      case 1: return mean(x, axis, {.keepdims = true});
      case 2: return tanh(sum(x, axis, {.keepdims = true}));
      case 3: return full({}, 0.5, world_.dtype);
      case 4: return max(1 - square(x.array()), axis, {.keepdims = true});
      default: return viewed(x);
    }
  }

  /// A graph must not save what is changed later, so these return copies.
  Variable write_in_place(const Array& x, const Array& y) {
    const Array upper = world_.ledger[slice(0, world_.rows)];
    const Array lower = world_.ledger[slice(1)];
    const Array own = x * 0.5;
    switch (below(7)) {
      case 0: (upper *= 0.5) += tanh(x); return lower * 1;
      case 1: lower.assign(upper); return upper.copy();
      case 2: first_.assign(tanh(first_ + y)); return first_ - lower;
      case 3: own[slice(0, {}, 2)] += own[slice({}, {}, -2)]; return own;
      case 4: own.set_item({world_.ids}, y); return own;
      case 5:
        own.assign(upper);
        upper.assign(lower);
        lower.assign(own);
        return own;
      default: own[{slice(), below(world_.columns)}].fill(0.25); return (own -= y) * 0.5;
    }
  }

  Variable next() {
    const Variable x = viewed(pick());
    const Variable y = operand();
    const Variable other = pick();
    const int axis = below(2);
    switch (below(20)) {
      case 0: return tanh(x + y);
      case 1: return x * y;
      case 2: return (x - y) * 0.5;
      case 3: return x / (2 + square(y));
      case 4: return sigmoid(x) * exp(-square(y));
      case 5: return tanh(linear(x, world_.weight, world_.row));
      case 6: return tanh(matmul(x, world_.weight) + matmul(other, world_.weight) + y);
      case 7: return softmax(x, axis);
      case 8: return tanh(dropout(x, 0.3));
      case 9: return tanh(cumsum(x, axis));
      case 10: return x[world_.ids];
      case 11: return concat({x, other}, 1)[{slice(), slice(1, world_.columns + 1)}];
      case 12: return where(world_.ids.reshape({-1, 1}) > 1, x, other);
      case 13: return tanh(matmul(x, tanh(matmul(x, other, {.transa = true}) / world_.rows)));
      case 14: return cast(cast(x, float64) * 0.75, world_.dtype);
      case 15: {
        const Variable slope = grad(sum(sin(x) * y), other, {.create_graph = true});
        return slope.defined() ? tanh(slope / static_cast<double>(x.size())) : x;
      }
      case 16: {
        const Variable old = world_.state.get();
        world_.state.set(tanh(x).detach());
        return old.defined() ? (old + x) * 0.5 : x;
      }
      default: return write_in_place(x.array(), other.array());
    }
  }

  World& world_;
  std::minstd_rand choices_;
  Array first_;
  Variables pool_;
};

/// Everything that the steps gave or changed.
Arrays history_of(const RandomStepOptions& options, std::string* plan) {
  seed(options.seed);
  World world(options);
  const auto step = [&](const Array& first, const Array& second) {
    return RandomRun(world, options.seed, first, second).run(options.operations);
  };
  const auto replayed = static_graph(step);
  Arrays history;
  for (int call = 0; call < 5; ++call) {
    // The arguments are apart, or the same, or overlap, or lie in an array that the step captures.
    const Array data = world.some({2 * options.rows, options.columns});
    const int kind = call == 0 || call == 4 ? 0 : static_cast<int>(options.seed + call) % 4;
    const Array first = (kind == 3 ? world.ledger : data)[slice(0, options.rows)];
    const std::int64_t start = kind == 1 ? 0 : kind == 2 ? 1 : options.rows;
    const Array second = data[slice(start, start + options.rows)];
    world.optimizer.hyperparam().lr *= 0.9;
    for (const Variable& result : plan != nullptr ? replayed(first, second) : step(first, second))
      history.push_back(result.array());
    history.insert(history.end(), {data, world.ledger.copy()});
    for (const Parameter& param : world.params()) {
      history.push_back(param.array().copy());
      if (param.grad().defined()) history.push_back(param.grad().copy());
    }
  }
  history.push_back(uniform({1}));
  if (plan != nullptr) *plan = replayed.plan();
  return history;
}

}  // namespace

Verdict replays_like_eager(const RandomStepOptions& options) {
  std::string plan;
  const Arrays want = history_of(options, nullptr);
  const Arrays got = history_of(options, &plan);
  const double error = options.dtype == float64 ? 1e-10 : 1e-4;
  Verdict verdict(got.size() == want.size());
  for (std::size_t index = 0; verdict && index < want.size(); ++index) {
    verdict = matches(got[index], want[index], error, error)
              << ", in array " << index << " of " << want.size();
  }
  return verdict << ", with the seed " << options.seed << ", " << options.dtype << ", "
                 << options.rows << " x " << options.columns << " and " << options.operations
                 << " operations:\n"
                 << plan;
}

}  // namespace catena::test
