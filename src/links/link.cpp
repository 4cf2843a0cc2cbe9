#include "catena/links/link.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "catena/array/creation.h"
#include "core/fail.h"
#include "core/function_scope.h"
#include "links/members.h"

namespace catena {
namespace {

using detail::LinkMembers;

LinkMembers& members_of(const Link& link) { return *LinkAccess::members(link); }

/// For a walk over all members, which a plan repeats only while they are the same.
LinkMembers& tree_of(const Link& link) {
  watch_link_tree(LinkAccess::members(link));
  return members_of(link);
}

std::string checked_name(const LinkMembers& members, std::string_view text) {
  std::string name(text);
  if (name.empty() || name.find('/') != std::string::npos) {
    fail<ValueError>("add", "the name \"{}\" is empty or has a \"/\"", name);
  }
  if (members.params.contains(name) || members.persistents.contains(name) ||
      members.children.contains(name)) {
    fail<ValueError>("add", "the name \"{}\" is taken", name);
  }
  return name;
}

}  // namespace

bool ByName::operator()(const std::string& a, const std::string& b) const {
  const auto key = [](const std::string& name) {
    const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
    return std::tuple(is_number ? name.size() : std::string::npos, std::string_view(name));
  };
  return key(a) < key(b);
}

const std::shared_ptr<LinkMembers>& LinkAccess::members(const Link& link) {
  if (!link.members_) fail<ValueError>("Link", "it was moved from");
  return link.members_;
}

Parameter& absent_parameter(Link& link) {
  return members_of(link).absent.emplace_front(Initializer(0));
}

std::int64_t checked_size(const char* function, const char* what, std::int64_t size,
                          std::int64_t least) {
  // Sizes are multiplied in pairs, which must not overflow.
  if (size < least || size > INT32_MAX) {
    fail<ValueError>(function, "{} must be from {} to {}, but is {}", what, least, INT32_MAX, size);
  }
  return size;
}

Link::Link() : members_(std::make_shared<LinkMembers>()) {}

void Link::add_child(std::string_view name, std::shared_ptr<Link> child) {
  LinkMembers& own = members_of(*this);
  auto members = LinkAccess::members(*child);
  own.children.emplace(checked_name(own, name),
                       LinkMembers::Child{std::move(child), std::move(members)});
}

Parameter& Link::add(std::string_view name, const Parameter& param) {
  LinkMembers& own = members_of(*this);
  return own.params.emplace(checked_name(own, name), param).first->second;
}

Array& Link::add_persistent(std::string_view name, Array value) {
  Array& stored = add_persistent(name, value.dtype());
  return stored = std::move(value);
}

Array& Link::add_persistent(std::string_view name, Dtype dtype) {
  LinkMembers& own = members_of(*this);
  return own.persistents.emplace(checked_name(own, name), LinkMembers::Persistent{{}, dtype})
      .first->second.value;
}

CarriedState Link::add_state() { return members_of(*this).states.emplace_front(); }

std::vector<NamedParameter> Link::namedparams() const {
  std::vector<NamedParameter> result;
  tree_of(*this).for_each_link([&](const std::string& path, const LinkMembers& members) {
    for (const auto& [name, param] : members.params) result.push_back({path + name, param});
  });
  return result;
}

std::vector<NamedPersistent> Link::namedpersistents() const {
  std::vector<NamedPersistent> result;
  tree_of(*this).for_each_link([&](const std::string& path, LinkMembers& members) {
    for (auto& [name, entry] : members.persistents) result.push_back({path + name, &entry.value});
  });
  return result;
}

Parameters Link::params() const {
  Parameters result;
  std::unordered_set<const void*> seen;
  tree_of(*this).for_each_param([&](const Parameter& param) {
    if (seen.insert(LinkAccess::identity(param)).second) result.push_back(param);
  });
  return result;
}

std::vector<NamedLink> Link::namedlinks() {
  std::vector<NamedLink> result;
  watch_link_tree(LinkAccess::members(*this));
  const auto visit = [&](const auto& self, Link& link, const std::string& path) -> void {
    result.push_back({path.empty() ? "/" : path, &link});
    for (const auto& [name, child] : members_of(link).children) {
      self(self, *child.link, std::string(path).append("/").append(name));
    }
  };
  visit(visit, *this, "");
  return result;
}

std::vector<Link*> Link::links() {
  std::vector<Link*> result;
  std::unordered_set<const Link*> seen;
  for (const NamedLink& each : namedlinks()) {
    if (seen.insert(each.link).second) result.push_back(each.link);
  }
  return result;
}

std::vector<Link*> Link::children() {
  std::vector<Link*> result;
  for (const auto& [name, child] : tree_of(*this).children) result.push_back(child.link.get());
  return result;
}

std::int64_t Link::count_params() const {
  std::int64_t count = 0;
  for (const Parameter& param : params()) count += param.is_initialized() ? param.size() : 0;
  return count;
}

void Link::cleargrads() const {
  tree_of(*this).for_each_param([](const Parameter& param) { param.cleargrad(); });
}

void Link::zerograds() const {
  const FunctionScope scope("zerograds");
  tree_of(*this).for_each_param([](const Parameter& param) {
    if (param.is_initialized()) param.set_grad(zeros_like(param.array()));
  });
}

void Link::disable_update() const {
  tree_of(*this).for_each_param([](const Parameter& param) { param.disable_update(); });
}

void Link::enable_update() const {
  tree_of(*this).for_each_param([](const Parameter& param) { param.enable_update(); });
}

bool Link::update_enabled() const {
  return std::ranges::any_of(params(), &Parameter::update_enabled);
}

}  // namespace catena
