#include "links/values.h"

#include <algorithm>
#include <set>

#include "array/step_recording.h"
#include "catena/array/arithmetic.h"
#include "core/checks.h"
#include "core/function_scope.h"
#include "links/members.h"

namespace catena {
namespace {

void require_names_in(const char* function, const std::vector<LinkValue>& values,
                      const std::vector<LinkValue>& others, const char* which) {
  for (const LinkValue& value : values) {
    if (std::ranges::find(others, value.name(), &LinkValue::name) == others.end()) {
      fail<ValueError>(function, "{} has no \"{}\"", which, value.name());
    }
  }
}

/// The source's array for each target, once it is clear that all fit.
Arrays matching_arrays(const char* function, const std::vector<LinkValue>& targets,
                       const std::vector<LinkValue>& sources) {
  if (!std::ranges::equal(targets, sources, {}, &LinkValue::name, &LinkValue::name)) {
    require_names_in(function, targets, sources, "the source");
    require_names_in(function, sources, targets, "this link");
    fail<ValueError>(function, "a parameter of one link is a persistent value of the other");
  }
  Arrays arrays;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Array& array = arrays.emplace_back(sources[i].array());
    if (array.defined() && !targets[i].fits(array.shape())) {
      fail<ShapeError>(function, "the source's \"{}\" of shape {} does not fit this link's",
                       targets[i].name(), array.shape());
    }
  }
  return arrays;
}

[[noreturn]] void fail_unset(const char* function, const LinkValue& target) {
  fail<ValueError>(function, "the source's \"{}\" has no value yet; call the source once first",
                   target.name());
}

}  // namespace

Dtype LinkValue::dtype() const {
  if (param_ != nullptr) return param_->dtype();
  return persistent_->defined() ? persistent_->dtype() : dtype_;
}

Device LinkValue::device() const {
  if (param_ != nullptr) return param_->device();
  return persistent_->defined() ? persistent_->device() : device_;
}

bool LinkValue::fits(const Shape& shape) const {
  if (param_ != nullptr) return param_->fits(shape);
  return !persistent_->defined() || persistent_->shape() == shape;
}

void LinkValue::bind(const Array& value) {
  if (param_ != nullptr) {
    param_->set_array(value);
  } else {
    desert("load", *persistent_);
    *persistent_ = value;
  }
}

void LinkValue::store(const Array& value) {
  if (array().defined() && array().shape() == value.shape() && is_writable(array())) {
    array().assign(value);
  } else {
    bind(value);
  }
}

std::vector<LinkValue> values_of(const std::shared_ptr<detail::LinkMembers>& link) {
  std::vector<LinkValue> values;
  const auto collect = [&](const std::string& path, detail::LinkMembers& members) {
    for (auto& [name, param] : members.params) values.emplace_back(path + name, param);
    for (auto& [name, entry] : members.persistents) {
      values.emplace_back(path + name, entry.value, entry.dtype, members.device);
    }
  };
  watch_link_tree(link);
  link->for_each_link(collect, "");
  return values;
}

std::vector<LinkValue> values_of(const Link& link) { return values_of(LinkAccess::members(link)); }

std::vector<LinkValue> parameter_values_of(const std::shared_ptr<detail::LinkMembers>& link) {
  std::vector<LinkValue> values = values_of(link);
  std::erase_if(values, [](const LinkValue& value) { return value.parameter() == nullptr; });
  return values;
}

bool is_writable(const Array& array) {
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (array.strides()[axis] == 0 && array.shape()[axis] > 1) return array.size() == 0;
  }
  return true;
}

void Link::copy_params(const Link& source, const CopyParamsOptions& options) {
  const FunctionScope scope("copy_params");
  const auto listed = [&](const Link& link) {
    return options.copy_persistent ? values_of(link)
                                   : parameter_values_of(LinkAccess::members(link));
  };
  std::vector<LinkValue> targets = listed(*this);
  Arrays arrays = matching_arrays("copy_params", targets, listed(source));
  // All are copied first: memory may run out, and the links may share arrays.
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (arrays[i].defined()) {
      arrays[i] = arrays[i].astype(targets[i].dtype()).copy().to(targets[i].device());
    } else if (targets[i].array().defined()) {
      fail_unset("copy_params", targets[i]);
    }
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (arrays[i].defined()) targets[i].store(arrays[i]);
  }
}

void Link::share_params(const Link& source) {
  std::vector<LinkValue> targets = values_of(*this);
  const Arrays arrays = matching_arrays("share_params", targets, values_of(source));
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!arrays[i].defined()) fail_unset("share_params", targets[i]);
    require_same_dtype("share_params", arrays[i].dtype(), targets[i].dtype());
    require_same_device("share_params", arrays[i].device(), targets[i].device());
  }
  for (std::size_t i = 0; i < targets.size(); ++i) targets[i].bind(arrays[i]);
}

void Link::addgrads(const Link& source) {
  const FunctionScope scope("addgrads");
  const std::vector<LinkValue> targets = parameter_values_of(LinkAccess::members(*this));
  const std::vector<LinkValue> sources = parameter_values_of(LinkAccess::members(source));
  matching_arrays("addgrads", targets, sources);
  // Tied parameters come under several names, but a gradient counts once.
  std::set<std::pair<const void*, const void*>> seen;
  std::vector<std::pair<Parameter*, Array>> addends;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    Parameter& to = *targets[i].parameter();
    const Parameter& from = *sources[i].parameter();
    const Array grad = from.grad();
    if (grad.defined() &&
        seen.emplace(LinkAccess::identity(to), LinkAccess::identity(from)).second) {
      addends.emplace_back(&to, grad.astype(to.dtype()).to(to.device()));
    }
  }
  for (const auto& [param, addend] : addends) {
    param->initialize(addend.shape());
    const Array old = param->grad();
    param->set_grad(old.defined() ? old + addend : addend.copy());
  }
}

}  // namespace catena
