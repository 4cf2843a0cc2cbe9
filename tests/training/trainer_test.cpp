#include <gmock/gmock.h>

#include "training/toy_run.h"

namespace catena::test {
namespace {

using testing::ElementsAre;
using Training = ScratchTest;

SerialIterator counting_batches(std::int64_t batch_size, bool repeat) {
  return {TupleDataset({arange(0, 5, 1, float32), ones({5})}),
          batch_size,
          {.repeat = repeat, .shuffle = false}};
}

Observation first_entry(BatchFunction updater) {
  SerialIterator batches = counting_batches(2, true);
  Trainer trainer(batches, std::move(updater), {.stop = iterations(2), .out = ""});
  return trainer.run().log().at(0).values;
}

TEST_F(Training, TakesAnyCallableAsItsUpdater) {
  const Observation want{{"main/loss", 3}};
  const auto fields = [](const Variable& x, const Variable& t) { return sum(x * t); };
  EXPECT_EQ(first_entry(fields), want);
  EXPECT_EQ(first_entry(static_graph(fields)), want);
  EXPECT_EQ(first_entry([](const auto& x, const auto& t) { return sum(x * t); }), want);
  EXPECT_EQ(first_entry([](const Arrays& batch) { return sum(batch[0]).item(); }), want);
  EXPECT_EQ(first_entry([](const Variables& batch) { return sum(batch[0]); }), want);
  EXPECT_EQ(first_entry([] { return LBFGSResult{.loss = 3}; }), want);
  EXPECT_EQ(first_entry([own = std::make_unique<int>(3)] { report("loss", *own); }), want);
  EXPECT_EQ(first_entry([] { return report("loss", 3), 100; }), want);
  EXPECT_REFUSED(first_entry([](const Array& /*x*/) {}), ValueError, "BatchFunction", "1 arguments",
                 "2 fields");
  EXPECT_REFUSED(Trainer(fields, {}), ValueError, "Trainer", "no iterator");
}

TEST_F(Training, LearnsAndLogsUnderChainersNames) {
  seed(0);
  const Array x = normal({60, 2});
  const Dataset data = TupleDataset({x, (x[{ellipsis, 0}] > 0).astype(int32)});
  SerialIterator batches(data, 20);
  SerialIterator validation(data, 25, {.repeat = false});
  Classifier model(Linear(2));
  SGD sgd(model, {.lr = 1});
  const auto step =
      static_graph([&](const Array& a, const Array& b) { sgd.minimize(model(a, b)); });
  Trainer trainer(batches, step, {.stop = epochs(10), .out = folder});
  trainer.extend(Evaluator(validation, [&](const Array& a, const Array& b) { model(a, b); }));
  const std::vector<LogEntry>& log = trainer.run().log();
  ASSERT_EQ(log.size(), 10);
  EXPECT_EQ(log.back().iteration, 30);
  EXPECT_EQ(log.back().epoch, 10);
  EXPECT_EQ(log.back().values.size(), 4);
  EXPECT_LT(log.back().values.at("main/loss"), log.front().values.at("main/loss") / 2);
  EXPECT_GT(log.back().values.at("validation/main/accuracy"), 0.9);
  EXPECT_EQ(load_log(path("log.jsonl")).back().values, log.back().values);
  EXPECT_THAT(bytes_of(path("report.html")), testing::HasSubstr("validation/main/accuracy"));
  EXPECT_REFUSED(trainer.run(), ValueError, "Trainer::run", "already");
}

TEST_F(Training, EndsWithTheDataAndLogsTheRest) {
  SerialIterator batches = counting_batches(2, false);
  Trainer trainer(batches, [](const Arrays& batch) { return sum(batch[0]); },
                  {.stop = epochs(9), .out = folder, .log = iterations(2)});
  trainer.run();
  const std::vector<LogEntry> log = load_log(path("log.jsonl"));
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[1].iteration, 3);
  EXPECT_EQ(log[1].values.at("main/loss"), 4);
}

TEST_F(Training, TheEvaluatorWeightsBatchesInTestMode) {
  SerialIterator batches = counting_batches(2, false);
  const Evaluator evaluator(batches, [](const Array& x, const Array& /*t*/) {
    report("modes", config().train || config().enable_backprop);
    return mean(x);
  });
  EXPECT_EQ(evaluator.evaluate(), (Observation{{"loss", 2}, {"modes", 0}}));
  EXPECT_EQ(evaluator.evaluate().at("loss"), 2);
  SerialIterator endless = counting_batches(2, true);
  EXPECT_REFUSED(Evaluator(endless, [](const Arrays&) {}), ValueError, "Evaluator",
                 "{.repeat = false}");
}

template <Stage ItsStage>
struct StagedNote {
  static constexpr Stage kStage = ItsStage;
  void start(const Progress& /*progress*/) const { notes->push_back("start"); }
  void operator()(const Progress& progress) const {
    notes->push_back(
        fmt::format("{} sees {}", static_cast<int>(kStage),
                    progress.has_new_entry() ? progress.log().back().values.size() : 0));
    report("from " + std::to_string(static_cast<int>(kStage)), 1);
  }
  void finish(const Progress& /*progress*/) const { notes->push_back("finish"); }
  std::vector<std::string>* notes;
};

TEST_F(Training, ExtensionsRunByStage) {
  std::vector<std::string> notes;
  StagedNote<Stage::react> react{&notes};
  Trainer trainer([] {}, {.stop = iterations(1), .out = ""});
  trainer.extend(StagedNote<Stage::show>{&notes});
  trainer.extend(std::ref(react));
  trainer.extend(StagedNote<Stage::evaluate>{&notes}, iterations(1));
  trainer.run();
  EXPECT_THAT(notes, ElementsAre("start", "start", "start", "0 sees 0", "1 sees 1", "2 sees 2",
                                 "finish", "finish", "finish"));
}

TEST_F(Training, ShiftFollowsUpdatesOrEpochs) {
  SerialIterator batches = counting_batches(3, true);
  double by_update = -1;
  double by_epoch = -1;
  std::vector<double> seen;
  Trainer trainer(batches,
                  [&](const Arrays&) {
                    seen.insert(seen.end(), {by_update, by_epoch});
                  },
                  {.stop = iterations(3), .out = ""});
  trainer.extend(ValueShift(by_update, schedules::Exponential(8, 0.5), {.name = "rate"}));
  trainer.extend(ValueShift(by_epoch, schedules::Exponential(1, 10), {.per_epoch = true}));
  EXPECT_EQ(trainer.run().log().at(0).values.at("rate"), 6);
  EXPECT_THAT(seen, ElementsAre(8, 1, 4, 1, 2, 10));
}

TEST_F(Training, TheClosingEntryCanBeTheBest) {
  double loss = 9;
  std::vector<std::int64_t> bests;
  int rounds = 0;
  Trainer trainer([&] { return --loss; }, {.stop = iterations(5), .out = "", .log = iterations(3)});
  trainer.extend([&](const Progress& at) { bests.push_back(at.now().iteration); },
                 min_value("main/loss"));
  trainer.extend([&] { ++rounds; }, iterations(5));
  trainer.run();
  EXPECT_THAT(bests, ElementsAre(3, 5));
  EXPECT_EQ(rounds, 1);
}

TEST_F(Training, StopsEarly) {
  std::vector<double> losses{5, 3, 4, 4, 9, 1};
  std::size_t count = 0;
  Trainer trainer(
      [&] { return losses.at(count++); },
      {.stop = iterations(6) || early_stopping("main/loss"), .out = "", .log = iterations(1)});
  EXPECT_EQ(trainer.run().now().iteration, 5);
}

TEST_F(Training, StopsOnNanBeforeASnapshotHoldsIt) {
  for (const bool in_parameter : {false, true}) {
    const std::string out = path(in_parameter ? "parameter" : "loss");
    Linear model(1, 1);
    int count = 0;
    const auto step = [&] {
      if (++count == 3 && in_parameter) model.b.array().fill(INFINITY);
      return count == 3 && !in_parameter ? NAN : 1;
    };
    Trainer trainer(
        step, {.stop = iterations(9), .out = out, .log = iterations(5), .snapshot = iterations(1)});
    trainer.keep("main", model);
    trainer.extend(FailOnNonNumber(model));
    EXPECT_REFUSED(trainer.run(), NanError, "FailOnNonNumber", in_parameter ? "/b" : "main/loss",
                   "iteration 3");
    EXPECT_TRUE(std::filesystem::exists(out + "/snapshot_iter_2.npz"));
    EXPECT_FALSE(std::filesystem::exists(out + "/snapshot_iter_3.npz"));
    EXPECT_EQ(load_log(out + "/log.jsonl").size(), 1);
  }
}

TEST_F(Training, RefusesARepeatedNameBeforeItTrains) {
  Linear model(1, 1);
  Trainer trainer([] { FAIL(); }, {.stop = iterations(1), .out = folder});
  EXPECT_REFUSED(trainer.resume(), ValueError, "Trainer::resume", "keep");
  trainer.keep("main", model);
  trainer.keep("main", model);
  EXPECT_REFUSED(trainer.run(), ValueError, "Serializer", "model:main", "twice");
}

}  // namespace
}  // namespace catena::test
