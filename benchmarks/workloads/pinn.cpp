// A physics-informed network for Burgers' equation: three nested backward passes.

#include <catena/catena.h>

#include <numbers>

#include "benchmarks/spec.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr double kViscosity = 0.01 / std::numbers::pi;

class PinnTraining {
 public:
  PinnTraining() {
    Weights weights;
    for (const int in_size : {2, 20, 20, 20}) {
      net_.append(weights.linear(in_size, 20));
      net_.append(ct::Sequential::Layer(ct::tanh));
    }
    net_.append(weights.linear(20, 1));

    const ct::Array t = points_[{ct::slice(), 1}];
    t.assign((t + 1) / 2);
    start_ = points_[ct::slice(0, 64)].copy();
    start_[{ct::slice(), 1}].fill(0);
    u0_ = -sin(std::numbers::pi * start_[{ct::slice(), ct::slice(0, 1)}]);
  }

  ct::Variable step() {
    const ct::Variable points = ct::variable(points_);
    const auto slopes = [&](const ct::Variable& y) {
      return split_axis(ct::grad(sum(y), points, {.create_graph = true}), 2, 1);
    };
    const ct::Variable u = net_(points);
    const ct::Variables first = slopes(u);
    const ct::Variable &u_x = first[0], &u_t = first[1];
    const ct::Variable u_xx = slopes(u_x)[0];
    const ct::Variable residual = u_t + u * u_x - kViscosity * u_xx;
    return adam_.minimize(mean(square(residual)) + mean_squared_error(net_(start_), u0_));
  }

 private:
  ct::Sequential net_;
  ct::Adam adam_{net_, {.alpha = 1e-3}};
  ct::Array points_ = Stream(kDataStream).uniform({256, 2});  // columns x and t
  ct::Array start_;
  ct::Array u0_;
};

}  // namespace

Cases pinn(const Settings& /*settings*/) { return {{.step = step_of<PinnTraining>()}}; }

}  // namespace bench
