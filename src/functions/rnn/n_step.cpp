#include "functions/rnn/n_step.h"

#include <numeric>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "functions/rnn/recurrence.h"

namespace catena {
namespace {

/// Over fewer steps, packing the weights costs more than it saves.
constexpr std::size_t kFewestWholeSteps = 3;

/// Returns the number of units.
std::int64_t checked_units(const RecurrentStack& stack, const Variable& x) {
  const auto& [function, cell, layers, directions, dropout, ws, bs] = stack;
  if (layers < 1) fail<ValueError>(function, "n_layers must be at least 1, not {}", layers);
  if (ws.size() != bs.size() || std::ssize(ws) % directions != 0 ||
      std::ssize(ws) / directions != layers) {
    fail<ValueError>(function, "got {} lists of weights and {} of biases for {} layers in {}",
                     ws.size(), bs.size(), layers,
                     directions == 1 ? "one direction" : "two directions");
  }
  for (std::size_t i = 0; i < ws.size(); ++i) {
    if (ws[i].size() == 2 * cell.gates && bs[i].size() == 2 * cell.gates) continue;
    fail<ValueError>(function, "ws[{}] and bs[{}] need {} items each, but have {} and {}", i, i,
                     2 * cell.gates, ws[i].size(), bs[i].size());
  }
  require_ndim(function, "a weight", ws[0][0].shape(), 2);
  const std::int64_t units = ws[0][0].shape()[0];
  for (std::int64_t i = 0; i < std::ssize(ws); ++i) {
    const std::int64_t features = i < directions ? x.shape()[1] : directions * units;
    for (std::size_t j = 0; j < 2 * cell.gates; ++j) {
      const auto check = [&, name = function](const char* what, const Variable& value,
                                              const Shape& shape) {
        require_mixable(name, x.dtype(), value.dtype());
        require_same_device(name, x.device(), value.device());
        if (value.shape() == shape) return;
        fail<ShapeError>(name, "{}[{}][{}] has the shape {}, but {} features and {} units need {}",
                         what, i, j, value.shape(), x.shape()[1], units, shape);
      };
      check("ws", ws[i][j], {units, j < cell.gates ? features : units});
      check("bs", bs[i][j], {units});
    }
  }
  return units;
}

/// One state for each layer and direction, which are absent if the whole is.
Variables first_states(const char* function, const char* what, const Variable& all,
                       const Shape& shape, const Variable& x) {
  if (!all.defined()) return Variables(shape[0]);
  require_mixable(function, x.dtype(), all.dtype());
  require_same_device(function, x.device(), all.device());
  if (all.shape() != shape) {
    fail<ShapeError>(function, "{} has the shape {}, but (layers * directions, batch, units) is {}",
                     what, all.shape(), shape);
  }
  return separate(all, 0);
}

RecurrenceInputs layer_inputs(const RecurrentCell& cell, const Variable& x, const Variables& ws,
                              const Variables& bs) {
  const auto middle = ws.begin() + static_cast<std::ptrdiff_t>(cell.gates);
  RecurrenceInputs in{{}, {middle, ws.end()}, {}, {}, cell.resets ? bs.back() : Variable()};
  Variables biases;
  for (std::size_t gate = 0; gate < cell.gates; ++gate) {
    const bool is_reset = cell.resets && gate + 1 == cell.gates;
    biases.push_back(is_reset ? bs[gate] : bs[gate] + bs[cell.gates + gate]);
  }
  // A GPU needs wide products to keep busy. On the CPU, joining the gates costs more than it gains.
  if (x.device().is_cpu() || cell.gates == 1) {
    for (std::size_t gate = 0; gate < cell.gates; ++gate) {
      in.from_x.push_back(linear(x, ws[gate], biases[gate]));
    }
  } else {
    const Variable all = linear(x, concat(Variables(ws.begin(), middle), 0), concat(biases, 0));
    in.from_x = split_axis(all, std::ssize(biases), 1);
    in.weights = {concat(in.weights, 0)};
  }
  return in;
}

NStepLSTMResult<> run_steps(const RecurrentStack& stack, const Variable& hx, const Variable& cx,
                            const Variables& xs) {
  const Composite name(stack.function);
  const Variable x = joined_rows(stack.function, xs);
  std::vector<std::int64_t> batches;
  for (const Variable& step : xs) {
    if (!batches.empty() && step.shape()[0] > batches.back()) {
      fail<ShapeError>(stack.function,
                       "the batch grows from {} to {} at step {}; sort the sequences from the "
                       "longest down",
                       batches.back(), step.shape()[0], batches.size());
    }
    batches.push_back(step.shape()[0]);
  }
  // The states may have more rows, for sequences of length 0.
  const bool has_rows = hx.defined() && hx.ndim() == 3 && hx.shape()[1] > batches[0];
  auto [h, c, y] = run_stack(stack, hx, cx, x, batches, has_rows ? hx.shape()[1] : batches[0]);
  return {std::move(h), std::move(c), cut_rows(y, batches)};
}

NStepResult<> run_steps(const RecurrentStack& stack, const Variable& hx, const Variables& xs) {
  NStepLSTMResult<> result = run_steps(stack, hx, {}, xs);
  return {std::move(result.h), std::move(result.ys)};
}

const RecurrentCell& cell_with(RNNActivation activation) {
  return activation == RNNActivation::relu ? relu_cell() : tanh_cell();
}

}  // namespace

void require_dropout_ratio(const char* function, double ratio) {
  if (ratio >= 0 && ratio < 1) return;
  fail<ValueError>(function, "the dropout ratio must be at least 0 and under 1, not {}", ratio);
}

Variable joined_rows(const char* function, const Variables& xs) {
  if (xs.empty()) fail<ValueError>(function, "xs is empty");
  for (const Variable& x : xs) {
    require_ndim(function, "each of xs", x.shape(), 2);
    require_mixable(function, xs[0].dtype(), x.dtype());
    require_same_device(function, xs[0].device(), x.device());
    if (x.shape()[1] != xs[0].shape()[1]) {
      fail<ShapeError>(function, "inputs of shapes {} and {} have different features",
                       xs[0].shape(), x.shape());
    }
  }
  return concat(xs, 0);
}

Variables cut_rows(const Variable& x, const std::vector<std::int64_t>& counts) {
  std::vector<std::int64_t> positions(counts.size() - 1);
  std::partial_sum(counts.begin(), counts.end() - 1, positions.begin());
  return split_axis(x, positions, 0);
}

NStepLSTMResult<Variable> run_stack(const RecurrentStack& stack, const Variable& hx,
                                    const Variable& cx, const Variable& x,
                                    const std::vector<std::int64_t>& batches,
                                    std::int64_t sequences) {
  const char* function = stack.function;
  require_floating(function, x.dtype());
  require_dropout_ratio(function, stack.dropout);
  const Shape state_shape{std::ssize(stack.ws), sequences, checked_units(stack, x)};
  Variables hs = first_states(function, "hx", hx, state_shape, x);
  Variables cs = first_states(function, "cx", cx, state_shape, x);
  const bool is_whole =
      config().fast_paths && !is_mixed_precision() && batches.size() >= kFewestWholeSteps;

  Variable y = x;
  for (std::int64_t layer = 0; layer < stack.layers; ++layer) {
    Variables ys;
    for (std::int64_t direction = 0; direction < stack.directions; ++direction) {
      const std::int64_t index = layer * stack.directions + direction;
      RecurrenceInputs in = layer_inputs(stack.cell, layer == 0 ? y : dropout(y, stack.dropout),
                                         stack.ws[index], stack.bs[index]);
      in.h = hs[index];
      in.c = cs[index];
      const Recurrence how{function, &stack.cell, batches, sequences, direction == 1};
      const Variables outputs = is_whole ? whole_recurrence(how, in) : composed_recurrence(how, in);
      ys.push_back(outputs[0]);
      hs[index] = outputs[1];
      if (stack.cell.has_c) cs[index] = outputs[2];
    }
    y = ys.size() == 1 ? ys[0] : concat(ys, 1);
  }
  return {catena::stack(hs), stack.cell.has_c ? catena::stack(cs) : Variable(), std::move(y)};
}

NStepResult<> n_step_rnn(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                         const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                         const Variables& xs, const NStepRNNFunctionOptions& options) {
  const RecurrentCell& cell = cell_with(options.activation);
  return run_steps({"n_step_rnn", cell, n_layers, 1, dropout_ratio, ws, bs}, hx, xs);
}

NStepResult<> n_step_birnn(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                           const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                           const Variables& xs, const NStepRNNFunctionOptions& options) {
  const RecurrentCell& cell = cell_with(options.activation);
  return run_steps({"n_step_birnn", cell, n_layers, 2, dropout_ratio, ws, bs}, hx, xs);
}

NStepResult<> n_step_gru(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                         const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                         const Variables& xs) {
  return run_steps({"n_step_gru", gru_cell(), n_layers, 1, dropout_ratio, ws, bs}, hx, xs);
}

NStepResult<> n_step_bigru(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                           const std::vector<Variables>& ws, const std::vector<Variables>& bs,
                           const Variables& xs) {
  return run_steps({"n_step_bigru", gru_cell(), n_layers, 2, dropout_ratio, ws, bs}, hx, xs);
}

NStepLSTMResult<> n_step_lstm(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                              const Variable& cx, const std::vector<Variables>& ws,
                              const std::vector<Variables>& bs, const Variables& xs) {
  return run_steps({"n_step_lstm", lstm_cell(), n_layers, 1, dropout_ratio, ws, bs}, hx, cx, xs);
}

NStepLSTMResult<> n_step_bilstm(std::int64_t n_layers, double dropout_ratio, const Variable& hx,
                                const Variable& cx, const std::vector<Variables>& ws,
                                const std::vector<Variables>& bs, const Variables& xs) {
  return run_steps({"n_step_bilstm", lstm_cell(), n_layers, 2, dropout_ratio, ws, bs}, hx, cx, xs);
}

}  // namespace catena
