#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "catena/array/array.h"

// What a file holds of an optimizer or a moving average. io/ reads and writes it.
namespace catena {

class ExponentialMovingAverage;
class LBFGS;
class Optimizer;

using StateArrays = std::map<std::string, Array>;

/// A file that is being loaded. Every refusal throws FileError.
class StateSource {
 public:
  /// Whether the key is there, and is not Chainer's mark for no value.
  virtual bool has(const std::string& key) const = 0;
  /// A new array on the CPU. It is not `defined()` if the key is missing and the load not strict.
  virtual Array read(const std::string& key, const Shape& shape, Dtype dtype) const = 0;
  [[noreturn]] virtual void refuse(const std::string& reason) const = 0;

  /// A count, or `otherwise` if it may be missing and is.
  std::int64_t read_count(const std::string& key, std::int64_t otherwise) const;

 protected:
  ~StateSource() = default;
};

/// A `load` that throws has changed nothing.
struct SavedState {
  static StateArrays of(const Optimizer& optimizer);
  static StateArrays of(const LBFGS& optimizer);
  static StateArrays of(const ExponentialMovingAverage& average);
  static void load(const StateSource& source, Optimizer& optimizer);
  static void load(const StateSource& source, LBFGS& optimizer);
  static void load(const StateSource& source, ExponentialMovingAverage& average);
};

/// A count as files hold it.
Array saved_count(std::int64_t count);

}  // namespace catena
