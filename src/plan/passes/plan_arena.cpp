#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/arena.h"
#include "plan/leases.h"
#include "plan/map_builder.h"

namespace catena::plan {
namespace {

class ArenaPlanner {
 public:
  explicit ArenaPlanner(const Tape& tape)
      : tape_(tape), lives_(tape.buffers.size()), region_at_(tape.tasks.size(), kNone) {
    for (std::size_t index = 0; index < tape.regions.size(); ++index) {
      const Region& region = tape.regions[index];
      std::fill(region_at_.begin() + region.begin, region_at_.begin() + region.end, index);
    }
    for (std::int32_t position = 0; position < std::ssize(tape.tasks); ++position) {
      const Task& task = tape.tasks[position];
      // A product and its ending run at the same time.
      const bool is_ended =
          position + 1 < std::ssize(tape.tasks) && tape.tasks[position + 1].ends_product;
      task.for_each_array([&](const Ref& ref) {
        Life& life = lives_[ref.buffer];
        if (life.first == kNone) life.first = position - (task.ends_product ? 1 : 0);
        life.last = position + (is_ended ? 1 : 0);
      });
      for (const Ref& output : task.outputs) lives_[output.buffer].is_written = true;
    }
  }

  Arena run() {
    std::vector<std::vector<Lease>> local(tape_.regions.size());
    for (std::int32_t position = 0; position < std::ssize(tape_.tasks); ++position) {
      tape_.tasks[position].for_each_array([&](const Ref& ref) {
        Life& life = lives_[ref.buffer];
        if (!tape_.is_temporary(ref.buffer) || life.lease != kNone) return;
        const Buffer& buffer = tape_.buffers[ref.buffer];
        life.region = local_region(life);
        std::vector<Lease>& leases =
            life.region != kNone ? local[life.region] : leases_on(buffer.device);
        if (Life* heir = overwritten_input(position, ref)) {
          life.lease = heir->lease;
          heir->is_overwritten = true;
          leases[life.lease].last = lease_for(buffer, life).last;
        } else {
          life.lease = static_cast<std::int32_t>(leases.size());
          leases.push_back(lease_for(buffer, life));
        }
      });
    }

    std::vector<std::int64_t> thread_steps;
    const std::size_t first_region_lease = leases_on(Device()).size();
    for (std::size_t index = 0; index < local.size(); ++index) {
      const Region& region = tape_.regions[index];
      thread_steps.push_back(std::max<std::int64_t>(place_leases(local[index]), 64));
      leases_on(Device()).push_back({static_cast<std::int32_t>(region.begin),
                                     static_cast<std::int32_t>(region.end - 1),
                                     thread_steps.back() * region.threads});
    }
    Arena arena{std::vector<Arena::Place>(lives_.size()), {}};
    for (auto& [device, leases] : shared_) {
      if (!leases.empty()) arena.parts.push_back({device, place_leases(leases)});
    }
    for (std::size_t buffer = 0; buffer < lives_.size(); ++buffer) {
      const Life& life = lives_[buffer];
      if (life.lease == kNone) continue;
      const std::vector<Lease>& shared = leases_on(tape_.buffers[buffer].device);
      arena.places[buffer] = life.region == kNone
                                 ? Arena::Place{shared[life.lease].offset}
                                 : Arena::Place{shared[first_region_lease + life.region].offset +
                                                    local[life.region][life.lease].offset,
                                                thread_steps[life.region]};
    }
    return arena;
  }

 private:
  struct Life {
    std::int32_t first = kNone;
    std::int32_t last = kNone;
    std::int32_t region = kNone;
    std::int32_t lease = kNone;
    bool is_written = false;
    bool is_overwritten = false;
  };

  std::vector<Lease>& leases_on(Device device) {
    for (auto& [own, leases] : shared_) {
      if (own == device) return leases;
    }
    return shared_.emplace_back(device, std::vector<Lease>()).second;
  }

  std::int32_t local_region(const Life& life) const {
    return life.is_written && region_at_[life.first] == region_at_[life.last]
               ? region_at_[life.first]
               : kNone;
  }

  Lease lease_for(const Buffer& buffer, const Life& life) const {
    Lease lease{life.first, life.last, buffer.bytes};
    if (life.region != kNone) {
      lease.bytes =
          buffer.bytes / tape_.regions[life.region].rows * tape_.regions[life.region].chunk;
    } else {
      // One chunk goes through a whole region before the next begins.
      if (const auto first = region_at_[life.first]; first != kNone)
        lease.first = static_cast<std::int32_t>(tape_.regions[first].begin);
      if (const auto last = region_at_[life.last]; last != kNone)
        lease.last = static_cast<std::int32_t>(tape_.regions[last].end - 1);
    }
    lease.bytes = aligned_bytes(buffer.device, std::max<std::int64_t>(lease.bytes, 1));
    return lease;
  }

  /// An input that a Map reads for the last time, and that this new output can replace element by
  /// element.
  Life* overwritten_input(std::int32_t position, const Ref& output) {
    const Task& task = tape_.tasks[position];
    const auto index = std::ranges::find(task.outputs, output) - task.outputs.begin();
    if (task.as<primitive::Map>() == nullptr || task.ends_product ||
        index == std::ssize(task.outputs) || repeats(*output.layout) || !tape_.covers(output) ||
        passes_input_on(task) ||
        std::ranges::count(task.inputs, output.buffer, &Ref::buffer) != 0 ||
        lives_[output.buffer].region != region_at_[position]) {
      return nullptr;
    }
    const std::uint64_t still_read = formula_of(task).schedule().outputs[index].live_inputs;
    for (std::size_t input = 0; input < task.inputs.size(); ++input) {
      const Ref& ref = task.inputs[input];
      if (!ref.is_array() || ref.layout != output.layout || (still_read >> input & 1) != 0)
        continue;
      Life& life = lives_[ref.buffer];
      if (life.lease != kNone && life.last == position && life.region == region_at_[position] &&
          !life.is_overwritten && tape_.covers(ref) && ref.offset == output.offset &&
          std::ranges::count(task.inputs, ref.buffer, &Ref::buffer) == 1 &&
          std::ranges::count(task.outputs, ref.buffer, &Ref::buffer) == 0) {
        return &life;
      }
    }
    return nullptr;
  }

  const Tape& tape_;
  std::vector<Life> lives_;
  std::vector<std::int32_t> region_at_;
  std::vector<std::pair<Device, std::vector<Lease>>> shared_;
};

}  // namespace

std::int64_t Arena::bytes() const {
  return std::transform_reduce(parts.begin(), parts.end(), std::int64_t{0}, std::plus(),
                               [](const Part& part) { return part.bytes; });
}

Arena plan_arena(const Tape& tape) { return ArenaPlanner(tape).run(); }

}  // namespace catena::plan
