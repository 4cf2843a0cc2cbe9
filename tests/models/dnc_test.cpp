#include <cmath>
#include <thread>

#include "lively_dnc.h"
#include "plain_dnc.h"
#include "support/functions.h"

namespace catena::test {
namespace {

Values flat(const Matrix& rows) {
  Values values;
  for (const Values& row : rows) values.insert(values.end(), row.begin(), row.end());
  return values;
}

void expect_state(const DNCState& got, int item, const PlainDNC& want) {
  const auto expect = [&](const char* name, const Variable& part, const Values& values) {
    EXPECT_TRUE(holds(part[item], values, 1e-9, 1e-11)) << name;
  };
  expect("memory", got.memory, flat(want.memory));
  expect("usage", got.usage, want.usage);
  if (got.links.defined()) {
    const Array columns = got.link_columns.array();
    const std::int64_t rows = std::ssize(want.usage);
    expect("precedence", got.precedence, want.precedence);
    expect("links", columns.defined() ? scatter_along_axis(got.links, columns, 2, rows) : got.links,
           flat(want.links));
  }
  expect("write_weights", got.write_weights, want.write_weights);
  expect("read_weights", got.read_weights, flat(want.read_weights));
  expect("read_vectors", got.read_vectors, flat(want.read_vectors));
  if (!got.controller.empty()) expect("c", got.controller.back().c, want.cells.back());
}

void expect_plain_steps(const DNC& model, int rows) {
  const Array xs = normal({12, 2, kIn}, 0, 1, float64);
  DNCState state = model.initial_state(2, rows);
  const DNCResult whole = model(state, xs);
  const DNCTrace trace = model.trace(state, xs);
  std::vector plain(2, PlainDNC(model, rows));
  for (int item = 0; item < 2; ++item) plain[item].look_ahead(xs[{slice(), item}]);
  for (int t = 0; t < 12; ++t) {
    SCOPED_TRACE(t);
    const bool steps = !model.options().bidirectional;
    const DNCResult result = steps ? model.step(state, xs[t]) : DNCResult{whole.y[t], state};
    state = result.state;
    for (int item = 0; item < 2; ++item) {
      PlainDNC& want = plain[item];
      const Values y = want.step(xs[{t, item}].to_vector<double>());
      const auto expect = [&](const Variable& got, const Values& values) {
        return holds(got[{t, item}], values, 1e-9, 1e-11);
      };
      EXPECT_TRUE(holds(result.y[item], y, 1e-9, 1e-11));
      EXPECT_TRUE(expect(whole.y, y));
      EXPECT_TRUE(expect(trace.y, y));
      EXPECT_TRUE(expect(trace.usage, want.usage));
      EXPECT_TRUE(expect(trace.write_weights, want.write_weights));
      EXPECT_TRUE(expect(trace.read_weights, flat(want.read_weights)));
      EXPECT_TRUE(expect(trace.read_modes, flat(want.read_modes)));
      EXPECT_TRUE(expect(trace.free_gates, want.free_gates));
      EXPECT_TRUE(expect(trace.allocation_gate, {want.allocation_gate}));
      EXPECT_TRUE(expect(trace.write_gate, {want.write_gate}));
      if (steps) expect_state(state, item, want);
    }
  }
  expect_state(whole.state, 1, plain[1]);
}

TEST(DNC, FollowsThePlainLoopStepByStep) {
  for (int number = 0; const DNCOptions& options : dnc_variants()) {
    SCOPED_TRACE(testing::Message() << "variant " << number++);
    for (const bool is_fused : {true, false}) {
      const auto scope = using_config(&Config::fast_paths, is_fused);
      for (const int rows : {1, 6}) expect_plain_steps(lively_dnc(options), rows);
    }
  }
}

TEST(DNC, GradientsMatchDifferences) {
  for (int number = 0; const DNCOptions& options : dnc_variants()) {
    SCOPED_TRACE(testing::Message() << "variant " << number++);
    const DNC model = lively_dnc(options);
    // Distinct usages keep the differences away from a change in their order.
    DNCState first = model.initial_state(1, 3);
    first.usage = constant({1, 3}, {0.6, 0, 0.3}, float64);
    const auto run = [&](const Variables& inputs) {
      DNCState state = first;
      state.memory = inputs[1];
      return model(state, inputs[0]).y;
    };
    const Arrays inputs{normal({3, 1, kIn}, 0, 1, float64),
                        normal({1, 3, options.memory_width}, 0, 1, float64)};
    EXPECT_NO_THROW(check_backward(run, inputs, {.params = params_of(model)}));
    EXPECT_TRUE(is_differentiable(run, inputs, number == 1 ? 3 : 2));
  }
}

void expect_finite_gradients(const DNC& model) {
  const Variables params = params_of(model);
  const Variable loss = sum(square(model(model.initial_state(2, 3), normal({6, 2, kIn})).y - 1));
  Variables all = grad(loss, params);
  Variables squares;
  for (const Variable& g : grad(loss, params, {.create_graph = true})) {
    squares.push_back(all.emplace_back(sum(square(g))));
  }
  for (const Variable& g : grad(add(squares), params)) all.push_back(g);
  for (const Variable& g : all) EXPECT_TRUE(catena::all(isfinite(g.array())).item<bool>());
}

TEST(DNC, HasFiniteGradientsFromAnEmptyOrAFullMemory) {
  for (int number = 0; const DNCOptions& options : dnc_variants()) {
    // Zero weights keep every row and key at zero. A large bias saturates every gate.
    for (const double bias : {kNan, 0.0, 100.0, -100.0}) {
      SCOPED_TRACE(testing::Message() << "variant " << number << ", bias " << bias);
      const DNC model = lively_dnc(options, float32);
      for (const auto& [name, param] : model.namedparams()) {
        if (!std::isnan(bias)) param.array().fill(name == "/interface/b" ? bias : 0);
      }
      expect_finite_gradients(model);
    }
    ++number;
  }
}

TEST(DNC, DropsOnlyTheBypassAndOnlyInTraining) {
  const DNC plain = lively_dnc({});
  const DNC model = lively_dnc({.bypass_dropout = 0.5});
  const Array xs = normal({4, 2, kIn}, 0, 1, float64);
  const DNCResult want = plain(plain.initial_state(2, 4), xs);
  const DNCResult got = model(model.initial_state(2, 4), xs);
  EXPECT_TRUE(same_bits(got.state.memory, want.state.memory));
  EXPECT_FALSE(matches(got.y, want.y, 1e-3));
  const auto test_mode = using_config(&Config::train, false);
  EXPECT_TRUE(same_bits(model(model.initial_state(2, 4), xs).y, want.y));
}

TEST(DNC, RunsInHalfPrecision) {
  const DNCOptions options{.hidden_size = 4, .memory_width = 3};
  const DNC wide(kIn, kOut, options);
  const Array xs = normal({4, 2, kIn});
  for (const Dtype dtype : {float16, bfloat16}) {
    const auto scope = using_config(&Config::dtype, dtype);
    DNC half(kOut, options);
    half.copy_params(wide);
    const Variable y = half(half.initial_state(2, 4), xs.astype(dtype)).y;
    EXPECT_TRUE(matches(cast(y, float32), wide(wide.initial_state(2, 4), xs).y, 0, 0.05));
    for (const Variable& g : grad(sum(y), params_of(half))) {
      EXPECT_TRUE(all(isfinite(g.array())).item<bool>());
    }
  }
}

TEST(DNC, RefusesWhatDoesNotFit) {
  const DNC model(kOut, {.hidden_size = 4, .memory_width = 3});
  const DNCState state = model.initial_state(2, 4);
  EXPECT_REFUSED(model.step(state, ones({3, 9})), ShapeError, "DNC", "memory", "(3, 4, 3)");
  EXPECT_REFUSED(model.step({}, ones({2, 9})), ValueError, "DNC", "initial_state");
  EXPECT_REFUSED(model.step(state, ones({2, 9}, float64)), DtypeError, "DNC");
  EXPECT_REFUSED(model(state, ones({0, 2, 9})), ShapeError, "DNC", "no steps");
  EXPECT_EQ(model.step(state, ones({2, kIn})).y.shape(), (Shape{2, kOut}));
  EXPECT_REFUSED(model.step(state, ones({2, 9})), ShapeError, "DNC", "(2, 9)", "takes 3");
  EXPECT_EQ(model(model.initial_state(0, 4), ones({5, 0, kIn})).y.shape(), (Shape{5, 0, kOut}));
  EXPECT_REFUSED(model.initial_state(1, 0), ValueError, "initial_state", "memory_rows");
  EXPECT_REFUSED(DNC(kOut, {.read_heads = 0}), ValueError, "DNC", "read_heads");
  EXPECT_REFUSED(DNC(kOut, {.bypass_dropout = 1}), ValueError, "DNC", "bypass_dropout");
  EXPECT_REFUSED(model(state, ones({5, 2, kIn}), {.lengths = {5}}), ShapeError, "DNC", "1 lengths");
  EXPECT_REFUSED(model(state, ones({5, 2, kIn}), {.lengths = {6, 1}}), ShapeError, "DNC", "6");
  const DNC other(
      kOut, {.hidden_size = 4, .memory_width = 3, .links = DNCLinks::none, .bidirectional = true});
  EXPECT_REFUSED(other(state, ones({5, 2, kIn})), ValueError, "DNC", "precedence");
  EXPECT_REFUSED(other.step(other.initial_state(2, 4), ones({2, kIn})), ValueError, "DNC", "whole");
}

TEST(ThreadsDNC, ShareOneModel) {
  const DNC model(kOut, {.hidden_size = 4, .memory_width = 3, .read_heads = 2});
  const Array xs = normal({4, 2, kIn});
  const auto gradient = [&] {
    const Variable y = model(model.initial_state(2, 4), xs).y;
    return grad(sum(y), model.params()[0]);
  };
  Variables results(3);
  std::vector<std::jthread> threads;
  for (Variable& result : results) threads.emplace_back([&] { result = gradient(); });
  threads.clear();
  for (const Variable& result : results) EXPECT_TRUE(same_bits(result, gradient()));
}

}  // namespace
}  // namespace catena::test
