// Moving a link to another device.

#include <functional>
#include <map>
#include <vector>

#include "array/internal.h"
#include "array/step_recording.h"
#include "catena/core/runtime.h"
#include "links/members.h"

namespace catena {

void Link::to(Device device) {
  device_name(device);  // refuses a missing device, even for a link that has no array yet
  // Every copy is made before anything changes, since memory may run out.
  std::vector<std::function<void()>> changes;
  std::map<const void*, Array> copies;
  const auto moved = [&](const Array& array) {
    if (!array.defined()) return array;
    Array& copy = copies[ArrayAccess::body(array)];
    return copy.defined() ? copy : copy = array.to(device);
  };

  for (std::vector<Link*> links{this}; !links.empty();) {
    Link& link = *links.back();
    links.pop_back();
    detail::LinkMembers& members = *LinkAccess::members(link);
    changes.emplace_back([&members, device] { members.device = device; });
    for (auto& entry : members.params) {
      Parameter& param = entry.second;
      if (param.device() == device) continue;
      changes.emplace_back(
          [&param, device, array = moved(param.array()), grad = moved(param.grad())] {
            LinkAccess::set_first_device(param, device);
            if (!array.defined()) return;
            param.set_array(array);
            param.set_grad(grad);
          });
    }
    for (auto& entry : members.persistents) {
      Array& value = entry.second.value;
      if (!value.defined() || value.device() == device) continue;
      changes.emplace_back([&value, array = moved(value)] {
        desert("to", value);
        value = array;
      });
    }
    for (const CarriedState& state : members.states) {
      const Variable value = state.get();
      if (!value.defined() || value.device() == device) continue;
      // Its graph leads to parameters that are about to leave, so it goes without.
      changes.emplace_back([state, array = moved(value.array())] { state.set(array); });
    }
    for (auto& entry : members.children) links.push_back(entry.second.link.get());
  }
  for (const auto& change : changes) change();
}

Device Link::device() const { return LinkAccess::members(*this)->device; }

}  // namespace catena
