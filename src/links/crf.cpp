#include <algorithm>
#include <numeric>

#include "catena/functions/manipulation.h"
#include "catena/functions/rearranging.h"
#include "catena/links/loss.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {
namespace {

/// Puts sequences into the order that the field needs, and results back into theirs.
class FieldOrder {
 public:
  explicit FieldOrder(const Variables& xs) : order_(xs.size()) {
    for (const Variable& x : xs) {
      if (x.ndim() != 2 || x.shape()[0] == 0) {
        fail<ShapeError>("CRF1d", "a sequence of shape {} has no rows of scores", x.shape());
      }
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(),
                             [&](std::size_t index) { return xs[index].shape()[0]; });
  }

  Variables steps_of(const Variables& sequences) const {
    Variables sorted;
    for (const std::size_t index : order_) sorted.push_back(sequences[index]);
    return transpose_sequence(sorted);
  }

  Variables restored(const Variables& sorted) const {
    Variables items(order_.size());
    for (std::size_t rank = 0; rank < order_.size(); ++rank) items[order_[rank]] = sorted[rank];
    return items;
  }

 private:
  std::vector<std::size_t> order_;
};

}  // namespace

CRF1d::CRF1d(std::int64_t n_label, const CRF1dOptions& options)
    : cost(add("cost", Parameter(options.initial_cost,
                                 {checked_size("CRF1d", "n_label", n_label, 1), n_label}))) {}

Variable CRF1d::operator()(const Variables& xs, const Variables& ys,
                           const CRF1dCallOptions& options) const {
  if (!options.transpose) return crf1d(cost, xs, ys, {options.reduce});
  const FieldOrder order(xs);
  if (ys.size() != xs.size()) {
    fail<ShapeError>("CRF1d", "there are {} sequences of scores but {} of labels", xs.size(),
                     ys.size());
  }
  for (std::size_t index = 0; index < xs.size(); ++index) {
    require_same_shape("CRF1d", {xs[index].shape()[0]}, ys[index].shape());
  }
  const Variable loss = crf1d(cost, order.steps_of(xs), order.steps_of(ys), {options.reduce});
  return options.reduce == Reduce::no ? stack(order.restored(separate(loss))) : loss;
}

BestPath CRF1d::argmax(const Variables& xs, const CRF1dArgmaxOptions& options) const {
  if (!options.transpose) return argmax_crf1d(cost, xs);
  const FieldOrder order(xs);
  const BestPath best = argmax_crf1d(cost, order.steps_of(xs));
  return {stack(order.restored(separate(best.score))),
          order.restored(transpose_sequence(best.path))};
}

}  // namespace catena
