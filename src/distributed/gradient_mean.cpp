#include "distributed/gradient_mean.h"

#include <algorithm>
#include <numeric>

#include "catena/array/creation.h"
#include "distributed/reductions.h"
#include "distributed/replicas.h"
#include "distributed/transfers.h"

namespace catena::distributed {

GradientMean::GradientMean(const DataParallelOptions& options) : options_(options) {
  if (options.dtype && !is_floating(*options.dtype)) {
    fail<ValueError>("data_parallel", "gradients cannot travel as {}", *options.dtype);
  }
  if (options.bucket_bytes < 1) {
    fail<ValueError>("data_parallel", "bucket_bytes must be positive, not {}",
                     options.bucket_bytes);
  }
}

void GradientMean::begin(const Variables& params) {
  const auto is_same = [](const Variable& param, const Member& member) {
    return param.is(member.param) && param.shape() == member.shape &&
           param.dtype() == member.dtype && param.device() == member.device;
  };
  if (!std::ranges::equal(params, members_, is_same)) {
    members_.clear();
    positions_.clear();
    is_arranged_ = false;
    for (const Variable& param : params) {
      positions_[VariableAccess::cell(param)] = members_.size();
      members_.push_back({param, param.shape(), param.dtype(), param.device()});
    }
  }
  started_ = 0;
  has_come_.assign(members_.size(), false);
}

void GradientMean::arrange(std::span<const Cell* const> leaves) {
  if (is_arranged_) return;
  const ExchangeScope outside_step;
  std::vector<std::string> lines;
  for (const Member& member : members_) {
    lines.push_back(
        describe_value(fmt::format("parameter {}", lines.size()), member.param.array()));
  }
  require_same_model("update", lines);

  struct Place {
    std::size_t turn;
    Strides strides;
  };
  std::vector<Place> places;
  for (const Member& member : members_) {
    places.push_back({leaves.size(), strides_like(member.shape, member.param.array().strides())});
  }
  for (std::size_t turn = 0; turn < leaves.size(); ++turn) {
    if (positions_.contains(leaves[turn])) places[positions_[leaves[turn]]].turn = turn;
  }
  const auto bytes = std::as_writable_bytes(std::span(places));
  World::get().broadcast(bytes.data(), std::ssize(bytes), 0);
  Bucket order(members_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t position) { return places[position].turn; });

  buckets_.clear();
  std::int64_t filled = options_.bucket_bytes;
  for (const std::size_t position : order) {
    Member& member = members_[position];
    member.strides = places[position].strides;
    const Member* last = buckets_.empty() ? nullptr : &members_[buckets_.back().back()];
    if (filled >= options_.bucket_bytes || last->dtype != member.dtype ||
        last->device != member.device) {
      buckets_.emplace_back();
      filled = 0;
    }
    buckets_.back().push_back(position);
    filled += member.param.size() * item_size(member.dtype);
  }
  is_arranged_ = true;
}

void GradientMean::expect(std::span<const Cell* const> leaves) {
  arrange(leaves);
  // Those that this pass does not reach hold up no bucket.
  has_come_.assign(members_.size(), true);
  for (const Cell* leaf : leaves) {
    if (positions_.contains(leaf)) has_come_[positions_[leaf]] = false;
  }
}

void GradientMean::take(const Cell& leaf, const Variable& gradient) {
  const auto found = positions_.find(&leaf);
  if (found == positions_.end()) return;
  accept(members_[found->second], gradient.array());
  has_come_[found->second] = true;
  start_complete_buckets();
}

void GradientMean::accept(Member& member, const Array& gradient) {
  if (!gradient.defined()) return;
  Array laid_out = gradient;
  if (!view_of(gradient).dense ||
      strides_like(member.shape, gradient.strides()) != member.strides) {
    laid_out = allocate(member.shape, member.strides, member.dtype, member.device);
    laid_out.assign(gradient);
  }
  member.flat_gradient = restride(laid_out, {laid_out.size()}, {1});
}

void GradientMean::start_complete_buckets() {
  const OriginScope origin("data_parallel");
  const auto has_come = [&](std::size_t position) -> bool { return has_come_[position]; };
  for (; started_ < buckets_.size() && std::ranges::all_of(buckets_[started_], has_come);
       ++started_) {
    Arrays parts;
    for (const std::size_t position : buckets_[started_]) {
      Member& member = members_[position];
      const Array given = std::exchange(member.flat_gradient, {});
      parts.push_back(given.defined() ? given
                                      : zeros({member.param.size()}, member.dtype, member.device));
    }
    const Dtype own = parts[0].dtype();
    const bool narrows = options_.dtype && item_size(*options_.dtype) < item_size(own);
    start_mean(parts, narrows ? *options_.dtype : own, started_ == 0);
  }
}

void GradientMean::end() {
  has_come_.assign(members_.size(), true);
  start_complete_buckets();
  const OriginScope origin("data_parallel");
  for (const Bucket& bucket : buckets_) {
    std::int64_t size = 0;
    for (const std::size_t position : bucket) size += members_[position].param.size();
    const Array means = collect_mean(size, members_[bucket[0]].dtype, members_[bucket[0]].device);
    for (std::int64_t offset = 0; const std::size_t position : bucket) {
      const Member& member = members_[position];
      member.param.cleargrad();
      member.param.set_grad(restride(means, member.shape, member.strides, offset));
      offset += member.param.size();
    }
  }
}

void GradientMean::go_backward(const Variables& params, const Variable& loss,
                               const BackwardOptions& options) {
  begin(params);
  {
    const ConfigScope<LeafListener*> listening(LeafListener::next, this);
    loss.backward(options);
  }
  arrange({});
  end();
}

void GradientMean::average(const Variables& params) {
  begin(params);
  arrange({});
  for (Member& member : members_) accept(member, member.param.grad());
  end();
}

}  // namespace catena::distributed
