// A link's part in static_graph.

#include "array/step_recording.h"
#include "core/mix.h"
#include "links/members.h"

namespace catena {
namespace {

std::size_t fingerprint_of(const detail::LinkMembers& members, bool with_children) {
  std::size_t print = mix(members.revision, members.children.size());
  const auto add = [&](const void* address) {
    print = mix(print, reinterpret_cast<std::uintptr_t>(address));
  };
  for (const auto& [name, param] : members.params) {
    add(LinkAccess::identity(param));
    add(ArrayAccess::body(param.array()));
  }
  for (const auto& [name, entry] : members.persistents) add(ArrayAccess::body(entry.value));
  if (!with_children) return print;
  for (const auto& [name, child] : members.children)
    print = mix(print, fingerprint_of(*child.members, true));
  return print;
}

void watch_members(const std::shared_ptr<detail::LinkMembers>& members, bool with_children) {
  if (this_thread.step == nullptr) return;
  const void* subject =
      with_children ? static_cast<const void*>(&members->children) : &members->params;
  this_thread.step->watch(subject, "a link got a new member or array",
                          [weak = std::weak_ptr(members), with_children] {
                            const auto alive = weak.lock();
                            return alive != nullptr ? fingerprint_of(*alive, with_children) : 0;
                          });
}

}  // namespace

void watch_link(const std::shared_ptr<detail::LinkMembers>& members) {
  watch_members(members, false);
}
void watch_link_tree(const std::shared_ptr<detail::LinkMembers>& members) {
  watch_members(members, true);
}

}  // namespace catena
