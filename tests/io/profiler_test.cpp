#include "catena/io/profiler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "array/internal.h"
#include "catena/autograd/function_node.h"
#include "catena/functions/fuse.h"
#include "catena/links/connection.h"
#include "catena/links/convolution.h"
#include "catena/optimizers/hooks.h"
#include "catena/optimizers/rules.h"
#include "kernels/profile.h"
#include "support/functions.h"
#include "support/scratch.h"
#include "support/work.h"

namespace catena::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// Calls and bytes by name, with a prime for a gradient.
using Counts = std::map<std::string, std::pair<std::int64_t, std::int64_t>>;

Counts counts_of(const Profiler& profiler) {
  Counts counts;
  for (const ProfileRow& row : profiler.rows()) {
    const std::string name = row.function + (row.is_backward ? "'" : "");
    EXPECT_TRUE(counts.try_emplace(name, row.calls, row.bytes).second) << name;
  }
  return counts;
}

class Profiling : public ScratchTest {
 protected:
  json trace_of(const Profiler& profiler) const {
    profiler.save_trace(path());
    return json::parse(bytes_of(path()));
  }

  static std::vector<json> slices_of(const json& trace) {
    std::vector<json> slices;
    for (const json& event : trace.at("traceEvents")) {
      if (event.at("ph") == "X") slices.push_back(event);
    }
    return slices;
  }

  const Variable x = variable(ones({4, 4}));
};

TEST_F(Profiling, CountsCallsAndBytesUntilItStops) {
  Profiler profiler;
  tanh(x);
  grad(tanh(x), x);
  tanh(x.array());
  profiler.stop();
  profiler.stop();
  exp(x);
  EXPECT_EQ(counts_of(profiler),
            (Counts{{"tanh", {3, 3 * 128}}, {"tanh'", {1, 192}}, {"grad'", {1, 64}}}));
  EXPECT_TRUE(std::ranges::is_sorted(profiler.rows(), std::greater(), &ProfileRow::seconds));
  EXPECT_EQ(this_thread.sink, nullptr);
  EXPECT_EQ(this_thread.profile, nullptr);
}

TEST_F(Profiling, CountsOnlyTheBytesThatAreTouched) {
  const Array rows = broadcast_to(ones({4}), {4, 4});
  const Array table = ones({1000, 4});
  const Array ids = array({7, 9});
  const Array items = ones({2, 4});
  const Array total = zeros({2, 4});
  const Array nothing = broadcast_to(ones({4}), {0, 4});
  const Profiler profiler;
  x.array() + rows;
  table[ids];
  table.set_item({ids}, items);
  exp(nothing);
  // No function is running here, and the output is read too.
  launch(primitive::Gemm{.accumulate = true}, {items, x.array()}, {total});
  EXPECT_EQ(counts_of(profiler), (Counts{{"add", {1, 64 + 16 + 64}},
                                         {"get_item", {1, 32 + 8 + 32}},
                                         {"set_item", {1, 32 + 8 + 32}},
                                         {"exp", {1, 0}},
                                         {"gemm", {1, 32 + 64 + 2 * 32}}}));
}

TEST_F(Profiling, NamesTheStepsOfTraining) {
  Linear model(4, 2);
  SGD optimizer(model);
  optimizer.add_hook(WeightDecay(0.1));
  optimizer.add_hook(GradientClipping(1));
  optimizer.add_hook([](std::span<const Parameter> params) { params[0].grad() *= 2; });
  const Array labels = array({0, 1, 0, 1});
  const Profiler profiler;
  optimizer.minimize(softmax_cross_entropy(model(x), labels));
  std::vector<std::string> names;
  for (const auto& [name, count] : counts_of(profiler)) names.push_back(name);
  EXPECT_THAT(names, testing::UnorderedElementsAre("linear", "linear'", "softmax_cross_entropy",
                                                   "softmax_cross_entropy'", "backward'", "update",
                                                   "WeightDecay", "GradientClipping", "hook"));
}

TEST_F(Profiling, PrintsSharesAndTotals) {
  const Profiler profiler;
  EXPECT_THAT(profiler.table(), testing::Not(HasSubstr("nan")));
  this_thread.profile->note({"slow", true}, "gemm", Device(), 0, 3'000'000, 6'000'000);
  this_thread.profile->note({}, "map", Device(), 0, 1'000'000, 2'000'000);
  EXPECT_EQ(profiler.table(),
            "        ms   share     calls          MB     GB/s  function\n"
            "     3.000   75.0%         1       6.000      2.0  slow (backward)\n"
            "     1.000   25.0%         1       2.000      2.0  map\n"
            "     4.000  100.0%         2       8.000      2.0  total\n");
}

