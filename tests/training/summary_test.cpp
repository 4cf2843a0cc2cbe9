#include "training/toy_run.h"

namespace catena::test {
namespace {

TEST(Summary, AveragesWithWeightsAndKeepsTheLatest) {
  Summary summary;
  summary.add("a", 1);
  summary.add("a", array({2, 6}), 2);
  summary.add("empty", zeros({0}));
  EXPECT_EQ(summary.means(), (Observation{{"a", 3}}));
  summary.restart();
  EXPECT_EQ(summary.means(), Observation());
  EXPECT_EQ(summary.latest(), (Observation{{"a", 4}}));
  EXPECT_REFUSED(summary.add("a", 1, 0), ValueError, "Summary::add", "weight");
  EXPECT_REFUSED(summary.add("epoch", 1), ValueError, "report", "epoch");
  EXPECT_REFUSED(summary.add("\xff", 1), ValueError, "report", "UTF-8");
}

TEST(Report, GoesToTheInnermostScope) {
  report("lost", 1);
  Summary outer;
  Summary inner;
  const ReportScope scope(outer, "outer/");
  {
    const ReportScope nested(inner);
    report("a", ones({}));
  }
  report("b", 2);
  EXPECT_EQ(inner.means(), (Observation{{"a", 1}}));
  EXPECT_EQ(outer.means(), (Observation{{"outer/b", 2}}));
  EXPECT_REFUSED(report("c", Variable()), ValueError, "report", "not defined");
}

TEST(Report, EachReplayReportsItsOwnValuesOnce) {
  for (const bool verify : {false, true}) {
    const Array counter = zeros({});
    const auto step = static_graph(
        [&](const Variable& x) {
          report("a name that is longer than a short string", sum(x));
          report("counter", counter);
          counter.assign(counter + 1);
          report("number", 0.25);
          return std::tuple(x * 2, 7);
        },
        {.verify = verify});
    step(zeros({2}));  // it is recorded while nothing listens
    Summary summary;
    const ReportScope scope(summary);
    step(ones({2}));
    const Variable leaf = variable(full({2}, 3));
    const auto [doubled, seven] = step(leaf);
    EXPECT_TRUE(holds(doubled, {6, 6}));
    EXPECT_EQ(seven, 7);
    EXPECT_EQ(summary.means(), (Observation{{"a name that is longer than a short string", 4},
                                            {"counter", 1.5},
                                            {"number", 0.25}}));
  }
}

TEST(Report, ARecomputationDoesNotReportAgain) {
  Summary summary;
  const ReportScope scope(summary);
  double calls = 0;
  const Variable x = variable(ones({}));
  const auto function = [&](const Variable& a) {
    report("call", ++calls);
    return a * a;
  };
  forget(function, x).backward();
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(summary.means(), (Observation{{"call", 1}}));
}

}  // namespace
}  // namespace catena::test
