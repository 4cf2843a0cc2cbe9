// How a Serializer keeps links and what updates them.

#include "catena/optimizers/lbfgs.h"
#include "io/state_list.h"
#include "links/members.h"
#include "links/values.h"

namespace catena {
namespace {

constexpr const char* kFrozenSuffix = "//frozen";

/// An optimizer's part of a snapshot.
class SavedPart final : public StateSource {
 public:
  SavedPart(SavedValues& saved, std::string prefix) : saved_(saved), prefix_(std::move(prefix)) {}

  bool has(const std::string& key) const override { return saved_.has(prefix_ + key); }
  Array read(const std::string& key, const Shape& shape, Dtype dtype) const override {
    return saved_.take(prefix_ + key, shape, dtype);
  }
  [[noreturn]] void refuse(const std::string& reason) const override {
    saved_.file.refuse("{}", reason);
  }
  Array value_of(const Parameter& param) const override { return staged(param).value; }
  bool will_update(const Parameter& param) const override { return staged(param).is_updated; }

 private:
  SavedValues::Staged staged(const Parameter& param) const {
    const auto found = saved_.staged.find(LinkAccess::identity(param));
    if (found != saved_.staged.end()) return found->second;
    return {param.array(), param.update_enabled()};
  }

  SavedValues& saved_;
  std::string prefix_;
};

template <class Owner>
detail::StateList::Item owner_item(const std::string& key, Owner& owner) {
  return {[key, &owner](NamedArrays& out) {
            for (const auto& [name, array] : SavedState::of(owner)) {
              out[fmt::format("{}/{}", key, name)] = array;
            }
          },
          [key, &owner](SavedValues& saved) {
            const auto on_host = using_device(Device());
            return SavedState::read(SavedPart(saved, key + "/"), owner);
          }};
}

detail::StateList::Item state_item(const std::string& key, const CarriedState& state,
                                   Device device) {
  return {[=](NamedArrays& out) { out[key] = state.get().array(); },
          [=](SavedValues& saved) -> Commit {
            const Array value = saved.take(key);
            return
                [state, there = value.defined() ? value.to(device) : value] { state.set(there); };
          }};
}

/// Not `defined()` if the target has no value and gets none.
Array checked_value(SavedValues& saved, const std::string& key, const LinkValue& target) {
  const Array value = saved.take(key);
  if (!value.defined() && !target.array().defined()) return {};
  const bool takes_saved_shape = value.defined() && !target.array().defined();
  if (takes_saved_shape && !target.fits(value.shape())) {
    saved.file.refuse("the link cannot take the shape {} of \"{}\"", value.shape(), key);
  }
  const Shape& shape = takes_saved_shape ? value.shape() : target.array().shape();
  return saved.take(key, shape, target.dtype()).to(target.device());
}

detail::StateList::Item value_item(const std::string& key, const LinkValue& target) {
  const Parameter* param = target.parameter();
  const auto write = [=](NamedArrays& out) {
    out[key] = target.array();
    if (param != nullptr && !param->update_enabled()) out[key + kFrozenSuffix] = saved_count(1);
  };
  const auto read = [=](SavedValues& saved) -> Commit {
    const Array value = checked_value(saved, key, target);
    const bool is_frozen = saved.has(key + kFrozenSuffix);
    if (is_frozen) saved.take(key + kFrozenSuffix);
    if (param != nullptr) saved.staged[LinkAccess::identity(*param)] = {value, !is_frozen};
    return [=, writable = target]() mutable {
      if (value.defined()) writable.store(value);
      if (param != nullptr) is_frozen ? param->disable_update() : param->enable_update();
    };
  };
  return {write, read};
}

}  // namespace

void serialize_link(const Serializer& serializer, const std::string& key,
                    const std::shared_ptr<detail::LinkMembers>& link) {
  const std::string prefix = detail::StateList::claim(serializer, key) + "/";
  auto& items = detail::StateList::of(serializer).links;
  for (const LinkValue& value : values_of(link)) {
    items.push_back(value_item(prefix + value.name(), value));
  }
  const auto list_states = [&](const std::string& path, const detail::LinkMembers& members) {
    // The newest is first, and the oldest has the number 0.
    auto number = std::distance(members.states.begin(), members.states.end());
    for (const CarriedState& state : members.states) {
      items.push_back(state_item(fmt::format("{}/state{}", path, --number), state, members.device));
    }
  };
  link->for_each_link(list_states, prefix);
  items.push_back({[](NamedArrays& /*out*/) {},
                   [prefix](SavedValues& saved) -> Commit {
                     saved.require_all_taken(prefix);
                     return {};
                   }});
}

void Serializer::operator()(const std::string& key, const CarriedState& state) {
  list_->others.push_back(state_item(detail::StateList::claim(*this, key), state, config().device));
}

void Serializer::operator()(const std::string& key, Link& link) {
  serialize_link(*this, key, LinkAccess::members(link));
}

void Serializer::operator()(const std::string& key, Optimizer& optimizer) {
  const std::string whole = detail::StateList::claim(*this, key);
  Serializer settings = (*this)[key + ":hyperparam"];
  for (const auto& [name, value] : hyperparams_of(optimizer)) settings(name, *value);
  list_->others.push_back(owner_item(whole, optimizer));
}

void Serializer::operator()(const std::string& key, LBFGS& optimizer) {
  list_->others.push_back(owner_item(detail::StateList::claim(*this, key), optimizer));
  (*this)[key + ":hyperparam"]("lr", optimizer.hyperparam().lr);
}

void Serializer::operator()(const std::string& key, ExponentialMovingAverage& average) {
  list_->others.push_back(owner_item(detail::StateList::claim(*this, key), average));
}

}  // namespace catena
