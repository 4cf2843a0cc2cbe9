#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

struct Rosenbrock : Link {
  Variable operator()() const { return 100 * square(y - square(x)) + square(1 - x); }
  Variable both() const { return stack({x, y}); }

  Parameter& x = add("x", Parameter(-1.2, {}, float64));
  Parameter& y = add("y", Parameter(1, {}, float64));
};

using Lbfgs = ScratchTest;

TEST_F(Lbfgs, TakesPyTorchsSteps) {
  const std::vector<std::pair<LBFGSOptions, Values>> table{
      {{.max_iter = 5, .max_eval = 1000}, {-1.0203084803940978, 1.0352769866467468}},
      {{.max_iter = 12, .max_eval = 1000, .history_size = 3},
       {-0.357461407885078, 0.0967352233340206}},
      {{.lr = 0.5, .max_iter = 4, .max_eval = 1000, .line_search = false},
       {-1.0100101970392679, 1.068740814201533}},
      {{.max_iter = 100, .max_eval = 1000}, {0.9999814210791366, 0.9999619651810989}},
  };
  for (const auto& [options, want] : table) {
    const Rosenbrock f;
    const LBFGSResult result = LBFGS(f, options).minimize(std::ref(f));
    EXPECT_TRUE(holds(f.both(), want, 1e-8)) << options.max_iter;
    EXPECT_EQ(result.loss, f().item());
    EXPECT_EQ(result.converged, options.max_iter == 100);
  }
}

TEST_F(Lbfgs, ResumesFromAFileBitForBit) {
  const Rosenbrock first;
  LBFGS unbroken(first, {.max_iter = 6});
  unbroken.minimize(std::ref(first));
  save(path(), unbroken);
  Rosenbrock second;
  second.copy_params(first);
  LBFGS resumed(second, {.max_iter = 6});
  load(path(), resumed);
  unbroken.minimize(std::ref(first));
  resumed.minimize(std::ref(second));
  EXPECT_TRUE(same_bits(second.both(), first.both()));
  EXPECT_EQ(resumed.t(), unbroken.t());
}

TEST_F(Lbfgs, TakesAStaticClosureButIsNotRecorded) {
  const Linear line(1, {.initial_bias = 1});
  line.b.disable_update();
  const Array x = array<float>({{1, 0}, {1, 2}});
  const auto loss = [&] { return sum(square(line(x) - array<float>({{3}, {-3}}))); };
  const auto closure = static_graph([&] {
    Variable value = loss();
    value.backward();
    return value;
  });
  LBFGS lbfgs(line);
  lbfgs.minimize(closure);
  EXPECT_TRUE(holds(line.W, {2, -3}, 1e-3));
  EXPECT_TRUE(holds(line.b, {1}));
  EXPECT_REFUSED(lbfgs.minimize(static_graph(loss)), ValueError, "LBFGS", "backward");
  EXPECT_REFUSED(static_graph([&] { lbfgs.minimize(loss); })(), RecordingError);
}

TEST_F(Lbfgs, BacksAwayFromWhatIsNotFinite) {
  const ParameterLink p(constant({0.5}, float64));
  LBFGS lbfgs(p, {.lr = 50, .max_eval = 100});
  EXPECT_TRUE(lbfgs.minimize([&] { return 10 * p() - log(p()); }).converged);
  EXPECT_TRUE(holds(p.W, {0.1}, 1e-4));

  const Array before = p.W.array().copy();
  int calls = 0;
  const auto failing = [&] { return ++calls < 2 ? square(p()) : throw IndexError("closure"); };
  EXPECT_REFUSED(lbfgs.minimize(failing), IndexError, "closure");
  EXPECT_REFUSED(lbfgs.minimize([&] { return log(-p()); }), ValueError, "LBFGS", "not finite");
  EXPECT_TRUE(same_bits(p.W, before));
  EXPECT_REFUSED(LBFGS(p, {.history_size = 0}), ValueError, "LBFGS", "history_size");
}

}  // namespace
}  // namespace catena::test
