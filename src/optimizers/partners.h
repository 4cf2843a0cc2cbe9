#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "catena/optimizers/optimizer.h"

namespace catena {

/// The processes that train one model together, as an optimizer and a trainer know them. Every
/// rank makes the same calls.
class Partners {
 public:
  virtual ~Partners() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// What each rank has given. The purpose names the call if the ranks are out of step.
  virtual std::vector<std::string> share(const char* purpose, const std::string& own) const = 0;

  /// Goes backward from the loss, releasing its graph, and leaves the mean of all ranks' gradients.
  virtual void go_backward(std::span<const Parameter> params, const Variable& loss) = 0;
  /// The same for the gradients that the parameters have.
  virtual void average(std::span<const Parameter> params) = 0;
};

struct OptimizerAccess {
  /// Null for an optimizer that works alone.
  static const std::shared_ptr<Partners>& partners(const Optimizer& optimizer);
  static void set_partners(Optimizer& optimizer, std::shared_ptr<Partners> partners);
};

}  // namespace catena
