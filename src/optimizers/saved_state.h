#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "catena/links/parameter.h"

// What a file holds of an optimizer or a moving average. io/ reads and writes it.
namespace catena {

class ExponentialMovingAverage;
class LBFGS;
class Optimizer;
namespace detail {
struct LinkMembers;
}

using StateArrays = std::map<std::string, Array>;

/// A file that is being loaded. Every refusal throws FileError.
class StateSource {
 public:
  /// Whether the key is there, and is not Chainer's mark for no value.
  virtual bool has(const std::string& key) const = 0;
  /// A new array on the CPU. It is not `defined()` if the key is missing and the load not strict.
  virtual Array read(const std::string& key, const Shape& shape, Dtype dtype) const = 0;
  [[noreturn]] virtual void refuse(const std::string& reason) const = 0;
  // What a parameter will be once the load is complete, which may fill its link too.
  virtual Array value_of(const Parameter& param) const { return param.array(); }
  virtual bool will_update(const Parameter& param) const { return param.update_enabled(); }

  /// A count, or `otherwise` if it may be missing and is.
  std::int64_t read_count(const std::string& key, std::int64_t otherwise) const;

 protected:
  ~StateSource() = default;
};

/// Stores what has been read and checked.
using Commit = std::function<void()>;

/// `read` changes nothing.
struct SavedState {
  static StateArrays of(const Optimizer& optimizer);
  static StateArrays of(const LBFGS& optimizer);
  static StateArrays of(const ExponentialMovingAverage& average);
  [[nodiscard]] static Commit read(const StateSource& source, Optimizer& optimizer);
  [[nodiscard]] static Commit read(const StateSource& source, LBFGS& optimizer);
  [[nodiscard]] static Commit read(const StateSource& source, ExponentialMovingAverage& average);

  static std::shared_ptr<detail::LinkMembers> target(const Optimizer& optimizer);
  static std::shared_ptr<detail::LinkMembers> target(const LBFGS& optimizer);
};

/// The numbers among the settings of a built-in rule, by name. Of another rule, none.
std::map<std::string, double*> hyperparams_of(Optimizer& optimizer);

/// A count as files hold it.
Array saved_count(std::int64_t count);

}  // namespace catena
