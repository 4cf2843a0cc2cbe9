#include <cmath>

#include "catena/data/image_datasets.h"
#include "catena/data/serial_iterator.h"
#include "data/image_samples.h"
#include "support/arrays.h"
#include "support/property.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using namespace std::string_literals;
using Names = std::vector<std::string>;

class ImageFiles : public ScratchTest {
 protected:
  Array levels(const std::string& bytes, int channels) const {
    return load_image(write(bytes), {.channels = channels, .dtype = uint8});
  }

  /// One grey pixel.
  void add_image(const std::string& name, char level) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(PngSample{1, {{level}}}.bytes(), name);
  }
};

TEST_F(ImageFiles, WhatIsSavedIsLoaded) {
  for_all(25, [&] {
    const int channels = draw_below(4) + 1;
    const Array image = draw_array({channels, draw(1, 9), draw(1, 9)}, uint8, 0, 255);
    save_png(path(), image);
    require(same_bits(load_image(path(), {.channels = channels, .dtype = uint8}), image));
    save_png(path(), load_image(path(), {.channels = channels}));
    require(same_bits(load_image(path(), {.channels = channels, .dtype = uint8}), image));
  });
  save_png(path(), array<float>({{-1, 0.5, 2}}));
  EXPECT_TRUE(holds(load_image(path(), {.channels = 1}), {0, 128 / 255.0, 1}, 1e-7));
  EXPECT_REFUSED(save_png(path(), full({1, 1}, NAN)), ValueError, "save_png", "NaN");
  EXPECT_REFUSED(save_png(path(), zeros({8, 8, 3})), ShapeError, "save_png", "(8, 8, 3)");
  EXPECT_REFUSED(save_png(path(), zeros({1, 1}, int32)), DtypeError, "save_png", "int32");
}

TEST_F(ImageFiles, EveryKindOfPngGivesTheChannelsThatAreAskedFor) {
  EXPECT_TRUE(holds(levels(PngSample{2, {"\1\2"}}.bytes(), 3), {1, 2, 1, 2, 1, 2}));
  EXPECT_TRUE(holds(levels(PngSample{3, {"\xA0"}, 1}.bytes(), 1), {255, 0, 255}));
  EXPECT_TRUE(holds(levels(PngSample{1, {"\1\2\3\4"}, 8, 6}.bytes(), 3), {1, 2, 3}));
  const std::string palette = png_chunk("PLTE", "\1\2\3\4\5\6") + png_chunk("tRNS", "\7");
  EXPECT_TRUE(
      holds(levels(PngSample{2, {"\1\0"s}, 8, 3, palette}.bytes(), 4), {4, 1, 5, 2, 6, 3, 255, 7}));
  const std::string deep = write(PngSample{2, {"\1\2\xFF\xFF"}, 16}.bytes());
  EXPECT_TRUE(holds(load_image(deep, {.channels = 1, .dtype = float64}), {258 / 65535.0, 1}));
}

TEST_F(ImageFiles, AreTurnedUpright) {
  const Arrays upright{array({{1, 2, 3}, {4, 5, 6}}),   array({{3, 2, 1}, {6, 5, 4}}),
                       array({{6, 5, 4}, {3, 2, 1}}),   array({{4, 5, 6}, {1, 2, 3}}),
                       array({{1, 4}, {2, 5}, {3, 6}}), array({{4, 1}, {5, 2}, {6, 3}}),
                       array({{6, 3}, {5, 2}, {4, 1}}), array({{3, 6}, {2, 5}, {1, 4}}),
                       array({{1, 2, 3}, {4, 5, 6}})};
  for (int orientation = 1; orientation <= 9; ++orientation) {
    const std::string exif = png_chunk("eXIf", exif_sample(orientation, orientation % 2 == 0));
    const Array image = levels(PngSample{3, {"\1\2\3", "\4\5\6"}, 8, 0, exif}.bytes(), 1);
    EXPECT_TRUE(same_bits(image[0].astype(int32), upright[orientation - 1])) << orientation;
  }
  const Array photo = levels(jpeg_sample(exif_sample(6, false)) + "a trailer", 3);
  EXPECT_EQ(photo.shape(), (Shape{3, 16, 8}));
  EXPECT_TRUE(holds(photo[{slice(), 0, 0}], {255, 0, 0}, 0, 2));
  EXPECT_TRUE(holds(photo[{slice(), 15, 0}], {0, 0, 255}, 0, 2));
  EXPECT_EQ(levels(jpeg_sample("MM damaged"), 1).shape(), (Shape{1, 8, 16}));
}