TEST_F(Profiling, WritesEachLaunchToTheTrace) {
  const Profiler profiler;
  EXPECT_TRUE(slices_of(trace_of(profiler)).empty());
  grad(tanh(x), x);
  const std::vector<json> slices = slices_of(trace_of(profiler));
  ASSERT_EQ(slices.size(), 3U);
  EXPECT_EQ(slices[0].at("name"), "tanh");
  EXPECT_EQ(slices[0].at("cat"), "forward");
  EXPECT_EQ(slices[0].at("args"), (json{{"primitive", "map"}, {"bytes", 128}}));
  EXPECT_EQ(slices[2].at("name"), "tanh (backward)");
  double end = 0;
  for (const json& slice : slices) {
    EXPECT_GE(slice.at("ts").get<double>(), end - 1e-6);
    end = slice.at("ts").get<double>() + slice.at("dur").get<double>();
  }
}

TEST_F(Profiling, GivesEachDeviceATrack) {
  const Profiler profiler;
  const std::int64_t now = Profile::now();
  this_thread.profile->note({}, "map", Device(), now, now + 1500, 0);
  this_thread.profile->note({}, "map", Device("cuda:1"), now, now, 0);
  const json trace = trace_of(profiler);
  std::map<int, std::string> tracks;
  for (const json& event : trace.at("traceEvents")) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
  }
  const std::vector<json> slices = slices_of(trace);
  EXPECT_EQ(slices.at(0).at("dur"), 1.5);
  EXPECT_EQ(tracks[slices.at(0).at("tid")], "cpu");
  EXPECT_EQ(tracks[slices.at(1).at("tid")], "cuda:1");
}

struct Labelled : FunctionNode {
  explicit Labelled(std::string given) : text(std::move(given)) {}
  std::string label() const override { return text; }
  Arrays forward(const Arrays& in) override { return {in[0].copy()}; }
  Variables backward(const Variables& gy) override { return gy; }
  std::string text;
};

TEST_F(Profiling, KeepsUsersNamesAsText) {
  const std::string awkward = "a \"quoted\" \\ {name}\n, past its life";
  const Profiler profiler;
  apply_function(Labelled(awkward), {x});
  fuse(std::string("bad \xff byte"), [](auto v) { return v + 1; })(x);
  const std::vector<json> slices = slices_of(trace_of(profiler));
  ASSERT_EQ(slices.size(), 2U);
  EXPECT_EQ(slices[0].at("name"), awkward);
  EXPECT_EQ(slices[1].at("name"), "bad \uFFFD byte");
  EXPECT_THAT(profiler.table(), HasSubstr("{name}?, past its life\n"));
}

TEST_F(Profiling, GoesOnCountingPastTheLimitOnEvents) {
  EXPECT_REFUSED(Profiler({.max_events = -1}), ValueError, "Profiler", "-1");
  const Profiler profiler({.max_events = 2});
  for (int i = 0; i < 5; ++i) tanh(x);
  const json trace = trace_of(profiler);
  EXPECT_EQ(slices_of(trace).size(), 2U);
  EXPECT_EQ(trace.at("otherData").at("dropped_events"), 3);
  EXPECT_EQ(profiler.rows().at(0).calls, 5);
  EXPECT_THAT(profiler.table(), HasSubstr("the last 3 calls"));
}

TEST_F(Profiling, NamesAFileThatItCannotWrite) {
  const Profiler profiler;
  const std::string missing = path("no/such.json");
  EXPECT_REFUSED(profiler.save_trace(missing), FileError, "save_trace", missing);
  EXPECT_REFUSED(profiler.save_trace(folder), FileError, "save_trace", folder);
}

TEST_F(Profiling, RefusesASecondOnTheThread) {
  std::optional<Profiler> first(std::in_place);
  EXPECT_REFUSED(Profiler(), ValueError, "Profiler", "another");
  first->stop();
  const Profiler second;
  first.reset();
  tanh(x);
  EXPECT_EQ(second.rows().size(), 1U);
}

TEST_F(Profiling, PassesLaunchesOnToAnEarlierSink) {
  WorkCounter earlier;
  const Profiler profiler;
  tanh(x);
  EXPECT_EQ(earlier.launches, 1);
}

TEST_F(Profiling, MayEndUnderALaterSink) {
  std::optional<Profiler> profiler(std::in_place);
  {
    WorkCounter later;
    profiler.reset();
    EXPECT_EQ(this_thread.profile, nullptr);
    EXPECT_TRUE(holds(sum(x), {16}));
  }
  EXPECT_TRUE(holds(sum(x), {16}));
  EXPECT_EQ(this_thread.sink, nullptr);
}

TEST(ThreadsProfiling, SeesItsOwnThreadAndMayBeDestroyedOnAnother) {
  const Array x = ones({4});
  std::optional<Profiler> profiler(std::in_place);
  std::thread([&] {
    const Profiler own;
    exp(x);
    EXPECT_EQ(own.rows().size(), 1U);
    EXPECT_REFUSED(profiler->stop(), ValueError, "Profiler", "thread");
  }).join();
  EXPECT_TRUE(profiler->rows().empty());
  std::thread([&] { profiler.reset(); }).join();
  EXPECT_EQ(Profiler().rows().size(), 0U);
  EXPECT_TRUE(holds(sum(x), {4}));
  EXPECT_EQ(this_thread.sink, nullptr);
}

}  // namespace
}  // namespace catena::test
