#include "plan/call_list.h"

#include <algorithm>
#include <array>
#include <span>

#include "backends/cpu/parallel.h"
#include "core/denormals.h"
#include "core/memory.h"
#include "core/rounding.h"
#include "kernels/accelerator.h"
#include "plan/rows.h"
#include "plan/task_launch.h"

namespace catena::plan {

CallList::CallList(const Tape& tape, const Arena& arena, const std::vector<std::int32_t>& base_of) {
  std::size_t done = 0;
  for (const Region& region : tape.regions) {
    add(tape, {done, region.begin, 1, 1}, arena, base_of);
    add(tape, region, arena, base_of);
    done = region.end;
  }
  add(tape, {done, tape.tasks.size(), 1, 1}, arena, base_of);
}

void CallList::add(const Tape& tape, const Region& region, const Arena& arena,
                   const std::vector<std::int32_t>& base_of) {
  if (region.begin == region.end) return;
  Stretch& stretch = stretches_.emplace_back(Stretch{region, addresses_.size()});
  const auto add_address = [&](const Ref& ref, int axis, bool is_output) {
    const Arena::Place& place = arena.places[ref.buffer];
    Address address{base_of[ref.buffer], by_row, place.offset + ref.offset,
                    row_step(*ref.layout, axis)};
    if (place.thread_step != 0)
      address = {address.base, by_thread, address.offset, place.thread_step};
    // The one kind of output that does not move with the rows.
    if (is_output && address.step == 0)
      address = {address.base, by_chunk, address.offset, distinct_bytes(*ref.layout)};
    addresses_.push_back(address);
  };
  std::vector<std::int32_t> first_alike;
  for (std::size_t position = region.begin; position < region.end; ++position) {
    const Task& task = tape.tasks[position];
    const std::size_t first = addresses_.size();
    const auto add_whole = [&](const Ref& ref) { add_address(ref, kNone, false); };
    region.rows > 1 ? for_each_by_rows(task, add_address) : task.for_each_array(add_whole);

    // Only a Map's output may be one of its inputs.
    const std::span own = std::span(addresses_).subspan(first);
    first_alike.assign(own.size(), 0);
    for (std::size_t index = 0; task.as<primitive::Map>() != nullptr && index < own.size();
         ++index) {
      const auto is_alike = [&](const Address& other) {
        return other.base == own[index].base && other.offset == own[index].offset;
      };
      first_alike[index] =
          static_cast<std::int32_t>(std::ranges::find_if(own, is_alike) - own.begin());
    }
    const Routines::Entry* entry = nullptr;
    if (position + 1 < region.end && tape.tasks[position + 1].ends_product) {
      tape.tasks[++position].for_each_array(add_whole);
      entry = &routines_.of_ended_product(task, tape.tasks[position]);
    } else {
      entry =
          &routines_.of(task, region.rows > 1 ? region.chunk : TaskLaunch::kAllRows, first_alike);
    }
    const std::size_t arrays = addresses_.size() - first;
    most_arrays_ = std::max(most_arrays_, arrays);
    stretch.calls.push_back({entry->routine.get(), arrays});
    stretch.labels.push_back({task.origin, entry});
    if (const std::int64_t rest = region.rows % region.chunk; rest != 0) {
      stretch.last_calls.push_back({routines_.of(task, rest, first_alike).routine.get(), arrays});
    }
  }
}

template <class RunCall>
void CallList::run_part(const Stretch& stretch, std::byte* const* bases, int thread,
                        const RunCall& run_call) const {
  const Region& region = stretch.region;
  const memory::Scratch<std::byte*> scratch(static_cast<std::int64_t>(most_arrays_));
  std::byte** const arrays = scratch.data();
  const std::int64_t chunks = divide_up(region.rows, region.chunk);
  for (std::int64_t chunk = chunks * thread / region.threads;
       chunk < chunks * (thread + 1) / region.threads; ++chunk) {
    const std::array<std::int64_t, 3> counts{chunk * region.chunk, chunk, thread};
    const Address* address = &addresses_[stretch.first_address];
    for (const Call& call :
         counts[by_row] + region.chunk > region.rows ? stretch.last_calls : stretch.calls) {
      for (std::size_t index = 0; index < call.arrays; ++index, ++address) {
        arrays[index] =
            bases[address->base] + (address->offset + counts[address->counter] * address->step);
      }
      run_call(*call.routine, arrays);
    }
  }
}

void CallList::run(std::byte* const* bases) const {
  const DenormalScope flush(true);
  for (const Stretch& stretch : stretches_) {
    cpu::parallel_parts(stretch.region.threads, [&](int thread) {
      run_part(stretch, bases, thread,
               [](const Routine& routine, std::byte* const* arrays) { routine.run(arrays); });
    });
  }
}

void CallList::run(std::byte* const* bases, Profile& profile) const {
  const DenormalScope flush(true);
  for (const Stretch& stretch : stretches_) {
    std::int64_t start = Profile::now();
    std::vector<std::int64_t> durations(stretch.calls.size());
    cpu::parallel_parts(stretch.region.threads, [&](int thread) {
      std::size_t count = 0;
      run_part(stretch, bases, thread, [&](const Routine& routine, std::byte* const* arrays) {
        if (thread != 0) return routine.run(arrays);
        const std::size_t index = count++ % durations.size();
        const std::int64_t before = Profile::now();
        routine.run(arrays);
        if (const Device device = stretch.labels[index].entry->device; !device.is_cpu())
          accelerator_for(device).wait();
        durations[index] += Profile::now() - before;
      });
    });
    for (std::size_t index = 0; index < durations.size(); start += durations[index++]) {
      const auto& [origin, entry] = stretch.labels[index];
      profile.note(origin, entry->primitive, entry->device, start, start + durations[index],
                   entry->bytes * stretch.region.rows / stretch.region.chunk);
    }
  }
}

}  // namespace catena::plan
