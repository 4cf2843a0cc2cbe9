#include "catena/links/tree_lstm.h"

#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/rnn.h"
#include "catena/links/chain_list.h"
#include "links/members.h"
#include "links/recurrent_state.h"

namespace catena {
namespace {

constexpr const char* kChildSumName = "ChildSumTreeLSTM";
constexpr const char* kNaryName = "NaryTreeLSTM";

std::int64_t batch_of_node(const char* link, const std::vector<LSTMState>& children,
                           const Variable& x) {
  if (x.defined()) return batch_of(link, x);
  for (const auto& [c, h] : children) {
    if (c.defined() || h.defined()) return batch_of(link, c.defined() ? c : h);
  }
  fail<ValueError>(link, "needs x or the state of a child, but all are absent");
}

Variable gates_from_input(const Linear& layer, const Variable& x, std::int64_t rows) {
  return x.defined() ? layer(x) : broadcast_to(layer.b, {rows, layer.b.size()});
}

/// The children's c, after checking their whole states.
Variables cells_of(const char* link, const std::vector<LSTMState>& children, std::int64_t rows,
                   const Parameter& weight_on_h) {
  const std::int64_t units = weight_on_h.shape()[1];
  Variables cs;
  for (const auto& [c, h] : children) {
    require_state(link, "h", h, rows, units, weight_on_h);
    cs.push_back(state_or_zeros(link, "c", c, rows, units, weight_on_h));
  }
  return cs;
}

}  // namespace

ChildSumTreeLSTM::ChildSumTreeLSTM(std::int64_t in_size, std::int64_t out_size)
    : W_x(add("W_x", Linear(checked_size(kChildSumName, "in_size", in_size),
                            4 * checked_size(kChildSumName, "out_size", out_size)))),
      W_h_aio(add("W_h_aio", Linear(out_size, 3 * out_size, {.bias = false}))),
      W_h_f(add("W_h_f", Linear(out_size, out_size, {.bias = false}))) {}

LSTMState ChildSumTreeLSTM::operator()(const std::vector<LSTMState>& children,
                                       const Variable& x) const {
  const std::int64_t rows = batch_of_node(kChildSumName, children, x);
  const Variables cs = cells_of(kChildSumName, children, rows, W_h_f.W);
  const Variables from_x = split_axis(gates_from_input(W_x, x, rows), {W_h_aio.W.shape()[0]}, 1);
  Variables gates{from_x[0]};
  Variable total;
  for (const auto& [c, h] : children) {
    gates.push_back(h.defined() ? from_x[1] + W_h_f(h) : from_x[1]);
    if (h.defined()) total = total.defined() ? total + h : h;
  }
  if (total.defined()) gates[0] += W_h_aio(total);
  return tree_lstm(cs, concat(gates));
}

NaryTreeLSTM::NaryTreeLSTM(std::int64_t in_size, std::int64_t out_size,
                           const NaryTreeLSTMOptions& options)
    : W_x(add("W_x", Linear(checked_size(kNaryName, "in_size", in_size),
                            (3 + checked_size(kNaryName, "n_ary", options.n_ary, 1)) *
                                checked_size(kNaryName, "out_size", out_size)))) {
  for (std::int64_t child = 1; child <= options.n_ary; ++child) {
    from_children_.push_back(
        &add("W_h" + std::to_string(child), Linear(out_size, W_x.b.size(), {.bias = false})));
  }
}

Linear& NaryTreeLSTM::W_h(std::int64_t child) const {
  return *from_children_[detail::list_position(kNaryName, child, from_children_.size())];
}

LSTMState NaryTreeLSTM::operator()(const std::vector<LSTMState>& children,
                                   const Variable& x) const {
  if (!children.empty() && children.size() != from_children_.size()) {
    fail<ValueError>(kNaryName, "a node has {} children or none, but got {}", from_children_.size(),
                     children.size());
  }
  const std::int64_t rows = batch_of_node(kNaryName, children, x);
  const Parameter& weight = from_children_[0]->W;
  const Variables cs = cells_of(kNaryName, children, rows, weight);
  Variable gates = gates_from_input(W_x, x, rows);
  if (children.empty()) return tree_lstm({}, gates[{slice(), slice(0, 3 * weight.shape()[1])}]);
  for (std::size_t child = 0; child < children.size(); ++child) {
    if (children[child].h.defined()) gates += (*from_children_[child])(children[child].h);
  }
  return tree_lstm(cs, gates);
}

}  // namespace catena
