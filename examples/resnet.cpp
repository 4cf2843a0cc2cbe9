// Classifies an image with a pretrained ResNet-18 from Hugging Face, or fine-tunes it on a folder
// that has a subfolder of images for each class.

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "resnet_model.h"

namespace {

namespace tf = ct::transforms;

constexpr std::int64_t kBatchSize = 16;

struct Flags {
  std::string weights = "timm/resnet18.a1_in1k";
  std::string image;
  std::string labels;
  std::string folder;
  int size = 224;
  int epochs = 3;
  double rate = 1e-3;
};

/// A file, or the name of a model in Hugging Face's cache.
std::string find_weights(const std::string& name) {
  if (std::filesystem::is_regular_file(name) || name.ends_with(".safetensors")) return name;
  const auto variable = [](const char* key, const std::string& otherwise) {
    const char* value = std::getenv(key);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
    return value != nullptr ? value : otherwise;
  };
  const std::string home = variable(
      "HF_HOME", variable("XDG_CACHE_HOME", variable("HOME", "") + "/.cache") + "/huggingface");
  std::string folder = "models--" + name;
  if (const std::size_t slash = folder.find('/'); slash != std::string::npos) {
    folder = folder.substr(0, slash) + "--" + folder.substr(slash + 1);
  }
  folder = variable("HF_HUB_CACHE", home + "/hub") + "/" + folder;
  if (!std::filesystem::exists(folder + "/refs/main")) {
    throw ct::FileError(
        name + " is neither a file nor in Hugging Face's cache. Get it with `hf download " + name +
        " model.safetensors`, which comes with pip's huggingface_hub");
  }
  return folder + "/snapshots/" + ct::load_text(folder + "/refs/main") + "/model.safetensors";
}

ct::Array standardized(const ct::Array& image) {
  return tf::normalize(image, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225});
}

ct::Array middle_of(const ct::Array& image, int size) {
  return standardized(tf::center_crop(tf::scale(image, size), size));
}

void classify(const Flags& flags, const Program& program) {
  const std::string path = find_weights(flags.weights);
  const ct::NamedArrays saved = ct::load_safetensors(path);
  const ResNet18 model(saved.contains("fc.bias") ? saved.at("fc.bias").size() : 1);
  model.take(saved, true);
  std::istringstream lines(flags.labels.empty() ? ct::load_safetensors_metadata(path)["classes"]
                                                : ct::load_text(flags.labels));
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line);) names.push_back(line);

  const auto no_graph = ct::no_backprop_mode();
  const auto test_mode = ct::using_config(&ct::Config::train, false);
  const ct::Variable logits =
      model(expand_dims(middle_of(ct::load_image(flags.image), flags.size), 0));
  ct::save_npy(program.path("logits.npy"), logits.array()[0]);
  const auto [chances, classes] =
      top_k(softmax(logits)[0], std::min<std::int64_t>(5, logits.size()));
  for (std::int64_t rank = 0; rank < classes.size(); ++rank) {
    const int label = classes[rank].item<int>();
    std::printf("%5.1f%%  %d %s\n", 100 * chances[rank].item(), label,
                label < std::ssize(names) ? names[label].c_str() : "");
  }
  print_results({{"class", classes[0].item()}, {"probability", chances[0].item()}});
}

void fine_tune(const Flags& flags, const Program& program) {
  const ct::ImageFolder images(flags.folder);
  if (images.size() < 2) throw ct::FileError(flags.folder + " has too few images to hold any out");
  const auto [training, validation] = ct::split_dataset_random(images, images.size() * 4 / 5, 0);
  const auto augment = [&](ct::Arrays example) {
    const ct::Array crop = tf::random_sized_crop(example[0], flags.size, {.min_area = 0.5});
    return ct::Arrays{standardized(tf::random_flip(crop)), example[1]};
  };
  const auto prepare = [&](ct::Arrays example) {
    return ct::Arrays{middle_of(example[0], flags.size), example[1]};
  };
  ct::SerialIterator batches(ct::TransformDataset(training, augment), kBatchSize, {.threads = 1});
  ct::SerialIterator held_out(ct::TransformDataset(validation, prepare), kBatchSize,
                              {.repeat = false, .shuffle = false});

  ct::Classifier model(ResNet18(std::ssize(images.classes())));
  model.predictor.take(ct::load_safetensors(find_weights(flags.weights)), false);
  ct::Adam adam(model);
  adam.schedule(&ct::AdamOptions::alpha,
                ct::schedules::Cosine(flags.rate, flags.epochs * training.size() / kBatchSize + 1));
  const auto step = [&](const ct::Array& x, const ct::Array& t) { adam.minimize(model(x, t)); };
  const ct::Evaluator validate(held_out,
                               [&](const ct::Array& x, const ct::Array& t) { model(x, t); });
  ct::Trainer trainer(
      batches, step, {.stop = ct::epochs(flags.epochs), .out = program.out(), .keep_snapshots = 1});
  trainer.keep("main", adam);
  trainer.extend(validate);
  const double seconds = program.train(trainer);

  std::string classes;
  for (const std::string& name : images.classes()) classes += name + '\n';
  ct::save_safetensors(program.path("model.safetensors"), model.predictor.state_dict(),
                       {.metadata = {{"classes", classes}}});
  const ct::Observation& last = trainer.progress().log().back().values;
  print_results(
      {{"validation_accuracy", last.at("validation/main/accuracy")}, {"seconds", seconds}});
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Program program("Classifies an image with a pretrained ResNet-18, or fine-tunes it on a folder.");
  program.option("--weights", flags.weights,
                 "A safetensors file, or a name in Hugging Face's cache");
  program.option("--image", flags.image, "A PNG or JPEG file to classify");
  program.option("--labels", flags.labels, "A text file with the name of each class on a line");
  program.option("--fine-tune", flags.folder, "A folder with a subfolder of images for each class");
  program.option("--size", flags.size, "The side, in pixels, to which images are scaled", 32);
  program.option("--epochs", flags.epochs, "Passes over the folder");
  program.option("--rate", flags.rate, "Adam's, at the start");
  return program.run(argc, argv, [&] {
    if (flags.image.empty() == flags.folder.empty())
      throw ct::ValueError("give --image or --fine-tune");
    (flags.folder.empty() ? classify : fine_tune)(flags, program);
  });
}
