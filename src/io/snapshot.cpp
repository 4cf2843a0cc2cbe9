#include "catena/io/snapshot.h"

#include "array/global_stream.h"
#include "core/function_scope.h"
#include "io/snapshot_file.h"
#include "io/state_list.h"
#include "optimizers/host_numbers.h"

namespace catena {
namespace {

constexpr const char* kRandomStreamKey = "snapshot//random";

detail::StateList list_state(const std::vector<std::function<void(Serializer&)>>& parts) {
  detail::StateList list;
  Serializer all = list.root();
  for (const auto& part : parts) part(all);
  list.others.insert(list.others.begin(), list.links.begin(), list.links.end());
  list.others.push_back({[](NamedArrays& out) { out[kRandomStreamKey] = global_random_stream(); },
                         [](SavedValues& saved) -> Commit {
                           return [state = saved.take(kRandomStreamKey, {2}, int64)] {
                             global_random_stream().assign(state);
                           };
                         }});
  return list;
}

}  // namespace

bool SavedValues::has(const std::string& key) const {
  const auto found = arrays_.find(key);
  return found != arrays_.end() && found->second.defined();
}

Array SavedValues::take(const std::string& key) {
  const auto found = arrays_.find(key);
  if (found == arrays_.end()) file.refuse("it has no \"{}\"", key);
  taken_.insert(key);
  return found->second;
}

Array SavedValues::take(const std::string& key, const Shape& shape, Dtype dtype) {
  Array value = take(key);
  if (!value.defined()) file.refuse("\"{}\" was saved before it had a value", key);
  if (value.dtype() != dtype) file.refuse("\"{}\" is {}, not {}", key, value.dtype(), dtype);
  if (shape == Shape{-1} ? value.ndim() != 1 : value.shape() != shape) {
    file.refuse("\"{}\" has the shape {}, not {}", key, value.shape(), shape);
  }
  return value;
}

void SavedValues::require_all_taken(const std::string& prefix) const {
  for (auto member = arrays_.lower_bound(prefix);
       member != arrays_.end() && member->first.starts_with(prefix); ++member) {
    if (taken_.contains(member->first)) continue;
    file.refuse("it has \"{}\", which this program's model lacks", member->first);
  }
}

void Snapshot::save(const std::string& path, const SaveOptions& options) const {
  const FunctionScope scope("Snapshot::save");
  refuse_in_step("Snapshot::save", "a replay would not write the file again");
  NamedArrays arrays;
  for (const auto& item : list_state(parts_).others) {
    NamedArrays own;
    item.write(own);
    arrays.merge(own);
    if (own.empty()) continue;
    fail<ValueError>("Snapshot::save", "two values have the key \"{}\"", own.begin()->first);
  }
  io::write_snapshot({"Snapshot::save", path}, std::move(arrays), options);
}

void Snapshot::load(const std::string& path) const {
  const FunctionScope scope("Snapshot::load");
  refuse_in_step("Snapshot::load", "a replay would not read the file again");
  const detail::StateList list = list_state(parts_);
  const io::Origin file{"Snapshot::load", path};
  SavedValues saved(file, io::read_snapshot(file));
  std::vector<Commit> commits;
  commits.reserve(list.others.size());
  for (const auto& item : list.others) commits.push_back(item.read(saved));
  for (const Commit& commit : commits) {
    if (commit) commit();
  }
  for (const Commit& function : list.after_load) function();
}

}  // namespace catena
