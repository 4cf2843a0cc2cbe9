// The DNC over whole sequences. They are sorted from the longest to the shortest, so that the batch
// only shrinks, and time is cut into stretches over which it stays the same.

#include <algorithm>
#include <numeric>

#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/autograd/forget.h"
#include "catena/functions/activation.h"
#include "catena/functions/indexing.h"
#include "catena/functions/manipulation.h"
#include "links/members.h"
#include "models/dnc_memory.h"
#include "models/dnc_state.h"

namespace catena {
namespace {

std::vector<std::int64_t> checked_lengths(const DNCCallOptions& options, const Shape& input) {
  checked_size("DNC", "segment", options.segment);
  std::vector<std::int64_t> lengths = options.lengths;
  if (lengths.empty()) lengths.assign(input[1], input[0]);
  if (std::ssize(lengths) != input[1]) {
    fail<ShapeError>("DNC", "got {} lengths for the input {}", lengths.size(), input);
  }
  for (const std::int64_t length : lengths) {
    if (length < 0 || length > input[0]) {
      fail<ShapeError>("DNC", "the length {} does not fit the input {}", length, input);
    }
  }
  return lengths;
}

/// With zeros after the end of the axis, up to this length.
Variable padded_to(const Variable& x, int axis, std::int64_t length) {
  Shape rest = x.shape();
  rest[axis] = length - rest[axis];
  return rest[axis] == 0 ? x : concat({x, zeros(rest, x.dtype(), x.device())}, axis);
}

Variable joined(const Variables& parts) { return parts.size() == 1 ? parts[0] : concat(parts, 0); }

}  // namespace

class DNC::Sequences {
 public:
  /// The lengths do not rise.
  Sequences(const DNC& model, const Variable& xs, const std::vector<std::int64_t>& lengths,
            std::int64_t segment)
      : model_(model), shape_(xs.shape()), recomputes_(segment != 0) {
    std::int64_t batch = std::ssize(lengths);
    for (std::int64_t begin = 0, end = 0;; begin = end) {
      while (batch > 0 && lengths[batch - 1] <= begin) --batch;
      if (batch == 0 && begin != 0) break;
      end = batch == 0 ? shape_[0] : lengths[batch - 1];
      if (recomputes_ && end - begin > segment) end = begin + segment;
      const bool is_whole = end - begin == shape_[0] && batch == shape_[1];
      stretches_.push_back({is_whole ? xs : xs[{slice(begin, end), slice(0, batch)}]});
    }
    if (model.backward_ != nullptr) look_ahead();
  }

  DNCResult run(DNCState state) const {
    Variables ys;
    // From the shortest sequences on.
    std::vector<DNCState> ended;
    for (const Stretch& stretch : stretches_) {
      if (const std::int64_t batch = stretch.xs.shape()[1]; batch < state.memory.shape()[0]) {
        ended.push_back(cut_off(state, batch));
      }
      ys.push_back(padded_to(go_through(stretch, state), 1, shape_[1]));
    }
    if (!ended.empty()) {
      std::ranges::reverse(ended);
      const std::vector<Variable*> members = dnc::members_of(state);
      for (std::size_t i = 0; i < members.size(); ++i) {
        if (!members[i]->defined()) continue;
        Variables parts{*members[i]};
        for (DNCState& part : ended) parts.push_back(*dnc::members_of(part)[i]);
        *members[i] = joined(parts);
      }
    }
    return {padded_to(joined(ys), 0, shape_[0]), std::move(state)};
  }

  /// Runs the first stretch, and shows each step to `see(state, control)`.
  template <class See>
  void watch(DNCState state, const See& see) const {
    take_steps(model_, stretches_.front(), state, see);
  }

 private:
  struct Stretch {
    Variable xs;
    /// The backward controller's outputs.
    Variable ahead = {};
  };

  template <class See>
  static void take_steps(const DNC& model, const Stretch& stretch, DNCState& state,
                         const See& see) {
    const Variables xs = separate(stretch.xs);
    const Variables ahead =
        stretch.ahead.defined() ? separate(stretch.ahead) : Variables(xs.size());
    for (std::size_t t = 0; t < xs.size(); ++t) see(state, model.advance(state, xs[t], ahead[t]));
  }

  /// Leaves the state with the first sequences, and returns the others'.
  static DNCState cut_off(DNCState& state, std::int64_t batch) {
    DNCState rest = state;
    const std::vector<Variable*> kept = dnc::members_of(state);
    const std::vector<Variable*> others = dnc::members_of(rest);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (!kept[i]->defined()) continue;
      const Variables both = split_axis(*kept[i], {batch}, 0);
      *kept[i] = both[0];
      *others[i] = both[1];
    }
    return rest;
  }

  Variables call(std::function<Variables(const Variables&)> function, const Variables& xs) const {
    if (!recomputes_) return function(xs);
    return forget([function = std::move(function), kept = LinkAccess::members(model_)->self.lock()](
                      const Variables& all) { return function(all); },
                  xs);
  }

