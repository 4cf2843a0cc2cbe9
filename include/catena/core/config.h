#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "catena/core/device.h"
#include "catena/core/dtype.h"

namespace catena {

/// Settings of the calling thread. Every thread starts from these defaults.
struct Config {
  /// Training mode, for dropout and batch normalisation.
  bool train = true;
  /// Whether functions record the graph.
  bool enable_backprop = true;
  /// Throw NanError from the first function whose forward or backward pass makes a NaN.
  bool debug = false;
  /// The dtype of new arrays and parameters where none is given.
  Dtype dtype = float32;
  /// Off, functions are composed from the basic primitives alone. For checking a back end.
  bool fast_paths = true;
  /// The device of new arrays and parameters where none is given.
  Device device = {};
  /// Whether a GPU's float32 products and convolutions may round their factors to TF32, which has
  /// 10 bits of fraction and is several times as fast.
  bool tf32 = false;
  /// Whether a GPU must give the same bits on every run. The CPU always does.
  bool deterministic = false;
  /// The half type of mixed precision, if that is on. See `mixed_precision`.
  std::optional<Dtype> product_dtype = {};
  /// Whether `forget` is running a function for the second time. Side effects should be skipped.
  bool in_recomputing = false;
};

/// The settings of the calling thread.
Config& config();

/// Changes one setting and puts the old value back when it goes out of scope.
template <class T>
class [[nodiscard]] ConfigScope {
 public:
  ConfigScope(T& setting, T value) : setting_(setting), old_(std::exchange(setting, value)) {}
  ConfigScope(const ConfigScope&) = delete;
  ConfigScope& operator=(const ConfigScope&) = delete;
  ~ConfigScope() { setting_ = old_; }

 private:
  T& setting_;
  T old_;
};

/// `auto scope = using_config(&Config::train, false);`
template <class T>
ConfigScope<T> using_config(T Config::*setting, std::type_identity_t<T> value) {
  return {config().*setting, value};
}

/// `auto scope = no_backprop_mode();` stops the recording of the graph, but not training mode.
inline ConfigScope<bool> no_backprop_mode() {
  return using_config(&Config::enable_backprop, false);
}

/// Records the graph again, inside a `no_backprop_mode`.
inline ConfigScope<bool> force_backprop_mode() {
  return using_config(&Config::enable_backprop, true);
}

/// `auto scope = using_device("cuda");` puts new arrays and parameters there.
inline ConfigScope<Device> using_device(Device device) {
  return using_config(&Config::device, device);
}

/// In this scope, products and convolutions of float32 variables run in float16 or bfloat16 and
/// return that type. Where it meets float32, and in losses, sums and softmax, it becomes float32.
/// Parameters and their gradients stay float32.
ConfigScope<std::optional<Dtype>> mixed_precision(Dtype dtype = bfloat16);

}  // namespace catena
