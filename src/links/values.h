#pragma once

#include <string>
#include <vector>

#include "catena/links/link.h"

namespace catena {

/// A parameter or a persistent value, for code that copies, saves or loads both alike. It borrows
/// from its link.
class LinkValue {
 public:
  LinkValue(std::string name, Parameter& param) : name_(std::move(name)), param_(&param) {}
  LinkValue(std::string name, Array& persistent, Dtype dtype, Device device)
      : name_(std::move(name)), persistent_(&persistent), dtype_(dtype), device_(device) {}

  /// The path without a leading slash, as in a file.
  const std::string& name() const { return name_; }
  /// Not `defined()` while it has no shape.
  const Array& array() const { return param_ != nullptr ? param_->array() : *persistent_; }
  /// Null for a persistent value.
  Parameter* parameter() const { return param_; }
  Dtype dtype() const;
  Device device() const;
  bool fits(const Shape& shape) const;

  /// Makes it use this array.
  void bind(const Array& value);
  /// Writes into its array where it can, so that sharers and saved graphs see the change, and
  /// otherwise binds. The value must fit, have the dtype and the device, and be the caller's to
  /// give away.
  void store(const Array& value);

 private:
  std::string name_;
  Parameter* param_ = nullptr;
  Array* persistent_ = nullptr;
  Dtype dtype_ = float32;
  Device device_;
};

std::vector<LinkValue> values_of(const Link& link);
std::vector<LinkValue> values_of(const std::shared_ptr<detail::LinkMembers>& link);
/// The same without the persistent values.
std::vector<LinkValue> parameter_values_of(const std::shared_ptr<detail::LinkMembers>& link);

/// False for a view that repeats elements.
bool is_writable(const Array& array);

}  // namespace catena
