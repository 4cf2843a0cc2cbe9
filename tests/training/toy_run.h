#pragma once

#include <string>

#include "catena/training.h"
#include "support/expect.h"
#include "support/scratch.h"

namespace catena::test {

/// A small run with every kind of state: lazy channels-last filters, batch statistics, dropout, a
/// carried LSTM state, augmentation on threads, a schedule, a learning rate that an extension cuts,
/// and a moving average.
struct ToyRun {
  struct Net : Link {
    Convolution2D& conv = add("conv", Convolution2D(3, 2));
    BatchNormalization& norm = add("norm", BatchNormalization());
    LSTM& lstm = add("lstm", LSTM(4));
    Linear& out = add("out", Linear(2));

    Variable features(const Variable& x) const { return dropout(relu(norm(conv(x))), 0.2); }
  };

  struct Settings {
    std::int64_t iterations = 20;
    std::int64_t snapshot_every = 5;
    bool is_static = false;
    int threads = 0;
    std::uint64_t seed = 1;
  };

  ToyRun(const std::string& out, const Settings& settings);
  Verdict same_as(const ToyRun& other) const;

  Dataset data;
  SerialIterator batches;
  SerialIterator validation;
  Net net;
  Adam adam{net, {.alpha = 0.05}};
  ExponentialMovingAverage average{net, {.decay = 0.9}};
  Trainer trainer;
};

}  // namespace catena::test
