// A physics-informed network (Raissi, Perdikaris and Karniadakis, 2019) for Burgers' equation,
// u_t + u u_x = 0.01 / pi u_xx, with u = -sin(pi x) at t = 0 and u = 0 at x = -1 and 1. It learns
// from the equation alone, by Adam and then L-BFGS. The known solution is used once, at the end.

#include <cmath>
#include <numbers>

#include "program.h"

namespace {

constexpr double kPi = std::numbers::pi;
constexpr int kUnits = 32;
/// The points are drawn anew after so many of Adam's steps, and so many of L-BFGS's.
constexpr int kAdamSteps = 250;
constexpr int kLbfgsSteps = 500;

class Solution : public ct::Link {
 public:
  /// x and t are columns. The form meets the initial and boundary conditions by itself.
  ct::Variable operator()(const ct::Variable& x, const ct::Variable& t) const {
    return t * (1 - x * x) * net_(ct::concat({x, 2 * t - 1})) - sin(kPi * x);
  }

  /// How far the equation is from holding, at points (count, 2).
  ct::Variable residual(const ct::Array& points) const {
    const ct::Variable x = ct::variable(points[{ct::slice(), ct::slice(0, 1)}].copy());
    const ct::Variable t = ct::variable(points[{ct::slice(), ct::slice(1, 2)}].copy());
    const ct::Variable u = (*this)(x, t);
    const ct::Variables slopes = ct::grad(sum(u), {x, t}, {.create_graph = true});
    const ct::Variable u_xx = ct::grad(sum(slopes[0]), x, {.create_graph = true});
    return slopes[1] + u * slopes[0] - 0.01 / kPi * u_xx;
  }

 private:
  ct::Sequential& net_ =
      add("net", ct::Sequential{ct::Linear(2, kUnits), ct::tanh, ct::Linear(kUnits, kUnits),
                                ct::tanh, ct::Linear(kUnits, kUnits), ct::tanh,
                                ct::Linear(kUnits, kUnits), ct::tanh, ct::Linear(kUnits, 1)});
};

ct::Array uniform_points(std::int64_t count) {
  return ct::concatenate({ct::uniform({count, 1}, -1, 1), ct::uniform({count, 1})}, 1);
}

/// Points that crowd where the residual is large, as it is at the shock.
ct::Array draw_points(const Solution& u, std::int64_t count) {
  const ct::Array candidates = uniform_points(16 * count);
  const ct::Array size = abs(u.residual(candidates).array()).reshape({-1});
  ct::report("uniform_loss", mean(size * size));
  const ct::Array weights = size / mean(size) + 1;
  return candidates[argsort(-log(ct::uniform(size.shape())) / weights)[ct::slice(0, count)]];
}

/// (x, t) in blue for -1 to red for 1, with time running to the right.
ct::Array coloured(const ct::Array& u) {
  const ct::Variable upright = flip(u, 0);
  return ct::stack({1 - relu(-upright), 1 - abs(upright), 1 - relu(upright)}).array();
}

/// Draws the solution above a hundred times its error, and returns the relative L2 error.
double test(const Solution& u, const ct::NamedArrays& known, const std::string& picture) {
  const auto no_graph = ct::no_backprop_mode();
  const ct::Array truth = known.at("u").astype(ct::float64);
  const auto column = [&](const ct::Array& values) {
    return broadcast_to(values.astype(ct::float64), truth.shape()).reshape({-1, 1});
  };
  const ct::Array found =
      u(column(known.at("x").reshape({-1, 1})), column(known.at("t").reshape({1, -1})))
          .array()
          .reshape(truth.shape());
  const ct::Array error = found - truth;
  const ct::Array both = ct::concatenate({coloured(found), coloured(100 * error)}, 1);
  ct::save_png(picture, ct::transforms::resize(both, {512, 600}));
  return std::sqrt(sum(error * error).item() / sum(truth * truth).item());
}

}  // namespace

int main(int argc, char** argv) {
  std::string data;
  int count = 3000;
  int adam_rounds = 12;
  int lbfgs_rounds = 12;
  Program program("Solves Burgers' equation with a physics-informed network.");
  program.required("--data", data, "An .npz with the known solution u, by x and by t");
  program.option("--points", count, "At how many points the equation must hold");
  program.option("--adam", adam_rounds, "Rounds of 250 steps of Adam");
  program.option("--lbfgs", lbfgs_rounds, "Rounds of 500 steps of L-BFGS", 0);
  return program.run(argc, argv, [&] {
    const ct::NamedArrays known = ct::load_npz(data);
    if (!known.contains("x") || !known.contains("t") || !known.contains("u") ||
        known.at("u").shape() != ct::Shape{known.at("x").size(), known.at("t").size()}) {
      throw ct::FileError(data + " needs the arrays x, t and u (x, t)");
    }
    // L-BFGS needs more digits of the loss than float32 has.
    const auto precise = ct::using_config(&ct::Config::dtype, ct::float64);
    Solution u;
    ct::Adam adam(u, {.alpha = 3e-3});
    ct::LBFGS lbfgs(u, {.max_iter = kLbfgsSteps, .tolerance_grad = 0, .tolerance_change = 0});
    const auto differentiate = ct::static_graph([&](const ct::Array& points) {
      ct::Variable loss = mean(square(u.residual(points)));
      u.cleargrads();
      loss.backward({.release_graph = true});
      return loss;
    });
    const auto round = [&] {
      const ct::Array points = draw_points(u, count);
      if (adam.t() >= std::int64_t{adam_rounds} * kAdamSteps) {
        return lbfgs.minimize([&] { return differentiate(points); }).loss;
      }
      for (int step = 0; step < kAdamSteps; ++step) {
        differentiate(points);
        adam.update();
      }
      return differentiate(points).item();
    };

    ct::Trainer trainer(round, {.stop = ct::iterations(adam_rounds + lbfgs_rounds),
                                .out = program.out(),
                                .log = ct::iterations(1)});
    trainer.keep("main", adam);
    trainer.keep("lbfgs", lbfgs);
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), u);
    print_results({{"relative_l2_error", test(u, known, program.path("solution.png"))},
                   {"seconds", seconds}});
  });
}
