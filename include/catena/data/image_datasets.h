#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catena/core/config.h"
#include "catena/data/dataset.h"
#include "catena/data/image.h"

// Labelled images. An example is an image (channels, height, width) and an int32 label. Images are
// floats from 0 to 1, or with the dtype uint8 from 0 to 255. Each reader throws FileError.
namespace catena {

/// A pair of IDX files, gzipped or not: images (count, height, width) or (count, height, width,
/// channels), and labels (count). Only images of bytes are scaled.
Dataset load_idx_dataset(const std::string& images, const std::string& labels,
                         Dtype dtype = config().dtype);

/// The training and the test set, from a folder with the four files of MNIST or of a data set in
/// its form, such as Fashion-MNIST: `train-images-idx3-ubyte.gz` and so on.
DatasetPair load_mnist(const std::string& folder, Dtype dtype = config().dtype);

struct CifarOptions {
  /// 10 for CIFAR-10, 100 for CIFAR-100, or 20 for CIFAR-100 with its coarse labels.
  int classes = 10;
  Dtype dtype = config().dtype;
};

/// One file of CIFAR's binary version, gzipped or not.
Dataset load_cifar_file(const std::string& path, const CifarOptions& options = {});

/// The training and the test set, from the folder `cifar-10-batches-bin` or `cifar-100-binary`, or
/// from the folder that holds it.
DatasetPair load_cifar(const std::string& folder, const CifarOptions& options = {});

struct ImageFolderOptions {
  /// The names of the subfolders, in the order of their labels. By default it is all of them,
  /// sorted. Give a test set the training set's `classes()`, in case it lacks one.
  std::vector<std::string> classes = {};
  /// How to read each file.
  ImageOptions image = {};
};

/// The PNG and JPEG files under a folder that has a subfolder for each class, sorted by class and
/// path. A file is read each time that its example is asked for, and a damaged one throws then.
class ImageFolder : public Dataset {
 public:
  /// Finds the files that end in .png, .jpg, .jpeg, .jpe or .jfif, in either case and at any depth.
  /// Throws FileError if a class has none, unless `options.classes` names it.
  explicit ImageFolder(const std::string& folder, const ImageFolderOptions& options = {});

  /// The name of each label.
  const std::vector<std::string>& classes() const { return classes_; }
  /// The file of each example.
  const std::vector<std::string>& paths() const { return paths_; }
  /// The other files, but for hidden ones and those that systems leave, such as Thumbs.db.
  const std::vector<std::string>& skipped() const { return skipped_; }

 private:
  std::vector<std::string> classes_;
  std::vector<std::string> paths_;
  std::vector<std::string> skipped_;
};

}  // namespace catena
