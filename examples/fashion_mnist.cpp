// Trains a classifier on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), or on any images that come
// as MNIST's four IDX files. The schedule is fixed, and the test set is used once, at the end.

#include <catena/catena.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <string>

#include "progress.h"

namespace ct = catena;

namespace {

constexpr std::int64_t kBatchSize = 100;
/// The share of the updates over which the learning rate rises to its peak. Then it falls to 0.
constexpr double kWarmUp = 0.15;

struct Dataset {
  std::int64_t size() const { return labels.size(); }

  /// (count, 1, height, width), as stored.
  ct::Array images;
  ct::Array labels;
};

/// MNIST's files go by several names.
ct::Array read_file(const std::string& folder, const std::string& stem, const std::string& kind) {
  for (const char* separator : {"-", "."}) {
    for (const char* suffix : {"", ".gz"}) {
      const auto path = std::filesystem::path(folder) / stem += separator + kind + suffix;
      std::error_code unreadable;
      if (std::filesystem::is_regular_file(path, unreadable)) return ct::load_idx(path);
    }
  }
  throw ct::FileError("there is no " + stem + "-" + kind + " or its .gz in " + folder +
                      ". Run `sudo apt install dataset-fashion-mnist`, or name a folder of IDX "
                      "files with --data.");
}

Dataset read_dataset(const std::string& folder, const std::string& part) {
  const ct::Array images = read_file(folder, part + "-images", "idx3-ubyte");
  const ct::Array labels = read_file(folder, part + "-labels", "idx1-ubyte");
  if (images.ndim() != 3 || images.size() == 0 || labels.shape() != ct::Shape{images.shape()[0]}) {
    throw ct::FileError("the " + part + " files need one or more images with a label each, but " +
                        "have the shapes " + to_string(images.shape()) + " and " +
                        to_string(labels.shape()));
  }
  if (!is_integer(labels.dtype()) || min(labels).item() < 0) {
    throw ct::FileError("the " + part + " labels must be whole numbers from 0");
  }
  return {expand_dims(images, 1), labels.astype(ct::int32)};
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

ct::Sequential make_model(const std::string& kind, const Dataset& data) {
  const double centre = mean(data.images).item();
  const double range = max(data.images).item() - min(data.images).item();
  const double scale = range > 0 ? 3 / range : 1;
  ct::Sequential model;
  model.append([=](const ct::Variable& x) { return (cast(x, ct::float32) - centre) * scale; });
  kind == "mlp" ? add_mlp(model) : add_cnn(model);
  model.append(ct::Linear(max(data.labels).item<std::int64_t>() + 1));
  return model;
}

double train(const ct::Sequential& model, const Dataset& data, int epochs, double peak_rate) {
  const std::int64_t updates = (data.size() + kBatchSize - 1) / kBatchSize * epochs;
  ct::Adam adam(model);
  const auto step = ct::static_graph([&](const ct::Array& picks) {
    return adam.minimize(softmax_cross_entropy(model(data.images[picks]), data.labels[picks]));
  });
  Progress progress(updates);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const ct::Array order = ct::permutation(data.size());
    for (std::int64_t first = 0; first < data.size(); first += kBatchSize) {
      const double done = (adam.t() + 0.5) / updates;
      adam.hyperparam().alpha = peak_rate * std::min(done / kWarmUp, (1 - done) / (1 - kWarmUp));
      progress.advance(step(order[ct::slice(first, first + kBatchSize)]).array());
    }
  }
  return progress.seconds();
}

double test(const ct::Sequential& model, const Dataset& data) {
  const auto no_graph = ct::no_backprop_mode();
  const auto test_mode = ct::using_config(&ct::Config::train, false);
  double correct = 0;
  for (std::int64_t first = 0; first < data.size(); first += kBatchSize) {
    const ct::Slice picks = ct::slice(first, first + kBatchSize);
    correct += sum(argmax(model(data.images[picks]).array(), 1) == data.labels[picks]).item();
  }
  return correct / data.size();
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Trains a classifier on Fashion-MNIST, or on other images in MNIST's IDX files.");
  std::string kind = "mlp";
  std::string folder = "/usr/share/datasets/fashion-mnist";
  std::string device = "cpu";
  std::uint32_t seed = 0;
  int epochs = 0;
  app.add_option("--epochs", epochs, "Passes over the data; by default 10 for mlp and 5 for cnn")
      ->check(CLI::Range(1, 1'000'000));
  app.option_defaults()->always_capture_default();
  app.add_option("--model", kind, "The network")->check(CLI::IsMember({"mlp", "cnn"}));
  app.add_option("--data", folder, "The folder of the four IDX files, gzipped or not");
  app.add_option("--seed", seed, "The seed of the weights, the order of the images and dropout");
  app.add_option("--device", device, "Where to train: cpu, cuda or cuda:N");
  CLI11_PARSE(app, argc, argv);
  if (epochs == 0) epochs = kind == "mlp" ? 10 : 5;

  const auto there = ct::using_device(device);
  ct::synchronize();  // refuses a missing device before any file is read
  const Dataset training = read_dataset(folder, "train");
  const Dataset testing = read_dataset(folder, "t10k");
  if (training.images[0].shape() != testing.images[0].shape()) {
    throw ct::FileError("the training and test images differ in size");
  }

  ct::seed(seed);
  const ct::Sequential model = make_model(kind, training);
  std::printf("Training the %s on %" PRId64 " images\n", kind.c_str(), training.size());
  const double seconds = train(model, training, epochs, kind == "mlp" ? 2e-3 : 3e-3);
  std::printf("{\"test_accuracy\": %.6f, \"model\": \"%s\", \"epochs\": %d, \"seconds\": %.1f}\n",
              test(model, testing), kind.c_str(), epochs, seconds);
} catch (const ct::Error& error) {
  std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
  return 1;
}
