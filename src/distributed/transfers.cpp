#include "distributed/transfers.h"

#include <cstring>

#include "catena/array/creation.h"
#include "optimizers/host_numbers.h"

namespace catena::distributed {
namespace {

constexpr int kLargestTag = 10000;

/// What goes ahead of a parcel's elements.
struct Label {
  Shape shape;
  Dtype dtype = float32;
  bool is_from_gpu = false;
  bool uses_nccl = false;
  bool wants_gradient = false;
};

Label label_of(const Parcel& parcel) {
  const Array& x = parcel.array;
  return {x.shape(), x.dtype(), !x.device().is_cpu(),
          World::get().group_for(Lane::program, x.device()) != nullptr, parcel.wants_gradient};
}

std::int64_t bytes_of(const Array& array) { return array.size() * item_size(array.dtype()); }

/// A contiguous copy, where it travels from.
Array packed(const Array& x, const Label& label) {
  return label.uses_nccl || !label.is_from_gpu ? x.copy() : x.contiguous().to(Device());
}

Array room_for(const Label& label) {
  return allocate(label.shape, label.dtype,
                  label.uses_nccl ? World::get().arrival_device() : Device());
}

Parcel unpacked(const Array& x, const Label& label) {
  return {label.is_from_gpu ? x.to(World::get().arrival_device()) : x, label.wants_gradient};
}

/// Runs one of the group's operations on the array, ahead of all later launches.
void run_on_gpu(void (DeviceGroup::*operation)(const View&, int), const Array& x, int other) {
  if (x.size() == 0) return;
  DeviceGroup& group = *World::get().group_for(Lane::program, x.device());
  (group.*operation)(view_of(x), other);
  group.rejoin();
}

void refuse_in_plan(const char* function) {
  refuse_in_step(function, "only `allreduce` can be replayed");
}

}  // namespace

void send_parcel(const Parcel& parcel, int destination, int tag) {
  refuse_in_plan("send");
  const Label label = label_of(parcel);
  const Array elements = packed(parcel.array, label);
  const Array ahead = allocate({sizeof label}, uint8, Device());
  std::memcpy(view_of(ahead).data, &label, sizeof label);
  World::get().post(ahead, destination, tag);
  if (label.uses_nccl) return run_on_gpu(&DeviceGroup::send, elements, destination);
  World::get().post(elements, destination, tag);
}

Parcel receive_parcel(int source, int tag) {
  refuse_in_plan("recv");
  Label label;
  World::get().fetch(reinterpret_cast<std::byte*>(&label), sizeof label, source, tag);
  const Array elements = room_for(label);
  if (label.uses_nccl) {
    run_on_gpu(&DeviceGroup::receive, elements, source);
  } else {
    World::get().fetch(view_of(elements).data, bytes_of(elements), source, tag);
  }
  return unpacked(elements, label);
}

Parcel broadcast_parcel(const Parcel& parcel, int root) {
  refuse_in_plan("broadcast");
  World& world = World::get();
  world.require_rank("broadcast", root);
  const bool is_root = world.rank() == root;
  Label label = is_root ? label_of(parcel) : Label();
  world.meet(Lane::program, fmt::format("broadcast from rank {}", root));
  world.broadcast(reinterpret_cast<std::byte*>(&label), sizeof label, root);
  const Array elements = is_root ? packed(parcel.array, label) : room_for(label);
  if (label.uses_nccl) {
    run_on_gpu(&DeviceGroup::broadcast, elements, root);
  } else {
    world.broadcast(view_of(elements).data, bytes_of(elements), root);
  }
  if (is_root) return {elements.to(parcel.array.device()), label.wants_gradient};
  return unpacked(elements, label);
}

int checked_tag(const char* function, int other, int tag) {
  World::get().require_rank(function, other);
  if (other == World::get().rank())
    fail<ValueError>(function, "rank {} is this rank itself", other);
  if (tag < 0 || tag > kLargestTag) {
    fail<ValueError>(function, "a tag is from 0 to {}, not {}", kLargestTag, tag);
  }
  return Tag::first_free + 2 * tag;
}

std::string describe_call(const char* function, const Array& array, const DeviceGroup* group) {
  return fmt::format("{} of {} {}{}", function, to_string(array.dtype()), to_string(array.shape()),
                     group != nullptr ? " through NCCL" : "");
}

void launch_exchange(void (*run)(const Launch&, std::int64_t), std::int64_t detail,
                     const Arrays& inputs, const Arrays& outputs) {
  static const Array& order = []() -> const Array& {
    const InitializationScope once;
    return *new Array(zeros({}, int64, Device()));
  }();
  std::vector<Operand> operands{view_of(order)};
  std::vector<const View*> results{&view_of(order)};
  for (const Array& input : inputs) operands.emplace_back(view_of(input));
  for (const Array& output : outputs) results.push_back(&view_of(output));
  launch({primitive::Exchange{run, detail}, operands, results});
}

Array ExchangeScope::borrow(const View& operand) {
  return from_memory(operand.data, operand.shape, operand.dtype,
                     {.strides = operand.strides, .device = operand.device});
}

}  // namespace catena::distributed
