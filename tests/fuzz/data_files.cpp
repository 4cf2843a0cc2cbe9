// Images, CIFAR's records, text, vocabularies and logs.

#include <stdexcept>

#include "catena/data/image_datasets.h"
#include "catena/data/text.h"
#include "catena/training/progress.h"
#include "data/image_samples.h"
#include "fuzz/target.h"

namespace catena::test {
namespace {

void write_image_seeds(const std::string& folder) {
  write_seed(folder + "/jpeg", jpeg_sample(exif_sample(6, true)));
  write_seed(folder + "/grey", PngSample{.width = 2, .rows = {"ab", "cd"}}.bytes());
  const std::string chunks = png_chunk("PLTE", "abcdef") + png_chunk("tRNS", "a") +
                             png_chunk("eXIf", exif_sample(3, false));
  write_seed(folder + "/palette", PngSample{3, {"@"}, 1, 3, chunks}.bytes());
}

void read_any_image(const std::string& path) {
  constexpr std::int64_t kFewPixels = 1 << 16;
  const Array image = load_image(path, {.max_pixels = kFewPixels});
  if (image.shape()[0] != 3 || image.size() == 0 || image.size() > 3 * kFewPixels) {
    throw std::logic_error("the image has the shape " + to_string(image.shape()));
  }
}

void write_cifar_seeds(const std::string& folder) {
  write_seed(folder + "/two", '\1' + std::string(3072, 'a') + '\7' + std::string(3072, 'b'));
}

void read_any_cifar(const std::string& path) {
  const int label = load_cifar_file(path)[-1][1].item<int>();
  if (label < 0 || label > 9) throw std::logic_error("a label is out of range");
}

void write_text_seeds(const std::string& folder) {
  write_seed(folder + "/windows", "\uFEFFGröße  der\tWelt\r\n\r\n世界 <unk>\r");
}

void read_any_text(const std::string& path) {
  const std::string text = load_text(path);
  const Vocabulary characters(text, {.unit = TokenUnit::characters});
  if (characters.decode(characters.encode(text)) != text) {
    throw std::logic_error("the characters do not come back");
  }
  Vocabulary(text).encode_lines(text);
}

void write_vocabulary_seeds(const std::string& folder) {
  Vocabulary("a b\nb é\n", {.reserved = {"<pad>"}}).save(folder + "/words");
  Vocabulary("a\"é\n", {.unit = TokenUnit::characters}).save(folder + "/characters");
}

void read_any_vocabulary(const std::string& path) {
  const Vocabulary vocabulary = Vocabulary::load(path);
  for (std::int32_t id = 0; id < vocabulary.size(); ++id) {
    if (vocabulary.find(vocabulary.tokens()[id]) != id) throw std::logic_error("an id is lost");
  }
}

void write_log_seeds(const std::string& folder) {
  write_seed(folder + "/ours", R"({"iteration": 1, "epoch": 0.5, "elapsed_time": 1, "a": "nan"})"
                               "\n"
                               R"({"iteration": 2, "a": -1e3})");
  write_seed(folder + "/chainers", R"([{"iteration": 5, "main/loss": NaN, "b": -Infinity}])");
}

void read_any_log(const std::string& path) {
  for (const LogEntry& entry : load_log(path)) {
    if (entry.iteration < 0) throw std::logic_error("an iteration is negative");
  }
}

const FuzzTarget kImageTarget("image", write_image_seeds, read_any_image);
const FuzzTarget kCifarTarget("cifar", write_cifar_seeds, read_any_cifar);
const FuzzTarget kTextTarget("text", write_text_seeds, read_any_text);
const FuzzTarget kVocabularyTarget("vocabulary", write_vocabulary_seeds, read_any_vocabulary);
const FuzzTarget kLogTarget("log", write_log_seeds, read_any_log);

}  // namespace
}  // namespace catena::test
