// The DNC's fused kernels, unequal lengths, recomputation and saved state.

#include <cmath>

#include "catena/io/snapshot.h"
#include "lively_dnc.h"
#include "support/functions.h"
#include "support/property.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

/// The results, and then the gradients of the input and the parameters.
Variables with_slopes(Variables results, const DNC& model, const Variable& xs) {
  Variables inputs = params_of(model);
  inputs.push_back(xs);
  for (const Variable& g : weighted_gradients(results, inputs, false)) results.push_back(g);
  return results;
}

Verdict all_match(const Variables& got, const Variables& want, double error) {
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (Verdict same = matches(got.at(i), want[i], error, error); !same) return same << " in " << i;
  }
  return testing::AssertionSuccess();
}

TEST(DNCKernels, AgreeWithTheComposedForm) {
  for_all(40, [] {
    const bool has_links = draw_bool();
    const Dtype dtype = draw_bool() ? float32 : float64;
    const DNC model = lively_dnc({.hidden_size = 3,
                                  .memory_width = draw_from(std::array{2, 5, 16, 19}),
                                  .read_heads = draw(1, 3),
                                  .links = has_links ? DNCLinks::dense : DNCLinks::none,
                                  .masking = draw_bool(),
                                  .deallocation = draw_bool(),
                                  .sharpening = has_links && draw_bool()},
                                 dtype);
    const std::int64_t batch = draw(1, 3);
    const std::int64_t rows = draw_from(std::array{1, 7, 16, 33, 64, 83});
    // With rows that differ, rounding seldom changes the order of the usages.
    DNCState first = model.initial_state(batch, rows);
    first.memory = normal(first.memory.shape(), 0, 1, dtype);
    first.usage = uniform({batch, rows}, 0, 1, dtype);
    const Variable xs = variable(normal({3, batch, kIn}, 0, 1, dtype));
    const auto run = [&](bool is_fused) {
      const auto scope = using_config(&Config::fast_paths, is_fused);
      const DNCResult result = model(first, xs);
      require((result.state.memory.creator().label() == "dnc_memory") == is_fused,
              "the wrong path");
      return with_slopes(floats_of(result), model, xs);
    };
    require(all_match(run(true), run(false), dtype == float64 ? 1e-8 : 1e-2));
  });
}

TEST(DNCKernels, PassNanOnWithinItsSequence) {
  const DNC model = lively_dnc({}, float32);
  const Variable xs = variable(normal({3, 2, kIn}));
  xs.array()[{0, 0, 0}].fill(kNan);
  const Variable y = model(model.initial_state(2, 20), xs).y;
  for (const Variable& each : {y, grad(sum(y), xs)}) {
    EXPECT_EQ(all(isfinite(each.array()), {0, 2}).to_vector<int>(), (std::vector{0, 1}));
  }
}

TEST(DNCSequences, OfUnequalLengthsRunAsEachAlone) {
  for_all(30, [] {
    const DNC model = lively_dnc(draw_from(dnc_variants()));
    std::vector<std::int64_t> lengths(draw(1, 4));
    const Variable xs = variable(normal({5, std::ssize(lengths), kIn}, 0, 1, float64));
    for (int item = 0; std::int64_t & length : lengths) {
      length = draw(item == 0 ? 1 : 0, 5);
      xs.array()[{slice(length), item++}].fill(kNan);
    }
    std::vector<Variables> alone;
    for (int item = 0; const std::int64_t length : lengths) {
      DNCResult own{zeros({5 - length, 1, kOut}, float64), model.initial_state(1, 4)};
      if (length > 0) {
        const DNCResult run = model(own.state, xs[{slice(0, length), slice(item, item + 1)}]);
        own = {concat({run.y, own.y}, 0), run.state};
      }
      alone.push_back(floats_of(own));
      ++item;
    }
    Variables want;
    for (std::size_t part = 0; part < alone[0].size(); ++part) {
      Variables parts;
      for (const Variables& own : alone) parts.push_back(own[part]);
      want.push_back(concat(parts, part == 0 ? 1 : 0));
    }
    const DNCResult got = model(model.initial_state(std::ssize(lengths), 4), xs,
                                {.lengths = lengths, .segment = draw(0, 3)});
    require(all_match(with_slopes(floats_of(got), model, xs), with_slopes(want, model, xs), 1e-8));
  });
}

TEST(DNCSequences, TrainUnderStaticGraphAsEagerly) {
  for (const DNCOptions& options : dnc_variants()) {
    std::vector<Variables> ends;
    for (const bool is_static : {false, true}) {
      const DNC model = lively_dnc(options);
      SGD sgd(model);
      const auto step = [&](const DNCState& first, const Variable& xs) {
        const DNCResult result = model(first, xs, {.lengths = {3, 4, 3, 4, 4, 4}, .segment = 2});
        sgd.minimize(mean(square(result.y)));
        return DNCResult{result.y.detach(), result.state.detach()};
      };
      const auto planned = static_graph(step);
      DNCResult last{{}, model.initial_state(6, 40)};
      last.state.usage = uniform({6, 40}, 0, 1, float64);
      for (int i = 0; i < 3; ++i) {
        const Array xs = normal({4, 6, kIn}, 0, 1, float64);
        last = is_static ? planned(last.state, xs) : step(last.state, xs);
      }
      ends.push_back(floats_of(last));
    }
    EXPECT_TRUE(all_match(ends[1], ends[0], 1e-7));
  }
}

TEST(HugeDNCSequences, Of1400StepsTakeLittleMemoryInSegments) {
  const DNC model(kIn, kOut, {.hidden_size = 8, .memory_width = 8});
  Adam adam(model);
  const auto peak = [&](std::int64_t segment) {
    const auto step = static_graph([&](const Variable& xs) {
      return adam.minimize(
          mean(square(model(model.initial_state(1, 64), xs, {.segment = segment}).y)));
    });
    EXPECT_TRUE(std::isfinite(step(normal({1400, 1, kIn})).item()));
    return step.statistics().eager_bytes;
  };
  EXPECT_LT(peak(37), peak(0) / 10);
}

using DNCStateFile = ScratchTest;

TEST_F(DNCStateFile, GoesOnToTheSameBits) {
  for (const DNCOptions& options : dnc_variants()) {
    const DNC model = lively_dnc(options);
    const Array xs = normal({4, 2, kIn}, 0, 1, float64);
    DNCState state = model(model.initial_state(2, 5), xs).state;
    EXPECT_FALSE(state.detach().memory.requires_grad());
    Snapshot().add("state", state).save(path());
    DNCState loaded = model.initial_state(1, 1);
    Snapshot().add("state", loaded).load(path());
    EXPECT_TRUE(all_match(floats_of(model(loaded, xs)), floats_of(model(state, xs)), 0));
  }
}

}  // namespace
}  // namespace catena::test
