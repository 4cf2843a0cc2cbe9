#pragma once

#include <string>

#include "catena/io/numpy.h"
#include "catena/links/link.h"

// A link's parameters and persistent values in Chainer's .npz format, under keys such as "l1/W".
// A path that ends in ".safetensors" is saved in that format. A load knows either by its content,
// and takes keys with dots too: "l1.W".
namespace catena {

class ExponentialMovingAverage;
class LBFGS;
class Optimizer;

/// Writes as `save_npz` does. What has no shape yet is marked as Chainer marks it.
void save(const std::string& path, const Link& link, const SaveOptions& options = {});

struct LoadOptions {
  /// Where the link lies within the file: "predictor/", "updater/model:main/".
  std::string prefix = {};
  /// Refuse a file that has no value for one of the link's keys. Extra keys are always ignored.
  bool strict = true;
};

/// Fills the link, converting between float dtypes, and gives a shape to what has none. A file
/// that is damaged or does not fit throws FileError and changes nothing.
void load(const std::string& path, Link& link, const LoadOptions& options = {});

/// An optimizer's counts and state under Chainer's keys: "t", "epoch", "l1/W/t", "l1/W/m". Its loss
/// scale and float32 copies are saved too, but not its hyperparameters, hooks or link.
void save(const std::string& path, const Optimizer& optimizer, const SaveOptions& options = {});
/// Load the link first if its parameters have no shape yet. A refused file changes nothing.
void load(const std::string& path, Optimizer& optimizer, const LoadOptions& options = {});

/// The same for the history of L-BFGS.
void save(const std::string& path, const LBFGS& optimizer, const SaveOptions& options = {});
void load(const std::string& path, LBFGS& optimizer, const LoadOptions& options = {});

/// The averages under their parameters' keys, beside the link's persistent values, so that the
/// file can be loaded into the link as well.
void save(const std::string& path, const ExponentialMovingAverage& average,
          const SaveOptions& options = {});
void load(const std::string& path, ExponentialMovingAverage& average,
          const LoadOptions& options = {});

}  // namespace catena
