#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>
#include <thread>

#include "catena/core/runtime.h"
#include "catena/data/serial_iterator.h"
#include "catena/data/window_iterator.h"
#include "catena/io/snapshot.h"
#include "catena/static_graph/static_graph.h"
#include "support/arrays.h"
#include "support/property.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

/// Sequences of random lengths and values, each with its number.
Dataset noisy_dataset(std::int64_t size) {
  return TransformDataset(TupleDataset({arange(size)}), [](const Arrays& example) {
    return Arrays{example[0], uniform({randint({}, 1, 4).item<int>()})};
  });
}

Verdict give_same_batches(Iterator& a, Iterator& b, int count) {
  for (int step = 0; step < count; ++step) {
    const Arrays first = a.next();
    const Arrays second = b.next();
    if (first.size() != second.size() || a.epoch_detail() != b.epoch_detail()) {
      return testing::AssertionFailure() << "they part at batch " << step;
    }
    for (std::size_t field = 0; field < first.size(); ++field) {
      if (Verdict same = same_bits(first[field], second[field]); !same) return same;
    }
  }
  return testing::AssertionSuccess();
}

TEST(SerialIterator, FillsTheLastBatchFromTheNextEpoch) {
  SerialIterator batches(TupleDataset({arange(5)}), 2, {.shuffle = false});
  EXPECT_TRUE(holds(batches.next()[0], {0, 1}));
  EXPECT_TRUE(holds(batches.next()[0], {2, 3}));
  EXPECT_EQ(batches.epoch(), 0);
  EXPECT_TRUE(holds(batches.next()[0], {4, 0}));
  EXPECT_EQ(batches.epoch(), 1);
  EXPECT_DOUBLE_EQ(batches.epoch_detail(), 1.2);
  SerialIterator large(TupleDataset({arange(2)}), 5, {.shuffle = false});
  EXPECT_TRUE(holds(large.next()[0], {0, 1, 0, 1, 0}));
}

TEST(SerialIterator, EndsWithAShortBatchUnlessItRepeats) {
  SerialIterator batches(SubDataset(TupleDataset({arange(9)}), 4, 9), 3,
                         {.repeat = false, .shuffle = false});
  for (int pass = 0; pass < 2; ++pass, batches.reset()) {
    EXPECT_TRUE(holds(batches.next()[0], {4, 5, 6}));
    EXPECT_TRUE(holds(batches.next()[0], {7, 8}));
    EXPECT_TRUE(batches.next().empty());
    EXPECT_EQ(batches.epoch_detail(), 1);
  }
}

TEST(SerialIterator, GivesEachExampleOnceAnEpochWhetherItGathersOrNot) {
  for_all(40, [] {
    const std::int64_t size = draw(1, 20);
    const std::int64_t batch_size = draw(1, 25);
    const Dataset plain = TupleDataset({arange(size), draw_array({size, 2, 3}, float32)});
    const SerialIteratorOptions options{.seed = draw(0, 99)};
    SerialIterator gathered(plain, batch_size, options);
    SerialIterator stacked(ConcatenatedDataset({plain}), batch_size, options);
    require(give_same_batches(gathered, stacked, 5));
    gathered.reset();
    Arrays numbers;
    while (gathered.epoch() < 3) numbers.push_back(gathered.next()[0]);
    for (int epoch = 0; epoch < 3; ++epoch) {
      auto seen = concatenate(numbers)[slice(epoch * size, (epoch + 1) * size)].to_vector<int>();
      std::sort(seen.begin(), seen.end());
      require(seen == arange(size).to_vector<int>(), "an epoch is not a permutation");
    }
  });
}

TEST(SerialIterator, ShufflesEvenly) {
  SerialIterator epochs(TupleDataset({arange(4)}), 4, {.seed = 0});
  std::map<std::vector<int>, int> counts;
  for (int epoch = 0; epoch < 2400; ++epoch) ++counts[epochs.next()[0].to_vector<int>()];
  ASSERT_EQ(counts.size(), 24U);
  double chi_square = 0;
  for (const auto& [order, count] : counts) chi_square += (count - 100) * (count - 100) / 100.0;
  EXPECT_LT(chi_square, 49.7);  // passed by 999 in 1,000 fair shuffles
}

