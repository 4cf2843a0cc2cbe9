#include "distributed/ranks.h"

namespace catena::test {
namespace {

/// Each rank also computes the sum of all ranks' losses alone, from `whole`.
struct RanksDifferentiate : OnAllRanks {
  Verdict has_the_gradient_of(const Variable& total) const {
    total.backward();
    return matches(own.grad(), whole.grad()[rank], 1e-12, 1e-12);
  }

  Variable whole = variable(normal({size, 3}, 0, 1, float64));
  Variable own = variable(whole.array()[rank].copy());
  /// Rank r's loss has the factor r + 1.
  double factors = size * (size + 1) / 2.0;
};

TEST_F(RanksDifferentiate, AllreduceToTheSecondOrder) {
  const Variable loss = (rank + 1) * sum(sin(distributed::allreduce(comm, square(own))));
  sum(square(grad(loss, own, {.create_graph = true}))).backward();
  const Variable total = factors * sum(sin(sum(square(whole), 0)));
  EXPECT_TRUE(has_the_gradient_of(sum(square(grad(total, whole, {.create_graph = true})))));
}

TEST_F(RanksDifferentiate, AllreduceInAPlan) {
  auto step = static_graph([&](const Array& scale) {
    own.cleargrad();
    sum(sin(distributed::allreduce(comm, own * scale))).backward();
  });
  for (const double scale : {1.0, 2.0, 3.0}) step(full({}, scale, float64));
  EXPECT_TRUE(has_the_gradient_of(size * sum(sin(3 * sum(whole, 0)))));
}

TEST_F(RanksDifferentiate, Broadcast) {
  const Variable shared = distributed::broadcast(comm, own, last);
  ((rank + 1) * sum(sin(shared)) + sum(own)).backward();
  EXPECT_TRUE(has_the_gradient_of(factors * sum(sin(whole[last])) + sum(whole)));
}

TEST_F(RanksDifferentiate, AllgatherOfWhichEachRankUsesOne) {
  sum(own * sin(distributed::allgather(comm, own)[(rank + 1) % size])).backward();
  Variable total = zeros({}, float64);
  for (int other = 0; other < size; ++other) {
    total = total + sum(whole[other] * sin(whole[(other + 1) % size]));
  }
  EXPECT_TRUE(has_the_gradient_of(total));
}

TEST_F(RanksDifferentiate, GatherThenScatter) {
  const Variables gathered = distributed::gather(comm, sin(own), last);
  Variables parts;
  for (int other = 0; rank == last && other < size; ++other) {
    parts.push_back(gathered[other] * gathered[0]);
  }
  const Variable part = distributed::scatter(comm, parts, last);
  distributed::join(sum(square(part)), gathered).backward();
  EXPECT_TRUE(has_the_gradient_of(sum(square(sin(whole) * sin(whole[0])))));
}

TEST_F(RanksDifferentiate, APipelineWithOneLayerOnEachRank) {
  const Variable x = rank == 0 ? ones({3}, float64) : distributed::recv(comm, rank - 1, 5);
  const Variable y = tanh(x * own + 1);
  (rank == last ? sum(y) : distributed::send(comm, y, rank + 1, 5)).backward();
  Variable h = ones({3}, float64);
  for (int other = 0; other < size; ++other) h = tanh(h * whole[other] + 1);
  EXPECT_TRUE(has_the_gradient_of(sum(h)));
}

TEST_F(RanksDifferentiate, ConstantsExpectNoGradient) {
  EXPECT_FALSE(distributed::broadcast(comm, own.detach()).requires_grad());
  const auto no_graph = no_backprop_mode();
  EXPECT_FALSE(distributed::allgather(comm, own)[0].requires_grad());
}

}  // namespace
}  // namespace catena::test
