// A variational autoencoder (Kingma and Welling, 2014) on Fashion-MNIST, written with
// distributions. It ends by drawing a grid of images from its prior.

#include "program.h"

namespace {

namespace dist = ct::distributions;

constexpr std::int64_t kUnits = 400;
constexpr std::int64_t kLatents = 16;
constexpr std::int64_t kBatchSize = 100;
constexpr std::int64_t kGridRows = 8;
constexpr std::int64_t kGridColumns = 16;

class Autoencoder : public ct::Link {
 public:
  explicit Autoencoder(std::int64_t pixels)
      : encoder_(add("encoder", network(pixels, 2 * kLatents))),
        decoder_(add("decoder", network(kLatents, pixels))) {}

  /// Minus the evidence lower bound of an image, in nats.
  ct::Variable loss(const ct::Variable& images) const {
    const ct::Variable x = images.reshape({images.shape()[0], -1});
    const ct::Variables halves = split_axis(encoder_(x), 2, 1);
    const dist::Normal posterior(halves[0], {.log_scale = halves[1]});
    const ct::Variable divergence = mean(sum(kl_divergence(posterior, dist::Normal(0, 1)), 1));
    ct::report("divergence", divergence);
    return divergence - mean(sum(likelihood(posterior.sample()).log_prob(x), 1));
  }

  dist::Bernoulli likelihood(const ct::Variable& z) const {
    return dist::Bernoulli({.logit = decoder_(z)});
  }

 private:
  static ct::Sequential network(std::int64_t in, std::int64_t out) {
    return {ct::Linear(in, kUnits), ct::relu, ct::Linear(kUnits, kUnits), ct::relu,
            ct::Linear(kUnits, out)};
  }

  ct::Sequential& encoder_;
  ct::Sequential& decoder_;
};

/// `image` is (channels, height, width).
ct::Array grid_of_samples(const Autoencoder& model, const ct::Shape& image) {
  const ct::Array means =
      model.likelihood(ct::normal({kGridRows * kGridColumns, kLatents})).mean().array();
  return means.reshape({kGridRows, kGridColumns, image[0], image[1], image[2]})
      .transpose({2, 0, 3, 1, 4})
      .reshape({image[0], kGridRows * image[1], kGridColumns * image[2]});
}

}  // namespace

int main(int argc, char** argv) {
  std::string data = "/usr/share/datasets/fashion-mnist";
  int epochs = 10;
  Program program("Trains a variational autoencoder on Fashion-MNIST, and draws samples from it.");
  program.option("--data", data, "The folder of the four IDX files, gzipped or not");
  program.option("--epochs", epochs, "Passes over the images");
  return program.run(argc, argv, [&] {
    const auto [all, test] = ct::load_mnist(data);
    const auto [training, validation] = ct::split_dataset(all, all.size() * 11 / 12);
    const ct::Shape image = all[0][0].shape();
    Autoencoder model(image.elements());
    ct::Adam adam(model);
    adam.schedule(&ct::AdamOptions::alpha,
                  ct::schedules::Cosine(2e-3, epochs * training.size() / kBatchSize + 1));
    const auto loss = [&](const ct::Variable& x, const ct::Variable& /*label*/) {
      return model.loss(x);
    };
    const auto step = ct::static_graph(
        [&](const ct::Variable& x, const ct::Variable& t) { return adam.minimize(loss(x, t)); });

    ct::SerialIterator batches(training, kBatchSize);
    ct::SerialIterator held_out(validation, kBatchSize, {.repeat = false, .shuffle = false});
    ct::SerialIterator unseen(test, kBatchSize, {.repeat = false, .shuffle = false});
    ct::Trainer trainer(batches, step, {.stop = ct::epochs(epochs), .out = program.out()});
    trainer.keep("main", adam);
    trainer.extend(ct::Evaluator(held_out, loss));
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), model);
    ct::save_png(program.path("samples.png"), grid_of_samples(model, image));
    print_results(
        {{"test_loss", ct::Evaluator(unseen, loss).evaluate().at("loss")}, {"seconds", seconds}});
  });
}
