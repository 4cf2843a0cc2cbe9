// The leases of the fullest moment are packed without a gap, in the order in which they go or
// come. From there the others are placed forwards and backwards in time, into what comes free.

#include "plan/leases.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace catena::plan {
namespace {

/// In tasks.
constexpr std::int32_t kLongLease = 128;

/// The free parts of a range that grows as it must.
class FreeSpace {
 public:
  /// Everything up to `end` is taken.
  explicit FreeSpace(std::int64_t end) : end_(end) {}

  /// From the bottom of the smallest gap.
  std::int64_t take(std::int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      erase(by_offset_.find(offset));
      if (size > bytes) insert(offset + bytes, size - bytes);
      return offset;
    }
    if (!by_offset_.empty()) {
      const auto top = std::prev(by_offset_.end());
      if (top->first + top->second == end_) end_ -= erase(top);
    }
    return std::exchange(end_, end_ + bytes);
  }

  /// From the top of a high gap, where what stays long does not cut up what comes free below.
  std::int64_t take_high(std::int64_t bytes) {
    constexpr int kGapsTried = 64;
    auto gap = by_offset_.end();
    for (int tried = 0; tried < kGapsTried && gap != by_offset_.begin(); ++tried) {
      const auto [offset, size] = *--gap;
      if (size < bytes) continue;
      erase(gap);
      if (size > bytes) insert(offset, size - bytes);
      return offset + size - bytes;
    }
    return take(bytes);
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end())
      bytes += erase(next);
    if (auto before = by_offset_.lower_bound(offset); before != by_offset_.begin()) {
      if (--before; before->first + before->second == offset) {
        offset = before->first;
        bytes += erase(before);
      }
    }
    insert(offset, bytes);
  }

 private:
  using Gaps = std::map<std::int64_t, std::int64_t>;

  void insert(std::int64_t offset, std::int64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  std::int64_t erase(Gaps::iterator gap) {
    const auto [offset, bytes] = *gap;
    by_size_.erase({bytes, offset});
    by_offset_.erase(gap);
    return bytes;
  }

  Gaps by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t end_;
};

std::int32_t fullest_moment(const std::vector<Lease>& leases) {
  const std::int32_t start = std::ranges::min(leases, {}, &Lease::first).first;
  std::vector<std::int64_t> bytes(std::ranges::max(leases, {}, &Lease::last).last - start + 2);
  for (const Lease& lease : leases) {
    bytes[lease.first - start] += lease.bytes;
    bytes[lease.last - start + 1] -= lease.bytes;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return start + static_cast<std::int32_t>(std::ranges::max_element(bytes) - bytes.begin());
}

/// Places the leases that begin after the moment. Those that span it lie below `packed`.
void place_after(std::vector<Lease>& leases, std::int32_t moment, std::int64_t packed) {
  std::vector<Lease*> starting;
  std::vector<Lease*> ending;
  for (Lease& lease : leases) {
    if (lease.first > moment) starting.push_back(&lease);
    if (lease.last >= moment) ending.push_back(&lease);
  }
  std::ranges::stable_sort(
      starting, {}, [](const Lease* lease) { return std::pair(lease->first, -lease->bytes); });
  std::ranges::stable_sort(ending, {}, &Lease::last);
  FreeSpace memory(packed);
  auto ended = ending.begin();
  for (Lease* lease : starting) {
    for (; (*ended)->last < lease->first; ++ended)
      memory.give_back((*ended)->offset, (*ended)->bytes);
    lease->offset = lease->last - lease->first > kLongLease ? memory.take_high(lease->bytes)
                                                            : memory.take(lease->bytes);
  }
}

void reverse_time(std::vector<Lease>& leases) {
  for (Lease& lease : leases) lease.first = -std::exchange(lease.last, -lease.first);
}

struct Packing {
  /// Of the leases that span the moment, which no placement can go under.
  std::int64_t packed = 0;
  std::int64_t size = 0;
};

template <class Depth>
Packing place_around(std::vector<Lease>& leases, std::int32_t moment, const Depth& depth_of) {
  std::vector<Lease*> spanning;
  for (Lease& lease : leases) {
    if (lease.first <= moment && moment <= lease.last) spanning.push_back(&lease);
  }
  std::ranges::stable_sort(spanning, {}, depth_of);
  Packing packing;
  for (Lease* lease : spanning)
    lease->offset = std::exchange(packing.packed, packing.packed + lease->bytes);
  place_after(leases, moment, packing.packed);
  reverse_time(leases);
  place_after(leases, -moment, packing.packed);
  reverse_time(leases);
  for (const Lease& lease : leases)
    packing.size = std::max(packing.size, lease.offset + lease.bytes);
  return packing;
}

}  // namespace

std::int64_t place_leases(std::vector<Lease>& leases) {
  if (leases.empty()) return 0;
  const std::int32_t moment = fullest_moment(leases);
  const auto [least, size] = place_around(
      leases, moment, [](const Lease* lease) { return std::pair(-lease->last, lease->first); });
  if (size <= least + least / 256) return size;
  std::vector<Lease> others = leases;
  const std::int64_t other_size = place_around(others, moment, [](const Lease* lease) {
                                    return std::pair(lease->first, -lease->last);
                                  }).size;
  if (other_size < size) leases = std::move(others);
  return std::min(size, other_size);
}

}  // namespace catena::plan
