// Trains a classifier on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), or on any images that come
// as MNIST's four IDX files. The schedule is fixed, and the test set is used once, at the end.
// Under `mpirun`, each rank trains on a shard.

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <string>

#include "program.h"

namespace {

constexpr std::int64_t kBatchSize = 100;
/// The share of the updates over which the learning rate rises to its peak. Then it falls to 0.
constexpr double kWarmUp = 0.15;

struct Flags {
  std::string model = "mlp";
  std::string data = "/usr/share/datasets/fashion-mnist";
  int epochs = 0;
};

ct::DatasetPair read_datasets(const std::string& folder) try {
  ct::DatasetPair sets = ct::load_mnist(folder);
  if (sets.first.size() == 0 || sets.second.size() == 0 ||
      sets.first[0][0].shape() != sets.second[0][0].shape()) {
    throw ct::FileError(folder + " needs training and test images of one size");
  }
  return sets;
} catch (const ct::FileError& error) {
  throw ct::FileError(std::string(error.what()) +
                      ". Run `sudo apt install dataset-fashion-mnist`, or name a folder of IDX "
                      "files with --data.");
}

ct::SerialIterator one_pass(const ct::Dataset& data) {
  return {data, kBatchSize, {.repeat = false, .shuffle = false, .seed = 0}};
}

void add_mlp(ct::Sequential& model) {
  for (const int units : {256, 128}) {
    model.append(ct::Linear(units));
    model.append(ct::relu);
  }
}

void add_cnn(ct::Sequential& model) {
  for (const int channels : {16, 64}) {
    model.append(ct::Convolution2D(channels, 3, {.pad = 1, .bias = false}));
    // Pooling first leaves the other two a quarter of the work.
    model.append([](const ct::Variable& x) { return max_pooling_2d(x, 2); });
    model.append(ct::BatchNormalization());
    model.append(ct::relu);
  }
  model.append(ct::Linear(128));
  model.append(ct::relu);
  model.append([](const ct::Variable& x) { return dropout(x, 0.25); });
}

ct::Sequential make_model(const std::string& kind, const ct::Dataset& data) {
  double centre = 0;
  double lowest = INFINITY;
  double highest = -INFINITY;
  int classes = 0;
  ct::SerialIterator batches = one_pass(data);
  for (ct::Arrays batch; !(batch = batches.next()).empty();) {
    if (min(batch[1]).item() < 0) throw ct::FileError("the labels must be whole numbers from 0");
    centre += mean(batch[0]).item() * batch[1].size() / data.size();
    lowest = std::min(lowest, min(batch[0]).item());
    highest = std::max(highest, max(batch[0]).item());
    classes = std::max(classes, max(batch[1]).item<int>() + 1);
  }
  const double scale = highest > lowest ? 3 / (highest - lowest) : 1;

  ct::Sequential model;
  model.append([=](const ct::Variable& x) { return (x - centre) * scale; });
  kind == "mlp" ? add_mlp(model) : add_cnn(model);
  model.append(ct::Linear(classes));
  return model;
}

/// Returns the seconds that it took.
double train(ct::Classifier<ct::Sequential>& model, const ct::Dataset& all, const Flags& flags,
             const Program& program, const ct::distributed::Communicator& comm) {
  const ct::Dataset data = shard(all, comm);
  const double updates = std::ceil(1.0 * data.size() * flags.epochs / kBatchSize);
  const double peak_rate = flags.model == "mlp" ? 2e-3 : 3e-3;
  ct::Adam adam(model);
  if (comm.size() > 1) data_parallel(adam, comm);
  adam.schedule(&ct::AdamOptions::alpha, [=](std::int64_t t) {
    const double done = std::min((t + 0.5) / updates, 1.0);
    return peak_rate * std::min(done / kWarmUp, (1 - done) / (1 - kWarmUp));
  });
  const auto step = ct::static_graph(
      [&](const ct::Variable& x, const ct::Variable& t) { adam.minimize(model(x, t)); });

  ct::SerialIterator batches(data, kBatchSize);
  ct::Trainer trainer(batches, step, {.stop = ct::epochs(flags.epochs), .out = program.out()});
  trainer.keep("main", adam);
  return program.train(trainer);
}

double test(ct::Classifier<ct::Sequential>& model, const ct::Dataset& data) {
  ct::SerialIterator batches = one_pass(data);
  const auto score = [&](const ct::Array& x, const ct::Array& t) { model(x, t); };
  return ct::Evaluator(batches, score).evaluate().at("accuracy");
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Program program("Trains a classifier on Fashion-MNIST, or on other images in MNIST's IDX files.");
  program.option("--model", flags.model, "The network", {"mlp", "cnn"});
  program.option("--epochs", flags.epochs, "Passes over the data; 0 for 10 (mlp) or 5 (cnn)", 0);
  program.option("--data", flags.data, "The folder of the four IDX files, gzipped or not");
  program.allow_ranks("Under mpirun, an update learns from 100 images of each rank.");
  return program.run(argc, argv, [&] {
    if (flags.epochs == 0) flags.epochs = flags.model == "mlp" ? 10 : 5;
    const auto [training, testing] = read_datasets(flags.data);
    ct::Classifier model(make_model(flags.model, training));
    const ct::distributed::Communicator comm;
    if (comm.rank() == 0)
      std::printf("Training the %s on %" PRId64 " images\n", flags.model.c_str(), training.size());
    const double seconds = train(model, training, flags, program, comm);
    if (comm.rank() != 0) return;
    print_results(
        {{"test_accuracy", test(model, testing)}, {"epochs", flags.epochs}, {"seconds", seconds}});
  });
}