TEST_F(ImageFiles, ThatAreDamagedOrTooLargeAreRefused) {
  const std::string png = PngSample{2, {"\1\2"}}.bytes();
  const std::string jpeg = jpeg_sample();
  for (const std::string& whole : {png, jpeg}) {
    for (std::size_t size = 8; size < whole.size(); size += 3) {
      EXPECT_REFUSED(levels(whole.substr(0, size), 3), FileError, "load_image", "cut short");
    }
  }
  const auto changed = [&](std::string bytes, const char* mark, int offset, char value) {
    bytes[bytes.find(mark) + offset] = value;
    return levels(bytes, 3);
  };
  EXPECT_REFUSED(changed(png, "IDAT", 8, 9), FileError, "load_image", "checksum");
  EXPECT_REFUSED(changed(jpeg, "\xFF\xC4", 20, '\xFE'), FileError, "load_image", "too long");
  EXPECT_REFUSED(changed(jpeg, "\xFF\xC4", 1, '\xFE'), FileError, "load_image", "is missing");
  EXPECT_REFUSED(changed(jpeg, "\xFF\xC0", 1, '\xC9'), FileError, "load_image", "arithmetic");
  EXPECT_REFUSED(levels("RIFF....WEBPVP8 ", 3), FileError, "load_image", "WebP");
  EXPECT_REFUSED(levels("<html>", 3), FileError, "load_image", "not a PNG or JPEG");
  EXPECT_REFUSED(load_image(write(jpeg), {.max_pixels = 127}), FileError, "load_image", "16 x 8");
  EXPECT_REFUSED(levels(PngSample{~0U, {""}, 8, 0, "", ~0U}.bytes(), 3), FileError, "load_image",
                 "max_pixels");
  EXPECT_REFUSED(levels(PngSample{9000, {""}, 8, 0, "", 9000}.bytes(), 3), FileError, "load_image",
                 "too small");
  EXPECT_REFUSED(levels(png, 5), ValueError, "load_image", "channels");
}

TEST_F(ImageFiles, InFoldersAreSortedAndLabelled) {
  add_image("dog/b.PNG", 4);
  add_image("dog/a/deep.png", 3);
  add_image("cat/z.JPG", 2);  // the name does not decide the format
  add_image("cat/a.png", 1);
  for (const char* litter : {"cat/._a.png", "cat/Thumbs.db", ".cache/a.png", "__MACOSX/cat/a.png",
                             "dog/c.webp", "README"}) {
    add_image(litter, 0);
  }
  const ImageFolder pets(folder, {.image = {.channels = 1, .dtype = uint8}});
  EXPECT_EQ(pets.classes(), (Names{"cat", "dog"}));
  EXPECT_EQ(pets.paths()[2], path("dog/a/deep.png"));
  EXPECT_EQ(pets.skipped(), (Names{path("README"), path("dog/c.webp")}));
  const Arrays all = SerialIterator(pets, 9, {.repeat = false, .shuffle = false}).next();
  EXPECT_TRUE(holds(all[0], {1, 2, 3, 4}));
  EXPECT_TRUE(same_bits(all[1], array({0, 0, 1, 1})));

  EXPECT_TRUE(holds(ImageFolder(folder, {.classes = {"ant", "dog", "cat"}})[-1][1], {2}));
  EXPECT_REFUSED(ImageFolder(folder, {.classes = {"dog"}}), FileError, "ImageFolder", "cat");
  EXPECT_REFUSED(ImageFolder(path("cat")), FileError, "ImageFolder", "subfolder");
  EXPECT_REFUSED(ImageFolder(path("none")), FileError, "ImageFolder", "No such");
  std::filesystem::create_directory(path("emu"));
  EXPECT_REFUSED(ImageFolder(folder), FileError, "ImageFolder", "emu has no PNG");
  std::filesystem::create_directory_symlink(folder, path("emu/loop"));
  EXPECT_REFUSED(ImageFolder(folder), FileError, "ImageFolder", "link back");
}

