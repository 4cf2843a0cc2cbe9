#include <unistd.h>

#include "distributed/ranks.h"

namespace catena::test {
namespace {

struct RanksPour : OnAllRanks {
  /// Returns the greatest staleness on the server.
  double train(std::int64_t max_staleness, int updates) {
    distributed::Downpour downpour(sgd, comm, {.max_staleness = max_staleness});
    if (!downpour.is_server()) {
      downpour.work([&] {
        if (rank == last) usleep(2000);
        return loss_of(model);
      });
      return 0;
    }
    double stalest = 0;
    for (int i = 0; i < updates; ++i) {
      Summary reported;
      const ReportScope scope(reported);
      downpour.update();
      stalest = std::max(stalest, reported.means().at("staleness"));
      EXPECT_GT(reported.means().at("loss"), 0);
    }
    downpour.stop();
    return stalest;
  }

  Variable loss_of(const Linear& linear) const { return mean(square(linear(x) - 1)) + 1; }

  Array x = normal({8, 3});
  Linear model{3, 2, {.initialW = 0.5}};
  SGD sgd{model, {.lr = 0.05}};
};

TEST_F(RanksPour, WithoutStalenessItIsPlainSgd) {
  if (size == 1) {
    EXPECT_REFUSED(train(0, 1), ValueError, "Downpour", "mpirun");
    return;
  }
  EXPECT_EQ(train(0, 10), 0);
  Linear alone(3, 2, {.initialW = 0.5});
  SGD lone_sgd(alone, {.lr = 0.05});
  for (int i = 0; i < 10; ++i) lone_sgd.minimize(loss_of(alone));
  EXPECT_TRUE(same_bits(model.W, alone.W));
}

TEST_F(RanksPour, WorkersGoOnFromStatisticsThatTheServerHasLoaded) {
  if (size == 1) return;
  BatchNormalization norm(3, {.decay = 0.5});
  SGD own_sgd(norm);
  distributed::Downpour downpour(own_sgd, comm);
  if (downpour.is_server()) {
    norm.avg_mean.fill(8);
    downpour.update();
    downpour.stop();
  } else {
    downpour.work([&] { return sum(norm(zeros({2, 3}))); });
  }
  EXPECT_TRUE(holds(norm.avg_mean, {4, 4, 4}, 1e-6));
}

TEST_F(RanksPour, ASlowWorkerStaysWithinTheBound) {
  EXPECT_REFUSED(train(-1, 1), ValueError, "Downpour", "max_staleness");
  for (std::int64_t bound = 1; size > 1 && bound <= 4; ++bound) {
    model.W.array().fill(0.5);
    const double before = loss_of(model).item();
    const double stalest = train(bound, 40);
    EXPECT_LE(stalest, bound);
    EXPECT_EQ(stalest > 0, rank == 0 && size > 2);
    EXPECT_LT(loss_of(model).item(), before);
    EXPECT_TRUE(same_bits(model.W, comm.broadcast(model.W.array())));
  }
}

}  // namespace
}  // namespace catena::test
