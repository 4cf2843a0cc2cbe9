#include "catena/data/image_datasets.h"

#include <cstring>
#include <filesystem>

#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"
#include "catena/io/idx.h"
#include "data/examples.h"
#include "data/pixels.h"
#include "io/whole_file.h"

namespace catena {
namespace {

/// Stays as it was stored, which for bytes is a quarter of the memory, and scales each batch.
class StoredImages final : public detail::Examples {
 public:
  StoredImages(Array images, Array labels, Dtype dtype)
      : Examples(labels.size()),
        images_(std::move(images)),
        labels_(std::move(labels)),
        dtype_(dtype) {}

  Arrays get(std::int64_t index) const override {
    return {data::scaled_pixels(images_[index].copy(), dtype_), labels_[index].copy()};
  }

  Arrays gather(std::span<const std::int64_t> indices) const override {
    return {data::scaled_pixels(data::take_rows(images_, indices), dtype_),
            data::take_rows(labels_, indices)};
  }

 private:
  Array images_;
  Array labels_;
  Dtype dtype_;
};

/// The first of the names, with or without ".gz", that is a file in the folder.
std::string find_dataset_file(const io::Origin& folder, const std::vector<std::string>& names,
                              const char* advice) {
  std::error_code unreadable;
  if (!std::filesystem::is_directory(folder.name, unreadable)) {
    folder.refuse("there is no such folder");
  }
  for (const std::string& name : names) {
    for (const char* suffix : {"", ".gz"}) {
      const auto path = std::filesystem::path(folder.name) / (name + suffix);
      if (std::filesystem::is_regular_file(path, unreadable)) return path;
    }
  }
  folder.refuse("it has no {} or {}.gz{}", names[0], names[0], advice);
}

void check_cifar_options(const char* function, const CifarOptions& options) {
  data::require_pixel_dtype(function, options.dtype);
  if (options.classes != 10 && options.classes != 20 && options.classes != 100) {
    fail<ValueError>(function, "the classes must be 10, 20 or 100, not {}", options.classes);
  }
}

/// The images and the labels. A record is its labels, a byte each, and then three planes.
Arrays read_cifar_records(const io::Origin& file, int classes) {
  constexpr std::int64_t kImageBytes = 3 * 32 * 32;
  const std::vector<int> label_ends = classes == 10 ? std::vector{10} : std::vector{20, 100};
  const std::int64_t record_bytes = std::ssize(label_ends) + kImageBytes;
  const std::string bytes = io::read_whole_file(file);
  if (bytes.empty() || std::ssize(bytes) % record_bytes != 0) {
    file.refuse(
        "its {} bytes are not records of {}: it is cut short, or not the binary version of "
        "CIFAR-{} (see the option `classes`)",
        bytes.size(), record_bytes, label_ends.back());
  }
  const std::int64_t count = std::ssize(bytes) / record_bytes;
  const Array images = empty({count, 3, 32, 32}, uint8, Device());
  const Array labels = empty({count}, int32, Device());
  for (std::int64_t i = 0; i < count; ++i) {
    const char* next = bytes.data() + i * record_bytes;
    for (const int end : label_ends) {
      const int label = static_cast<unsigned char>(*next++);
      if (label >= end) file.refuse("image {} has the label {}, of {} classes", i, label, end);
      if (end == classes) labels.mutable_data<std::int32_t>()[i] = label;
    }
    std::memcpy(images.mutable_data<std::uint8_t>() + i * kImageBytes, next, kImageBytes);
  }
  return {images, labels};
}

}  // namespace

Dataset load_idx_dataset(const std::string& images, const std::string& labels, Dtype dtype) {
  data::require_pixel_dtype("load_idx_dataset", dtype);
  const auto on_host = using_device(Device());
  const io::Origin image_file{"load_idx_dataset", images};
  const io::Origin label_file{"load_idx_dataset", labels};
  const Array x = load_idx(images);
  const Array t = load_idx(labels);
  if (x.ndim() != 3 && x.ndim() != 4) {
    image_file.refuse("images have 3 or 4 axes, but its shape is {}", x.shape());
  }
  if (dtype == uint8 && x.dtype() != uint8) {
    image_file.refuse("it holds {}, which would not survive as uint8", x.dtype());
  }
  if (t.shape() != Shape{x.shape()[0]} || !is_integer(t.dtype())) {
    label_file.refuse("it holds {} of shape {}, not an integer for each of {} images", t.dtype(),
                      t.shape(), x.shape()[0]);
  }
  const Array planes = x.ndim() == 3 ? expand_dims(x, 1) : moveaxis(x, 3, 1).contiguous();
  return detail::Examples::make<StoredImages>(planes, t.astype(int32), dtype);
}

DatasetPair load_mnist(const std::string& folder, Dtype dtype) {
  data::require_pixel_dtype("load_mnist", dtype);
  const auto find = [&](const std::string& stem, const std::string& kind) {
    return find_dataset_file({"load_mnist", folder}, {stem + "-" + kind, stem + "." + kind}, "");
  };
  const auto read = [&](const std::string& part) {
    const std::string images = find(part + "-images", "idx3-ubyte");
    return load_idx_dataset(images, find(part + "-labels", "idx1-ubyte"), dtype);
  };
  return {read("train"), read("t10k")};
}

Dataset load_cifar_file(const std::string& path, const CifarOptions& options) {
  check_cifar_options("load_cifar_file", options);
  const Arrays records = read_cifar_records({"load_cifar_file", path}, options.classes);
  return detail::Examples::make<StoredImages>(records[0], records[1], options.dtype);
}

DatasetPair load_cifar(const std::string& folder, const CifarOptions& options) {
  check_cifar_options("load_cifar", options);
  const bool is_ten = options.classes == 10;
  const std::string inner = is_ten ? "cifar-10-batches-bin/" : "cifar-100-binary/";
  const auto read = [&](const std::vector<std::string>& names) {
    Arrays images;
    Arrays labels;
    for (const std::string& name : names) {
      const std::string path = find_dataset_file(
          {"load_cifar", folder}, {name, inner + name},
          ". Unpack CIFAR's binary version there, and for CIFAR-100 set the option `classes`");
      const Arrays records = read_cifar_records({"load_cifar", path}, options.classes);
      images.push_back(records[0]);
      labels.push_back(records[1]);
    }
    return detail::Examples::make<StoredImages>(concatenate(images), concatenate(labels),
                                                options.dtype);
  };
  if (!is_ten) return {read({"train.bin"}), read({"test.bin"})};
  return {read({"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                "data_batch_5.bin"}),
          read({"test_batch.bin"})};
}

}  // namespace catena