TEST_F(ImageFiles, OfMnistGoByEitherName) {
  const std::string images = "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\0\x33\x66\xFF"s;
  const std::string labels = "\0\0\x08\1\0\0\0\2\7\3"s;
  write(images, "train-images-idx3-ubyte");
  write(labels, "train-labels.idx1-ubyte");
  write(images, "t10k-images-idx3-ubyte.gz");
  EXPECT_REFUSED(load_mnist(folder), FileError, "load_mnist", "t10k-labels-idx1-ubyte");
  const std::string label_file = write(labels, "t10k-labels-idx1-ubyte");
  const auto [train, test] = load_mnist(folder);
  const Arrays batch = SerialIterator(train, 2, {.shuffle = false}).next();
  EXPECT_TRUE(is_like(batch[0], {2, 1, 1, 2}, float32));
  EXPECT_TRUE(holds(batch[0], {0, 0.2, 0.4, 1}, 1e-7));
  EXPECT_TRUE(same_bits(batch[1], array({7, 3})));
  EXPECT_TRUE(same_bits(test[1][0], batch[0][1]));
  EXPECT_REFUSED(load_idx_dataset(label_file, label_file), FileError, "load_idx_dataset", "axes");
  EXPECT_REFUSED(load_idx_dataset(write(images), path()), FileError, "load_idx_dataset",
                 "each of 2 images");
}

TEST_F(ImageFiles, OfCifarHoldLabelsAndPlanes) {
  std::string planes = std::string(1024, 1) + std::string(1024, 2) + std::string(1024, 3);
  planes[1024 + 32 * 5 + 7] = 9;
  std::filesystem::create_directory(path("cifar-10-batches-bin"));
  for (const char batch : {1, 2, 3, 4, 5}) {
    write(batch + planes, "cifar-10-batches-bin/data_batch_" + std::to_string(batch) + ".bin");
  }
  const std::string ten = write('\11' + planes, "cifar-10-batches-bin/test_batch.bin");
  const auto [train, test] = load_cifar(folder, {.dtype = uint8});
  EXPECT_TRUE(holds(SerialIterator(train, 5, {.shuffle = false}).next()[1], {1, 2, 3, 4, 5}));
  EXPECT_TRUE(holds(test[0][0][{slice(), 5, 7}], {1, 9, 3}));

  EXPECT_REFUSED(load_cifar(folder, {.classes = 100}), FileError, "load_cifar", "train.bin");
  const std::string hundred = write("\x13\x63" + planes, "train.bin");
  write("\1\2" + planes, "test.bin");
  EXPECT_TRUE(holds(load_cifar(folder, {.classes = 100}).first[0][1], {99}));
  EXPECT_TRUE(holds(load_cifar_file(hundred, {.classes = 20})[0][1], {19}));
  EXPECT_REFUSED(load_cifar_file(hundred), FileError, "load_cifar_file", "3074", "classes");
  EXPECT_REFUSED(load_cifar_file(write('\12' + planes)), FileError, "load_cifar_file", "label 10");
  EXPECT_REFUSED(load_cifar_file(ten, {.classes = 7}), ValueError, "load_cifar_file", "not 7");
}

}  // namespace
}  // namespace catena::test
