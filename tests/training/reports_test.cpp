#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "support/property.h"
#include "training/toy_run.h"

namespace catena::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using RunReports = ScratchTest;

void log_values(Progress& progress, const Observation& values, std::optional<double> epoch = {}) {
  progress.advance(epoch);
  for (const auto& [name, value] : values) progress.reported().add(name, value);
  progress.add_entry();
}

double draw_any_double() {
  if (draw_bool()) return std::bit_cast<double>(draw(INT64_MIN / 2, INT64_MAX / 2) * 2);
  return draw_from(
      std::array<double, 9>{0, 1, 1 + 1e-15, -3, 5e-324, DBL_MAX, NAN, INFINITY, -INFINITY});
}

TEST_F(RunReports, AnyValuesComeBackFromTheLogAndGiveAFinitePage) {
  for_all(40, [&] {
    const std::string name = "a \"b\"\\\n\xc3\xa9";
    Progress progress;
    LogReport report(path("new/log.jsonl"));
    for (std::int64_t left = draw(1, 4); left > 0; --left) {
      log_values(progress, {{name, draw_any_double()}});
      report(progress);
    }
    const std::vector<LogEntry> log = load_log(path("new/log.jsonl"));
    require(log.size() == progress.log().size(), "the length");
    for (std::size_t i = 0; i < log.size(); ++i) {
      const double want = progress.log()[i].values.at(name);
      require(
          std::isnan(want) ? std::isnan(log[i].values.at(name)) : log[i].values.at(name) == want,
          "a value");
    }
    write_report({path("new")}, path("page.html"));
    const std::string page = bytes_of(path("page.html"));
    require(page.size() < 8000, "the page is long");
    for (const char* bad : {"\"nan", "\"-nan", "\"inf", "\"-inf", " nan\"", " -nan\""}) {
      require(page.find(bad) == std::string::npos, page);
    }
  });
}

TEST_F(RunReports, ALogMayBeCutShortOrChainers) {
  EXPECT_EQ(load_log(write("{\"iteration\": 1}\r\n\n{\"iteration\": 2, \"a")).size(), 1);
  EXPECT_REFUSED(load_log(write("{\"iteration\": 1}\n{}\n")), FileError, "load_log", "line 2");
  const std::vector<LogEntry> log =
      load_log(write("[\n {\n  \"main/loss\": NaN,\n  \"a\": -Infinity,\n  \"epoch\": 1,\n  "
                     "\"iteration\": 600\n }\n]"));
  ASSERT_EQ(log.size(), 1);
  EXPECT_EQ(log[0].iteration, 600);
  EXPECT_TRUE(std::isnan(log[0].values.at("main/loss")));
  EXPECT_EQ(log[0].values.at("a"), -INFINITY);
}

TEST_F(RunReports, ThePageIsSelfContainedAndKeepsNamesAsText) {
  Progress progress;
  log_values(progress, {{"main/<script>", 1}, {"validation/main/<script>", 2}});
  HtmlReport report(path("a&b/report.html"));
  report(progress);
  EXPECT_THAT(bytes_of(path("a&b/report.html")), HasSubstr("http-equiv=\"refresh\""));
  report.finish(progress);
  const std::string page = bytes_of(path("a&b/report.html"));
  for (const char* absent : {"<script", "refresh", "http", "src=", "a&b"}) {
    EXPECT_THAT(page, Not(HasSubstr(absent)));
  }
  EXPECT_THAT(page, HasSubstr("<figcaption>&#60;script&#62;</figcaption>"));
  EXPECT_EQ(page.find("<figure>"), page.rfind("<figure>"));
  EXPECT_REFUSED(write_report({path("absent")}, path("x.html")), FileError, "write_report",
                 "absent", "log.jsonl");
}

TEST_F(RunReports, ALongCurveIsThinnedButKeepsItsSpike) {
  Progress progress;
  for (int i = 0; i < 20000; ++i) log_values(progress, {{"loss", i == 7777 ? 2 : 1}});
  HtmlReport(path()).finish(progress);
  const std::string page = bytes_of(path());
  EXPECT_LT(page.size(), 20000);
  EXPECT_THAT(page, testing::ContainsRegex(R"(L24[0-9]\.[0-9] 21\.3)"));
}