TEST(SerialIterator, TakesOnlyItsSeedFromTheRandomStream) {
  seed(5);
  SerialIterator first(noisy_dataset(9), 4, {.padding = {0}});
  const Array untouched = uniform({3});
  seed(5);
  SerialIterator second(noisy_dataset(9), 4, {.padding = {0}});
  EXPECT_TRUE(give_same_batches(first, second, 5));
  EXPECT_TRUE(same_bits(uniform({3}), untouched));
  SerialIterator third(noisy_dataset(9), 4, {.padding = {0}});
  first.reset();
  EXPECT_FALSE(give_same_batches(first, third, 5));
}

TEST(SerialIterator, AugmentsEachExampleAnewInEachEpoch) {
  const Dataset noise(3, [](std::int64_t) { return Arrays{uniform({}, 0, 1, float64)}; });
  auto values = SerialIterator(noise, 30, {.shuffle = false}).next()[0].to_vector<double>();
  std::sort(values.begin(), values.end());
  EXPECT_EQ(std::adjacent_find(values.begin(), values.end()), values.end());
}

TEST(SerialIterator, Refuses) {
  const Dataset dataset = noisy_dataset(9);
  EXPECT_REFUSED(SerialIterator(Dataset(), 1), ValueError, "SerialIterator", "no examples");
  EXPECT_REFUSED(SerialIterator(dataset, 0), ValueError, "SerialIterator", "batch size");
  EXPECT_REFUSED(SerialIterator(dataset, 1, {.threads = -1}), ValueError, "SerialIterator", "-1");
  EXPECT_REFUSED(SerialIterator(dataset, 90).next(), ShapeError, "SerialIterator", "padding");
  SerialIterator batches(dataset, 1);
  auto step = static_graph([&] { return batches.next()[0]; });
  EXPECT_THROW(step(), RecordingError);
}

TEST(RandomScope, GivesTheThreadAStreamOfItsOwn) {
  seed(7);
  const Array first = uniform({4});
  const Array second = uniform({4});
  seed(7);
  {
    const RandomScope outer(7);
    EXPECT_TRUE(same_bits(uniform({4}), first));
    {
      const RandomScope inner(1);
      seed(7);
      EXPECT_TRUE(same_bits(uniform({4}), first));
    }
    EXPECT_TRUE(same_bits(uniform({4}), second));
  }
  EXPECT_TRUE(same_bits(uniform({4}), first));
}

TEST(RandomScope, RefusesAStepThatDraws) {
  auto step = static_graph([] { return uniform({2}); });
  step();
  const RandomScope scope(1);
  EXPECT_THROW(step(), RecordingError);
}

TEST(ThreadsOfAnIterator, ChangeNoBit) {
  for_all(25, [] {
    const Dataset dataset = draw_bool() ? noisy_dataset(draw(1, 20)) : TupleDataset({arange(11)});
    const std::int64_t batch_size = draw(1, 7);
    SerialIteratorOptions options{.repeat = draw_bool(), .seed = draw(0, 99), .padding = {-1}};
    SerialIterator alone(dataset, batch_size, options);
    options.threads = draw_below(4) + 1;
    SerialIterator first(dataset, batch_size, options);
    require(give_same_batches(alone, first, draw_below(9)));
    SerialIterator moved = std::move(first);
    require(give_same_batches(alone, moved, draw_below(9)));
    alone.reset();
    moved.reset();
    require(give_same_batches(alone, moved, 5));
  });
}

TEST(ThreadsOfAnIterator, ThrowAtTheBatchThatFailed) {
  struct Unreadable {
    std::int64_t index;
  };
  const Dataset dataset(8, [](std::int64_t index) {
    if (index == 4 || index == 5) throw Unreadable{index};
    return Arrays{array(index)};
  });
  for (const int threads : {0, 1, 3}) {
    SerialIterator batches(dataset, 2, {.shuffle = false, .threads = threads});
    EXPECT_TRUE(holds(batches.next()[0], {0, 1}));
    EXPECT_TRUE(holds(batches.next()[0], {2, 3}));
    try {
      batches.next();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const Unreadable& failure) {
      EXPECT_EQ(failure.index, 4);
    }
    EXPECT_TRUE(holds(batches.next()[0], {6, 7}));
  }
}

TEST(ThreadsOfAnIterator, HaveTheMakersConfigOneCoreAndNoStopSignals) {
  const Dataset probe(1, [](std::int64_t) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return Arrays{zeros({}), array({num_threads(), sigismember(&blocked, SIGINT),
                                    sigismember(&blocked, SIGTERM)})};
  });
  for (const int threads : {1, 0}) {
    SerialIterator batches = [&] {
      const auto doubles = using_config(&Config::dtype, float64);
      return SerialIterator(probe, 1, {.threads = threads});
    }();
    const Arrays batch = batches.next();
    EXPECT_EQ(batch[0].dtype(), float64);
    EXPECT_TRUE(same_bits(batch[1], array({{1, threads, threads}})));
    EXPECT_EQ(config().dtype, float32);
  }
}

