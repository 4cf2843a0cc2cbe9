#pragma once

#include <algorithm>
#include <map>

#include "program.h"

// ResNet-18 (He, Zhang, Ren and Sun, 2016), with the names that timm and torchvision give its
// parts.

inline ct::Convolution2D convolution(int in, int out, int size, int stride = 1) {
  return {in, out, size, {.stride = stride, .pad = size / 2, .bias = false}};
}

inline ct::BatchNormalization normalization(int size) {
  return ct::BatchNormalization(size, {.eps = 1e-5});
}

class Block : public ct::Link {
 public:
  Block(int in, int out)
      : conv1_(add("conv1", convolution(in, out, 3, out / in))),
        bn1_(add("bn1", normalization(out))),
        conv2_(add("conv2", convolution(out, out, 3))),
        bn2_(add("bn2", normalization(out))),
        downsample_(add("downsample", in == out ? ct::Sequential()
                                                : ct::Sequential{convolution(in, out, 1, 2),
                                                                 normalization(out)})) {}

  ct::Variable operator()(const ct::Variable& x) const {
    return relu(bn2_(conv2_(relu(bn1_(conv1_(x))))) + downsample_(x));
  }

 private:
  ct::Convolution2D& conv1_;
  ct::BatchNormalization& bn1_;
  ct::Convolution2D& conv2_;
  ct::BatchNormalization& bn2_;
  ct::Sequential& downsample_;
};

class ResNet18 : public ct::Link {
 public:
  explicit ResNet18(std::int64_t classes) : fc_(add("fc", ct::Linear(512, classes))) {
    for (int layer = 1, in = 64, out = 64; layer <= 4; ++layer, in = out, out *= 2) {
      layers_.push_back(
          &add("layer" + std::to_string(layer), ct::Sequential{Block(in, out), Block(out, out)}));
    }
  }

  ct::Variable operator()(const ct::Variable& images) const {
    ct::Variable x =
        max_pooling_2d(relu(bn1_(conv1_(images))), 3, {.stride = 2, .pad = 1, .cover_all = false});
    for (const ct::Sequential* layer : layers_) x = (*layer)(x);
    return fc_(mean(x, {2, 3}));
  }

  /// The model's own arrays under PyTorch's keys, such as "layer1.0.bn1.running_mean".
  ct::NamedArrays state_dict() const {
    const std::map<std::string, std::string> ends{{"W", "weight"},
                                                  {"b", "bias"},
                                                  {"gamma", "weight"},
                                                  {"beta", "bias"},
                                                  {"avg_mean", "running_mean"},
                                                  {"avg_var", "running_var"},
                                                  {"N", "num_batches_tracked"}};
    const auto key_of = [&](std::string name) {
      std::ranges::replace(name, '/', '.');
      const std::size_t last = name.rfind('.');
      return name.substr(1, last) + ends.at(name.substr(last + 1));
    };
    ct::NamedArrays arrays;
    for (const auto& [name, param] : namedparams()) arrays[key_of(name)] = param.array();
    for (const auto& [name, value] : namedpersistents()) arrays[key_of(name)] = *value;
    return arrays;
  }

  /// Without `with_head`, the last layer keeps its random weights.
  void take(const ct::NamedArrays& saved, bool with_head) const {
    for (const auto& [key, own] : state_dict()) {
      if (key.ends_with("num_batches_tracked") || (!with_head && key.starts_with("fc."))) continue;
      if (!saved.contains(key) || saved.at(key).shape() != own.shape()) {
        throw ct::FileError("the weights are not a ResNet-18's: they need " + key + " of shape " +
                            to_string(own.shape()));
      }
      own.assign(saved.at(key));
    }
  }

 private:
  ct::Convolution2D& conv1_ = add("conv1", convolution(3, 64, 7, 2));
  ct::BatchNormalization& bn1_ = add("bn1", normalization(64));
  std::vector<const ct::Sequential*> layers_;
  ct::Linear& fc_;
};
