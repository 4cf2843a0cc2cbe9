#include "plan/routines.h"

#include "plan/task_launch.h"

namespace catena::plan {

std::size_t Routines::Hash::operator()(const Key& key) const {
  std::size_t hash = key.primitive.index();
  if (const auto* map = std::get_if<primitive::Map>(&key.primitive)) {
    hash = std::bit_cast<std::uintptr_t>(map->program);
  }
  for (const std::uint64_t word : key.words) hash = mix(hash, word);
  return hash;
}

const Routines::Entry& Routines::of(const Task& task, std::int64_t rows,
                                    std::span<const std::int32_t> first_alike) {
  wanted_.primitive = task.primitive;
  wanted_.words.assign(first_alike.begin(), first_alike.end());
  wanted_.words.push_back(rows);
  for (const std::vector<Ref>* refs : {&task.inputs, &task.outputs}) {
    for (const Ref& ref : *refs) {
      wanted_.words.push_back(ref.is_array() ? std::bit_cast<std::uintptr_t>(ref.layout)
                                             : ref.number.is_integer());
      if (!ref.is_array()) wanted_.words.push_back(ref.number_bits());
    }
  }
  if (const auto known = shared_.find(wanted_); known != shared_.end()) return known->second;

  auto launch = std::make_unique<TaskLaunch>(task, rows);
  std::vector<std::byte> places(first_alike.size());
  std::vector<std::byte*> arrays;
  arrays.reserve(places.size());
  for (const std::int32_t first : first_alike) arrays.push_back(&places[first]);
  Entry entry{launch->prepare(arrays.data(), rows == TaskLaunch::kAllRows), name_of(task.primitive),
              task.device(), launch->bytes_moved()};
  if (entry.routine == nullptr) entry.routine = std::move(launch);
  return shared_.emplace(wanted_, std::move(entry)).first->second;
}

const Routines::Entry& Routines::of_ended_product(const Task& product, const Task& ending) {
  return *single_.emplace_back(new Entry{
      std::make_unique<EndedProduct>(product, ending), name_of(product.primitive), product.device(),
      TaskLaunch(product).bytes_moved() + TaskLaunch(ending).bytes_moved()});
}

}  // namespace catena::plan
