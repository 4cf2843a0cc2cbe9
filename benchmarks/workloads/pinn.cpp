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

    const ct::Array points = Stream(kDataStream).uniform({256, 2});  // columns x and t
    const ct::Array t = points[{ct::slice(), 1}];
    t.assign((t + 1) / 2);
    const ct::Array start = points[ct::slice(0, 64)].copy();
    start[{ct::slice(), 1}].fill(0);
    data = {points, start, -sin(std::numbers::pi * start[{ct::slice(), ct::slice(0, 1)}])};
  }

  ct::Variable step(const ct::Variables& given) {
    const ct::Variable points = ct::variable(given[0].array()), &start = given[1], &u0 = given[2];
    const auto slopes = [&](const ct::Variable& y) {
      return split_axis(ct::grad(sum(y), points, {.create_graph = true}), 2, 1);
    };
    const ct::Variable u = net_(points);
    const ct::Variables first = slopes(u);
    const ct::Variable &u_x = first[0], &u_t = first[1];
    const ct::Variable u_xx = slopes(u_x)[0];
    const ct::Variable residual = u_t + u * u_x - kViscosity * u_xx;
    return adam_.minimize(mean(square(residual)) + mean_squared_error(net_(start), u0));
  }

  ct::Variables data;

 private:
  ct::Sequential net_;
  ct::Adam adam_{net_, {.alpha = 1e-3}};
};

}  // namespace

Cases pinn(const Settings& settings) { return {case_of<PinnTraining>(settings)}; }

}  // namespace bench
