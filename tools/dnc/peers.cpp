#include "peers.h"

namespace catena::dnc_tool {

Episodes Peers::part_of(const Episodes& episodes) const {
  Episodes part;
  for (std::size_t at = rank_; at < episodes.size(); at += size_) part.push_back(episodes[at]);
  return part;
}

Score Peers::total(const Score& own) const {
  if (size_ == 1) return own;
  const auto on_host = using_device(Device());
  const std::vector counts{own.answers, own.wrong_answers, own.items, own.wrong_items,
                           own.total_loss};
  const auto sums = comm_.allreduce(array(counts)).to_vector<double>();
  return {sums[0], sums[1], sums[2], sums[3], sums[4]};
}

Variable Peers::weigh(const Variable& loss, const Score& own) const {
  return size_ == 1 ? loss : distributed::weigh(comm_, loss, std::llround(own.items));
}

}  // namespace catena::dnc_tool