TEST_F(RunReports, TensorBoardGetsRecordsOfEvents) {
  Progress progress;
  TensorBoard board(folder);
  for (int i = 0; i < 300; ++i) {
    log_values(progress, {{"a", 1.5}});
    board(progress);
  }
  const std::string bytes = bytes_of(path("events.out.tfevents.catena"));
  // The length 24 with its masked CRC-32C, as every writer's first record has it.
  EXPECT_EQ(bytes.substr(0, 12), std::string("\x18\0\0\0\0\0\0\0\xa3\x7f\x4b\x22", 12));
  EXPECT_EQ(bytes.substr(23, 13), "brain.Event:2");
  // Step 300, and a summary with the tag "a" and the float 1.5.
  EXPECT_EQ(bytes.substr(bytes.size() - 19, 15),
            std::string("\x10\xac\x02\x2a\x0a\x0a\x08\x0a\x01\x61\x15\0\0\xc0\x3f", 15));
}

TEST_F(RunReports, TheTableGrowsColumnsAsNamesAppear) {
  Progress progress;
  PrintReport all;
  PrintReport chosen({"iteration", "b"});
  log_values(progress, {{"a", 0.123456}}, 1.004);
  log_values(progress, {{"a", 2}, {"b", NAN}}, 2);
  testing::internal::CaptureStdout();
  all(progress);
  all(progress);
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
              testing::MatchesRegex("epoch       iteration   a           elapsed_time\n"
                                    "1           1           0.12346     [0-9.]+ s\n"
                                    "epoch       iteration   a           b           elapsed_time\n"
                                    "2           2           2           nan         [0-9.]+ s\n"));
  testing::internal::CaptureStdout();
  chosen(progress);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "iteration   b\n1\n2           nan\n");
}

void run_with_bar() {
  Trainer trainer([] {}, {.stop = iterations(50), .out = "", .log = iterations(25)});
  trainer.extend(ProgressBar());
  trainer.run();
}

TEST_F(RunReports, TheBarIsTenPlainLinesOffATerminal) {
  testing::internal::CaptureStderr();
  run_with_bar();
  EXPECT_THAT(
      testing::internal::GetCapturedStderr(),
      testing::MatchesRegex("([0-9]+0%, iteration [0-9]+, [0-9.]+/s, [0-9.]+ s left\n){10}"));
}

TEST_F(RunReports, TheBarRedrawsOneLineOnATerminal) {
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || ::unlockpt(terminal) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
  const int screen = ::open(::ptsname(terminal), O_WRONLY | O_NOCTTY);
  const int saved = ::dup(STDERR_FILENO);
  ::dup2(screen, STDERR_FILENO);
  run_with_bar();
  ::dup2(saved, STDERR_FILENO);
  ::close(screen);
  std::string shown;
  for (char c = 0; ::read(terminal, &c, 1) == 1;) shown += c;
  ::close(saved);
  ::close(terminal);
  EXPECT_THAT(shown, HasSubstr("\r\033[K[##########..........] 50%, iteration 25, "));
  EXPECT_THAT(shown, testing::EndsWith("\r\033[K"));
  EXPECT_THAT(shown, Not(HasSubstr("\n")));
}

TEST_F(RunReports, TheGraphHasLabelsAndNames) {
  Link model;
  const Parameter w = model.add("\"w\"", Parameter(ones({2})));
  const Variable y = tanh(w);
  EXPECT_EQ(to_dot({y * y}, model.namedparams()), R"(digraph catena {
  n0 [shape=ellipse, label="(2,), float32"];
  n1 [shape=box, label="_ * _"];
  n1 -> n0;
  n2 [shape=box, label="tanh"];
  n2 -> n1;
  n2 -> n1;
  n3 [shape=ellipse, label="/\"w\": (2,), float32"];
  n3 -> n2;
}
)");

  SGD sgd(model);
  Trainer trainer(static_graph([&] { return sgd.minimize(sum(exp(w))); }),
                  {.stop = iterations(2), .out = ""});
  trainer.extend(DumpGraph(path("graph.dot"), model));
  trainer.run();
  EXPECT_THAT(bytes_of(path("graph.dot")), HasSubstr("label=\"exp\""));
}

}  // namespace
}  // namespace catena::test
