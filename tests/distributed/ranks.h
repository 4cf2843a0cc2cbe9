#pragma once

#include <gtest/gtest.h>

#include "catena/catena.h"
#include "catena/distributed.h"
#include "support/expect.h"

namespace catena::test {

/// Suites named `Ranks...` run on every rank of a job, and also alone. No test may return early on
/// one rank only.
struct OnAllRanks : testing::Test {
  OnAllRanks() {
    if (!config().device.is_cpu()) config().device = comm.use_gpus();
    seed(1);
  }

  distributed::Communicator comm;
  int rank = comm.rank();
  int size = comm.size();
  int last = size - 1;
};

}  // namespace catena::test