TEST(ThreadsOfAnIterator, StopInTheMiddleOfABatch) {
  constexpr std::int64_t kBatchSize = 5000;
  std::atomic<int> slow_examples = 0;
  const Dataset dataset(2 * kBatchSize, [&](std::int64_t index) {
    if (index >= kBatchSize) {
      ++slow_examples;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return Arrays{array(index)};
  });
  SerialIterator batches(dataset, kBatchSize, {.repeat = false, .shuffle = false, .threads = 1});
  batches.next();
  while (slow_examples == 0) std::this_thread::yield();
  batches.reset();
  EXPECT_LT(slow_examples, kBatchSize);
}

TEST(WindowIterator, ContinuesEachRowWithTargetsOneStepLater) {
  WindowIterator once(arange(12), 2, 3, {.repeat = false});
  const Arrays first = once.next();
  EXPECT_TRUE(same_bits(first[0], array({{0, 1, 2}, {5, 6, 7}})));
  EXPECT_TRUE(same_bits(first[1], array({{1, 2, 3}, {6, 7, 8}})));
  EXPECT_DOUBLE_EQ(once.epoch_detail(), 0.6);
  EXPECT_TRUE(same_bits(once.next()[1], array({{4, 5}, {9, 10}})));
  EXPECT_TRUE(once.next().empty());
  EXPECT_EQ(once.epoch(), 1);

  WindowIterator endless(arange(12), 2, 4);
  endless.next();
  const Arrays second = endless.next();
  EXPECT_TRUE(same_bits(second[0], array({{4, 5, 6, 7}, {9, 10, 0, 1}})));
  EXPECT_TRUE(same_bits(second[1], array({{5, 6, 7, 8}, {10, 11, 1, 2}})));
  EXPECT_TRUE(is_like(WindowIterator(zeros({9, 5}), 2, 3).next()[1], {2, 3, 5}, float32));
  EXPECT_REFUSED(WindowIterator(arange(2), 2, 1), ValueError, "WindowIterator", "too short");
  EXPECT_REFUSED(WindowIterator(arange(9), 2, 0), ValueError, "WindowIterator", "length 0");
}

using ThreadsOfAResumedIterator = ScratchTest;

TEST_F(ThreadsOfAResumedIterator, GoOnWithTheSameBatches) {
  for_all(15, [&] {
    const Dataset dataset = noisy_dataset(draw(1, 12));
    const std::int64_t batch_size = draw(1, 5);
    const bool repeat = draw_bool();
    const auto used_iterator = [&] {
      SerialIterator batches(dataset, batch_size,
                             {.repeat = repeat, .padding = {0}, .threads = draw_below(3)});
      for (int count = draw_below(8); count > 0; --count) batches.next();
      return batches;
    };
    SerialIterator unbroken = used_iterator();
    SerialIterator resumed = used_iterator();
    Snapshot().add("batches", unbroken).save(path());
    Snapshot().add("batches", resumed).load(path());
    require(give_same_batches(unbroken, resumed, 10));
  });
}

using IteratorSnapshot = ScratchTest;

TEST_F(IteratorSnapshot, IsRefusedForOtherData) {
  SerialIterator saved(TupleDataset({arange(5)}), 2);
  saved.next();
  Snapshot().add("batches", saved).save(path());
  SerialIterator other(TupleDataset({arange(6)}), 2);
  EXPECT_THROW(Snapshot().add("batches", other).load(path()), FileError);
  EXPECT_EQ(other.epoch_detail(), 0);
}

TEST_F(IteratorSnapshot, ResumesWindows) {
  WindowIterator saved(arange(50), 3, 4);
  saved.next();
  Snapshot().add("batches", saved).save(path());
  WindowIterator resumed(arange(50), 3, 4);
  Snapshot().add("batches", resumed).load(path());
  EXPECT_TRUE(give_same_batches(saved, resumed, 9));
  WindowIterator other(arange(50), 2, 4);
  EXPECT_THROW(Snapshot().add("batches", other).load(path()), FileError);
}

}  // namespace
}  // namespace catena::test
