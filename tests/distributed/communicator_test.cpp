#include "distributed/ranks.h"

namespace catena::test {
namespace {

using RanksExchange = OnAllRanks;

/// Its shape and its values tell the rank.
Array ragged(int rank) { return arange(2 * rank).reshape({rank, 2}) + 10 * rank; }

TEST_F(RanksExchange, AllreduceJoinsEveryDtypeAndLayout) {
  using enum distributed::Reduction;
  for (const Dtype dtype :
       {int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64}) {
    for (const std::int64_t rows : {0, 1, 5}) {
      const Array base = (arange(rows * 3) - 1).reshape({3, rows}).transpose();
      const auto of = [&](int other) { return (base + 1 + other).astype(dtype); };
      const Array total = ((base + 1) * size + size * last / 2).astype(dtype);
      EXPECT_TRUE(same_bits(comm.allreduce(of(rank)), total));
      EXPECT_TRUE(same_bits(comm.allreduce(of(rank), max), of(last)));
      EXPECT_TRUE(same_bits(comm.allreduce(of(rank), min), of(0)));
    }
  }
  EXPECT_TRUE(comm.allreduce(full({}, rank == last ? 1 : 0, bool_), max).item<bool>());
}

TEST_F(RanksExchange, EveryRankGetsTheSameBitsOfASumOfAnyLength) {
  // The last is more than one round.
  for (const std::int64_t length : {1, 2, 7, 1001, (1 << 20) + 3}) {
    const Array all = normal({size, length});
    const Array total = comm.allreduce(all[rank]);
    EXPECT_LT(max(abs(total - sum(all, 0))).item(), 1e-5);
    EXPECT_EQ(max(abs(comm.broadcast(total, last) - total)).item(), 0);
  }
}

TEST_F(RanksExchange, RootedCallsCarryShapesFromAndToAnyRoot) {
  for (int root = 0; root < size; ++root) {
    const bool is_root = rank == root;
    EXPECT_TRUE(same_bits(comm.broadcast(is_root ? ragged(3) : Array(), root), ragged(3)));
    const Arrays gathered = comm.gather(ragged(rank), root);
    EXPECT_EQ(std::ssize(gathered), is_root ? size : 0);
    for (int other = 0; other < std::ssize(gathered); ++other) {
      EXPECT_TRUE(same_bits(gathered[other], ragged(other)));
    }
    EXPECT_TRUE(same_bits(comm.scatter(gathered, root), ragged(rank)));
  }
  const Arrays all = comm.allgather(ragged(rank));
  const std::vector<std::string> texts = comm.allgather(std::string(rank, '\0'));
  for (int other = 0; other < size; ++other) {
    EXPECT_TRUE(same_bits(all.at(other), ragged(other)));
    EXPECT_EQ(texts.at(other), std::string(other, '\0'));
  }
}

TEST_F(RanksExchange, MessagesKeepTheirOrderWithinATagAndAreCopies) {
  if (size == 1) {
    EXPECT_REFUSED(comm.send(ones({1}), 0), ValueError, "send", "itself");
    return;
  }
  const int next = (rank + 1) % size;
  const int before = (rank + last) % size;
  // NCCL would have every rank of this ring wait in its first send.
  const auto on_host = using_device(Device());
  const Array large = full({100'000}, rank);
  comm.send(large, next, 7);
  comm.send(ragged(1), next);
  comm.send(ragged(2), next);
  large.fill(-1);
  EXPECT_TRUE(same_bits(comm.recv(before), ragged(1)));
  EXPECT_TRUE(same_bits(comm.recv(before, 7), full({100'000}, before)));
  EXPECT_TRUE(same_bits(comm.recv(before), ragged(2)));
}

TEST_F(RanksExchange, BadArgumentsAreRefused) {
  EXPECT_REFUSED(comm.broadcast(ones({1}), size), ValueError, "broadcast", "no rank");
  EXPECT_REFUSED(comm.recv(-1), ValueError, "recv", "no rank -1");
  EXPECT_REFUSED(comm.scatter({}, rank), ValueError, "scatter", "0 arrays");
  auto step = static_graph([&](const Array& x) { return comm.broadcast(x); });
  EXPECT_REFUSED(step(ones({1})), RecordingError, "broadcast", "static_graph", "allreduce");
}

TEST_F(RanksExchange, CallsThatDifferAreNamedOnEveryRank) {
  if (size > 1) {
    EXPECT_REFUSED(comm.allreduce(ones({rank == last ? 3 : 2})), DistributedError, "allreduce",
                   "(2,)", "(3,)");
    if (!config().device.is_cpu() && size <= cuda_device_count()) {
      EXPECT_REFUSED(comm.allreduce(ones({rank})), DistributedError, "allreduce", "through NCCL");
    }
    const auto mixed = [&] { rank == 0 ? comm.barrier() : (void)comm.allreduce(ones({})); };
    EXPECT_TRUE(refuses<DistributedError>(mixed));
  }
  EXPECT_EQ(comm.allreduce(ones({})).item(), size);
}

}  // namespace
}  // namespace catena::test
