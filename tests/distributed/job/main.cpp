// Usage: distributed_job FOLDER [MISHAP ITERATION]
// A data-parallel run that resumes from the folder, and whose last rank may meet a mishap.

#include <catena/catena.h>
#include <catena/distributed.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>

namespace ct = catena;

namespace {

void suffer(const std::string& mishap) {
  if (mishap == "throw") throw std::runtime_error("the disk is on fire");
  if (mishap == "stray") return ct::distributed::Communicator().barrier();
  if (mishap == "return") std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  std::raise(mishap == "kill" ? SIGKILL : SIGTERM);
}

/// Stands for a long report, which only rank 0 writes.
struct SlowReport {
  static constexpr ct::Stage kStage = ct::Stage::show;

  void operator()(ct::Progress& /*progress*/) const {}
  static void finish(ct::Progress& /*progress*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    std::fputs("the report is written\n", stderr);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const ct::distributed::Communicator comm;
  ct::seed(0);
  const ct::TupleDataset data({ct::normal({50, 4}), ct::randint({50}, 0, 3)});
  ct::Sequential model{ct::Linear(4, 8), ct::BatchNormalization(8),
                       [](const ct::Variable& h) { return dropout(h); }, ct::Linear(8, 3)};
  ct::Adam adam(model);
  ct::distributed::data_parallel(adam, comm);
  ct::SerialIterator batches(ct::distributed::shard(data, comm), 4);
  const auto step = [&](const ct::Variable& x, const ct::Variable& t) {
    return adam.minimize(softmax_cross_entropy(model(x), t));
  };
  ct::Trainer trainer(
      batches, ct::static_graph(step),
      {.stop = ct::iterations(20), .out = arguments.at(0), .snapshot = ct::iterations(3)});
  trainer.keep("main", adam);
  trainer.extend([&] {
    if (arguments.size() == 3 && comm.rank() == comm.size() - 1 &&
        trainer.progress().now().iteration == std::stoi(arguments[2])) {
      suffer(arguments[1]);
    }
  });
  if (arguments.size() == 3 && arguments[1] == "terminate") trainer.extend(SlowReport());
  trainer.resume();
  trainer.run();
  ct::save(arguments[0] + "/weights_" + std::to_string(comm.rank()) + ".safetensors", model);
} catch (const std::exception& error) {
  std::fprintf(stderr, "distributed_job: %s\n", error.what());
  return 1;
}
