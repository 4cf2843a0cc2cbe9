#include "catena/links/n_step.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/manipulation.h"
#include "functions/rnn/n_step.h"
#include "links/members.h"

namespace catena {
namespace {

using RowOrder = std::vector<std::int64_t>;

/// In the order of NStepBase::Cell.
constexpr std::array kStackedCells{tanh_cell, relu_cell, gru_cell, lstm_cell};

/// The items of x along an axis, in this order.
Variable reordered(const Variable& x, int axis, const RowOrder& order) {
  const auto is_in_place = [next = std::int64_t{0}](std::int64_t row) mutable {
    return row == next++;
  };
  if (std::ssize(order) == x.shape()[axis] && std::ranges::all_of(order, is_in_place)) return x;
  const auto near = using_device(x.device());
  return axis == 0 ? x[array(order)] : x[{slice(), array(order)}];
}

/// Where each of `count` items is in the order. Those that are not in it come just after its end.
RowOrder places_in(const RowOrder& order, std::int64_t count) {
  RowOrder places(count, std::ssize(order));
  for (std::int64_t place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  return places;
}

}  // namespace

/// How to bring the rows of sequences into the order of `run_stack`.
struct NStepBase::Packing {
  /// `row_of(sequence, t)` says where a step is in the input.
  template <class RowOf>
  Packing(const std::vector<std::int64_t>& lengths, const RowOf& row_of)
      : sequences(lengths.size()) {
    std::iota(sequences.begin(), sequences.end(), 0);
    std::ranges::stable_sort(sequences, std::greater(), [&](auto index) { return lengths[index]; });
    // Without any step there is one of no rows.
    batches.resize(std::max<std::int64_t>(lengths.empty() ? 0 : lengths[sequences[0]], 1));
    for (std::int64_t t = 0; t < std::ssize(batches); ++t) {
      for (const std::int64_t sequence : sequences) {
        if (lengths[sequence] <= t) break;
        rows.push_back(row_of(sequence, t));
        ++batches[t];
      }
    }
  }

  /// From the longest down.
  RowOrder sequences;
  RowOrder rows;
  std::vector<std::int64_t> batches;
};

Parameter& NStepLayer::w(std::int64_t index) const {
  return *ws_[detail::list_position("NStepLayer::w", index, ws_.size())];
}

Parameter& NStepLayer::b(std::int64_t index) const {
  return *bs_[detail::list_position("NStepLayer::b", index, bs_.size())];
}

NStepBase::NStepBase(Kind kind, std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
                     double dropout_ratio, const NStepOptions& options)
    : dropout(dropout_ratio), kind_(kind) {
  checked_size(kind.name, "n_layers", n_layers, 1);
  checked_size(kind.name, "in_size", in_size);
  checked_size(kind.name, "out_size", out_size);
  require_dropout_ratio(kind.name, dropout);
  const std::size_t gates = kStackedCells[static_cast<std::size_t>(kind.cell)]().gates;
  while (size() / kind.directions < n_layers) {
    const std::int64_t features = size() < kind.directions ? in_size : kind.directions * out_size;
    NStepLayer& layer = add_link(NStepLayer());
    for (std::size_t index = 0; index < 2 * gates; ++index) {
      const std::string number = std::to_string(index);
      const Shape shape{out_size, index < gates ? features : out_size};
      layer.ws_.push_back(&layer.add("w" + number, Parameter(options.initialW, shape)));
      layer.bs_.push_back(&layer.add("b" + number, Parameter(options.initial_bias, {out_size})));
    }
  }
}

NStepLSTMResult<Variable> NStepBase::run_packed(const Variable& hx, const Variable& cx,
                                                const Variable& x, const Packing& packing) const {
  std::vector<Variables> ws;
  std::vector<Variables> bs;
  for (const NStepLayer& layer : *this) {
    ws.emplace_back();
    bs.emplace_back();
    for (const Parameter* w : layer.ws_) ws.back().push_back(*w);
    for (const Parameter* b : layer.bs_) bs.back().push_back(*b);
  }
  const RecurrentCell& cell = kStackedCells[static_cast<std::size_t>(kind_.cell)]();
  const std::int64_t count = std::ssize(packing.sequences);
  // A state that is absent stays so, and one that does not fit is refused as it is.
  const auto in_order = [count](const Variable& state, const RowOrder& order) {
    const bool fits = state.defined() && state.ndim() == 3 && state.shape()[1] == count;
    return fits ? reordered(state, 1, order) : state;
  };
  auto [h, c, y] =
      run_stack({kind_.name, cell, size() / kind_.directions, kind_.directions, dropout, ws, bs},
                in_order(hx, packing.sequences), in_order(cx, packing.sequences),
                reordered(x, 0, packing.rows), packing.batches, count);

  if (y.shape()[0] < x.shape()[0]) {
    y = concat({y, zeros({1, y.shape()[1]}, y.dtype(), y.device())}, 0);  // for the padding
  }
  const RowOrder as_given = places_in(packing.sequences, count);
  return {in_order(h, as_given), in_order(c, as_given),
          reordered(y, 0, places_in(packing.rows, x.shape()[0]))};
}

NStepLSTMResult<> NStepBase::run(const Variable& hx, const Variable& cx,
                                 const Variables& xs) const {
  const Composite name(kind_.name);
  const Variable x = joined_rows(kind_.name, xs);
  std::vector<std::int64_t> lengths;
  for (const Variable& sequence : xs) lengths.push_back(sequence.shape()[0]);
  RowOrder starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), std::int64_t{0});
  const Packing packing(lengths, [&](auto sequence, auto t) { return starts[sequence] + t; });
  auto [h, c, y] = run_packed(hx, cx, x, packing);
  return {std::move(h), std::move(c), cut_rows(y, lengths)};
}

NStepLSTMResult<Variable> NStepBase::run(const Variable& hx, const Variable& cx, const Variable& x,
                                         const NStepCallOptions& options) const {
  const Composite name(kind_.name);
  require_ndim(kind_.name, "a padded x", x.shape(), 3);
  const std::int64_t time = x.shape()[0];
  const std::int64_t batch = x.shape()[1];
  const auto lengths = options.lengths.empty() ? std::vector(batch, time) : options.lengths;
  if (std::ssize(lengths) != batch) {
    fail<ShapeError>(kind_.name, "got {} lengths for x of shape {}", lengths.size(), x.shape());
  }
  for (const std::int64_t length : lengths) {
    if (length >= 0 && length <= time) continue;
    fail<ValueError>(kind_.name, "the length {} does not fit x of shape {}", length, x.shape());
  }
  const Packing packing(lengths, [&](auto sequence, auto t) { return t * batch + sequence; });
  NStepLSTMResult<Variable> result =
      run_packed(hx, cx, reshape(x, {time * batch, x.shape()[2]}), packing);
  result.ys = reshape(result.ys, {time, batch, result.ys.shape()[1]});
  return result;
}

NStepResult<> NStepRNNBase::operator()(const Variable& hx, const Variables& xs) const {
  NStepLSTMResult<> result = run(hx, {}, xs);
  return {std::move(result.h), std::move(result.ys)};
}

NStepResult<Variable> NStepRNNBase::operator()(const Variable& hx, const Variable& x,
                                               const NStepCallOptions& options) const {
  NStepLSTMResult<Variable> result = run(hx, {}, x, options);
  return {std::move(result.h), std::move(result.ys)};
}

}  // namespace catena
