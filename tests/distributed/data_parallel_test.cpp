#include "distributed/ranks.h"

namespace catena::test {
namespace {

template <class Norm>
struct SharedNet : Link {
  explicit SharedNet(Norm given) : norm(add("norm", std::move(given))) {}

  Variable loss(const Variable& x, const Variable& t) const {
    return softmax_cross_entropy(out(tanh(norm(conv(x)))), t);
  }

  Convolution2D& conv = add("conv", Convolution2D(2, 3, 2, {.bias = false}));
  Norm& norm;
  Linear& out = add("out", Linear(12, 4));
  Linear& unused = add("unused", Linear(2, 2));
};

Verdict have_equal_weights(const Link& got, const Link& want, double tolerance) {
  const Parameters own = got.params();
  const Parameters others = want.params();
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (Verdict same = matches(own[i], others[i], tolerance, tolerance); !same) {
      return same << " in parameter " << i;
    }
  }
  return Verdict(true);
}

struct ParallelRun {
  distributed::DataParallelOptions options = {};
  bool is_static = false;
  bool is_uneven = false;
  bool updates_apart = false;
  double tolerance = 1e-5;
};

struct RanksTrain : OnAllRanks {
  /// Compares with one process on the joined batches.
  void expect_as_alone(const ParallelRun& run) {
    SharedNet alone(BatchNormalization(3));
    MomentumSGD lone_sgd(alone, {.lr = 0.1});
    const std::int64_t rows = run.is_uneven ? size * (size + 1) / 2 : 3 * size;
    const Array x = normal({5, rows, 2, 3, 3});
    const Array t = randint({5, rows}, 0, 4);
    const Slice part = run.is_uneven ? slice(rank * (rank + 1) / 2, (rank + 1) * (rank + 2) / 2)
                                     : slice(3 * rank, 3 * rank + 3);
    seed(rank + 1);
    SharedNet shared(distributed::MultiNodeBatchNormalization(comm, 3));
    MomentumSGD sgd(shared, {.lr = 0.1});
    distributed::data_parallel(sgd, comm, run.options);

    const auto eager = [&](const Variable& images, const Variable& labels) {
      Variable loss = shared.loss(images, labels);
      if (run.is_uneven) loss = distributed::weigh(comm, loss, images.shape()[0]);
      if (!run.updates_apart) return (void)sgd.minimize(loss);
      shared.cleargrads();
      loss.backward();
      sgd.update();
    };
    auto planned = static_graph(eager);
    for (int i = 0; i < 5; ++i) {
      lone_sgd.minimize(alone.loss(x[i], t[i]));
      run.is_static ? planned(x[i][part], t[i][part]) : eager(x[i][part], t[i][part]);
    }
    EXPECT_TRUE(have_equal_weights(shared, alone, run.tolerance));
    EXPECT_TRUE(matches(shared.norm.avg_var, alone.norm.avg_var, run.tolerance));
    EXPECT_TRUE(matches(shared.norm.avg_mean, alone.norm.avg_mean, 0, run.tolerance));
    for (const Parameter& param : shared.params()) {
      EXPECT_TRUE(same_bits(param, comm.broadcast(param.array(), last)));
    }
  }
};

TEST_F(RanksTrain, AsOneProcessOnTheJoinedBatch) { expect_as_alone({}); }
TEST_F(RanksTrain, WithABucketForEachParameter) { expect_as_alone({{.bucket_bytes = 1}}); }
TEST_F(RanksTrain, WithBackwardAndUpdateApart) { expect_as_alone({.updates_apart = true}); }
TEST_F(RanksTrain, WithUnevenBatches) { expect_as_alone({.is_uneven = true}); }

TEST_F(RanksTrain, InAPlan) {
  expect_as_alone({.options = {.bucket_bytes = 64}, .is_static = true, .is_uneven = true});
}

TEST_F(RanksTrain, WithGradientsInHalfPrecision) {
  // Five steps of a tenth of gradients near 1, each with 11 bits.
  expect_as_alone({.options = {.dtype = float16}, .tolerance = 1e-3});
}

TEST_F(RanksTrain, AParameterThatOnlySomeRanksUse) {
  Sequential model{Linear(1, 1, {.bias = false}), Linear(1, 1, {.bias = false})};
  SGD sgd(model, {.lr = 1});
  distributed::data_parallel(sgd, comm, {.bucket_bytes = 1});
  const Parameters params = model.params();
  for (const Parameter& param : params) param.array().fill(0);
  // The ranks reach them in opposite orders, too.
  sgd.minimize(rank == 0 ? sum(params[0]) + 2 * sum(params[1]) : sum(params[0]));
  sgd.minimize(rank == 0 ? sum(params[1]) : 2 * sum(params[1]) + sum(params[0]));
  EXPECT_TRUE(holds(params[0], {-1.0 - 1.0 * last / size}, 1e-6));
  EXPECT_TRUE(holds(params[1], {-(3.0 + 2 * last) / size}, 1e-6));
}

TEST_F(RanksTrain, LazyParametersStartAlikeAndRandomStreamsDiffer) {
  Sequential model{Linear(3), relu, Linear(2)};
  Adam adam(model);
  distributed::data_parallel(adam, comm);
  auto step = static_graph([&](const Variable& x) { adam.minimize(sum(square(model(x)))); });
  for (int i = 0; i < 3; ++i) step(normal({4, 5}));
  for (const Parameter& param : model.params()) {
    EXPECT_TRUE(same_bits(param, comm.broadcast(param.array())));
  }
  const Arrays draws = comm.allgather(uniform({}));
  for (int other = 0; other < rank; ++other) EXPECT_NE(draws[other].item(), draws[rank].item());
}

TEST_F(RanksTrain, DifferentModelsAreRefusedAtTheStart) {
  Linear model(2, rank == 1 ? 4 : 3);
  SGD sgd(model);
  if (size > 1) {
    EXPECT_REFUSED(distributed::data_parallel(sgd, comm), DistributedError, "data_parallel",
                   "models differ", "(3, 2)", "rank 1", "(4, 2)");
  }
  EXPECT_REFUSED(distributed::data_parallel(sgd, comm, {.dtype = int32}), ValueError,
                 "data_parallel", "int32");
}

TEST_F(RanksTrain, ShardsCoverTheDataAndEvaluationCountsEachExampleOnce) {
  EXPECT_EQ(distributed::shard(TupleDataset({ones({1})}), comm).size(), 1);
  EXPECT_REFUSED(distributed::shard(TupleDataset({ones({last})}), comm, {.equal_sizes = false}),
                 ValueError, "shard", "too few");
  for (const std::int64_t total : {4, 5, 11, 12}) {
    const TupleDataset data({arange(total).astype(float32)});
    EXPECT_EQ(distributed::shard(data, comm).size(), (total + last) / size);
    SerialIterator batches(distributed::shard(data, comm, {.equal_sizes = false}), 2,
                           {.repeat = false});
    const distributed::MultiNodeEvaluator evaluator(
        comm, batches, [](const Variable& x) { return mean(square(x)); });
    EXPECT_NEAR(evaluator.evaluate().at("loss"), (total - 1) * (2 * total - 1) / 6.0, 1e-5);
  }
}

TEST_F(RanksTrain, ATrainerJoinsReportsAndOutlastsTheShortestShard) {
  // With three or four ranks some have no last batch.
  const Array x = normal({14, 3});
  const auto model_of = [] { return Linear(3, 1, {.initialW = 0.5}); };
  Linear alone = model_of();
  SGD lone_sgd(alone, {.lr = 0.1});
  for (std::int64_t start = 0; start < 14; start += 2 * size) {
    lone_sgd.minimize(mean(square(alone(x[slice(start, start + 2 * size)]))));
  }

  Linear shared = model_of();
  SGD sgd(shared, {.lr = 0.1});
  distributed::data_parallel(sgd, comm);
  SerialIterator batches(distributed::shard(TupleDataset({x}), comm, {.equal_sizes = false}), 2,
                         {.repeat = false, .shuffle = false});
  const auto step = [&](const Variable& rows) {
    report("rank", rank);
    return sgd.minimize(distributed::weigh(comm, mean(square(shared(rows))), rows.shape()[0]));
  };
  Trainer trainer(batches, step, {.out = "", .log = iterations(1)});
  trainer.keep("main", sgd);
  EXPECT_DOUBLE_EQ(trainer.run().log().front().values.at("main/rank"), last / 2.0);
  EXPECT_TRUE(have_equal_weights(shared, alone, 1e-5));
}

TEST_F(RanksTrain, ATrainerStartsWhereSomeShardsHaveEnded) {
  Linear model(1, 1, {.initialW = 0.0});
  SGD sgd(model, {.lr = 1});
  distributed::data_parallel(sgd, comm);
  const std::int64_t rows = rank == last ? 2 : 1;
  SerialIterator batches(TupleDataset({ones({rows, 1}), full({rows}, 3, int32)}), 1,
                         {.repeat = false});
  // As after resuming, only the last rank has an example left.
  batches.next();
  const auto step = [&](const Variable& x, const Variable& t) {
    EXPECT_EQ(t.dtype(), int32);
    const Variable loss = mean(model(x).reshape(t.shape()) * cast(t, float32));
    return sgd.minimize(distributed::weigh(comm, loss, x.shape()[0]));
  };
  Trainer trainer(batches, step, {.stop = iterations(5), .out = ""});
  trainer.keep("main", sgd);
  EXPECT_EQ(trainer.run().now().iteration, 1);
  EXPECT_TRUE(holds(model.W, {-3}, 1e-6));
}

}  // namespace
}  // namespace catena::test
