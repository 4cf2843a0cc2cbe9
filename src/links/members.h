#pragma once

#include <cstdint>
#include <forward_list>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "catena/links/link.h"

// What the library's own code may know of links.
namespace catena {

/// Names that are numbers come first and count as numbers, so that "10" follows "9".
struct ByName {
  bool operator()(const std::string& a, const std::string& b) const;
};

/// It stays in place when its link moves, and an optimizer keeps it alive.
struct detail::LinkMembers {
  struct Persistent {
    Array value;
    /// What a value is converted to while there is none.
    Dtype dtype;
  };
  struct Child {
    std::shared_ptr<Link> link;
    std::shared_ptr<LinkMembers> members;
  };

  /// Calls the function on each parameter in the order of `namedparams`, and allocates nothing.
  template <class Function>
  void for_each_param(const Function& function) const {
    for (const auto& [name, param] : params) function(param);
    for (const auto& [name, child] : children) child.members->for_each_param(function);
  }

  /// Calls the function on itself and on all links below it, each with its path.
  template <class Function>
  void for_each_link(const Function& function, const std::string& path = "/") {
    function(path, *this);
    for (const auto& [name, child] : children) {
      child.members->for_each_link(function, path + name + "/");
    }
  }

  std::map<std::string, Parameter, ByName> params;
  std::map<std::string, Persistent, ByName> persistents;
  std::map<std::string, Child, ByName> children;
  std::forward_list<CarriedState> states;
  /// Rises when a call will do something else: a Sequential's layers change, or a link's hooks.
  std::size_t revision = 0;
  /// Where a persistent value goes when it gets its first.
  Device device = config().device;
  /// Parameters that an option left out, for the link's references to point at.
  std::forward_list<Parameter> absent;
  /// The link itself if a shared pointer owns it, so that a graph which calls it again can keep it.
  std::weak_ptr<const Link> self;
};

struct LinkAccess {
  /// Throws ValueError for a link that was moved from.
  static const std::shared_ptr<detail::LinkMembers>& members(const Link& link);
  static void add_child(Link& link, std::string_view name, std::shared_ptr<Link> child) {
    link.add_child(name, std::move(child));
  }
  /// Makes the link another face of the owner.
  static void share_members(Link& link, const Link& owner) { link.members_ = members(owner); }
  /// Sets where a parameter will get its first value.
  static void set_first_device(const Parameter& param, Device device);
  /// What `initialize` calls once it has given the parameter its value. It may be empty.
  static std::function<void()>& after_initialize(const Parameter& param);
  /// The same for all copies of one parameter.
  static const void* identity(const Parameter& param) { return param.state_.get(); }
};

// These outdate a plan that is being recorded once a member is added or rebound: one of the link's
// own, or one of any link below it too.
void watch_link(const std::shared_ptr<detail::LinkMembers>& members);
void watch_link_tree(const std::shared_ptr<detail::LinkMembers>& members);

/// A parameter that never gets a value and is not listed.
Parameter& absent_parameter(Link& link);

/// Returns the size, or throws ValueError if it is below `least`.
std::int64_t checked_size(const char* function, const char* what, std::int64_t size,
                          std::int64_t least = 0);

}  // namespace catena