  /// Returns the outputs.
  Variable go_through(const Stretch& stretch, DNCState& state) const {
    const auto listed = [](DNCState& own, const Variables& others) {
      Variables all;
      for (Variable* member : dnc::members_of(own)) all.push_back(std::move(*member));
      all.insert(all.end(), others.begin(), others.end());
      return all;
    };
    const auto state_in = [layers = state.controller.size()](const Variables& all) {
      DNCState own;
      own.controller.resize(layers);
      for (std::size_t i = 0; Variable * member : dnc::members_of(own)) *member = all[i++];
      return own;
    };
    const Variables results = call(
        [&model = model_, listed, state_in](const Variables& all) {
          DNCState own = state_in(all);
          Variables hidden;
          Variables reads;
          take_steps(model, {all.end()[-2], all.back()}, own,
                     [&](const DNCState& now, const Control& control) {
                       hidden.push_back(control.hidden);
                       reads.push_back(now.read_vectors);
                     });
          // Nothing feeds back from the output, so one product serves all steps.
          return listed(own, {model.output_of(stack(hidden), stack(reads))});
        },
        listed(state, {stretch.xs, stretch.ahead}));
    state = state_in(results);
    return results.back();
  }

  void look_ahead() {
    const auto go_back = [&layer = *model_.backward_](const Variables& all) {
      LSTMState state{all[0], all[1]};
      Variables steps = separate(all[2]);
      for (std::size_t t = steps.size(); t-- > 0;) {
        state = layer.step(state, steps[t]);
        steps[t] = state.h;
      }
      return Variables{state.c, state.h, stack(steps)};
    };
    Variables carried(2);
    for (std::size_t i = stretches_.size(); i-- > 0;) {
      Stretch& stretch = stretches_[i];
      const auto grown = [&](const Variable& part) {
        return part.defined() ? padded_to(part, 0, stretch.xs.shape()[1]) : part;
      };
      carried = call(go_back, {grown(carried[0]), grown(carried[1]), stretch.xs});
      stretch.ahead = carried[2];
    }
  }

  const DNC& model_;
  Shape shape_;
  bool recomputes_;
  std::vector<Stretch> stretches_;
};

DNCResult DNC::operator()(const DNCState& first, const Variable& xs,
                          const DNCCallOptions& options) const {
  check(first, xs, 1);
  std::vector<std::int64_t> lengths = checked_lengths(options, xs.shape());
  if (std::ranges::is_sorted(lengths, std::greater())) {
    return Sequences(*this, xs, lengths, options.segment).run(first);
  }
  std::vector<std::int64_t> longest_first(lengths.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater(), [&](auto i) { return lengths[i]; });
  std::ranges::sort(lengths, std::greater());
  const Array order = array(longest_first).to(xs.device());
  const auto sorted = [&](const Variable& x) { return permutate(x, order); };
  const auto unsorted = [&](const Variable& x) { return permutate(x, order, {.inv = true}); };
  const DNCResult result =
      Sequences(*this, permutate(xs, order, {.axis = 1}), lengths, options.segment)
          .run(dnc::changed(first, sorted));
  return {permutate(result.y, order, {.axis = 1, .inv = true}),
          dnc::changed(result.state, unsorted)};
}

DNCTrace DNC::trace(const DNCState& first, const Variable& xs) const {
  check(first, xs, 1);
  const auto no_graph = no_backprop_mode();
  const auto test_mode = using_config(&Config::train, false);
  std::array<Arrays, 5> seen;
  Sequences(*this, xs, checked_lengths({}, xs.shape()), 0)
      .watch(first, [&](const DNCState& now, const Control& control) {
        const std::array values{output_of(control.hidden, now.read_vectors), now.usage,
                                now.write_weights, now.read_weights, control.interface};
        for (std::size_t i = 0; i < seen.size(); ++i) seen[i].push_back(values[i].array());
      });
  const dnc::Layout at = dnc::layout_for(options_);
  const Variable interface = stack_arrays(seen[4]);
  const Array gates = sigmoid(interface).array();
  const Shape by_mode{xs.shape()[0], xs.shape()[1], options_.read_heads, 3};
  Array modes = zeros(by_mode, gates.dtype(), gates.device());
  if (options_.links == DNCLinks::none) {
    modes[{ellipsis, 1}].fill(1);
  } else {
    const Slice places = slice(at.modes(0), at.modes(at.heads));
    modes = softmax(interface[{ellipsis, places}].reshape(by_mode), 3).array();
  }
  return {.y = stack_arrays(seen[0]),
          .usage = stack_arrays(seen[1]),
          .write_weights = stack_arrays(seen[2]),
          .read_weights = stack_arrays(seen[3]),
          .free_gates = gates[{ellipsis, slice(at.free_gate(0), at.free_gate(at.heads))}],
          .allocation_gate = gates[{ellipsis, at.allocation_gate()}],
          .write_gate = gates[{ellipsis, at.write_gate()}],
          .read_modes = modes};
}

}  // namespace catena
