// Connectionist temporal classification. The states of a sequence are its labels with a blank
// before, between and after them.

#include <limits>

#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/autograd/grad.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/sequence_loss.h"
#include "functions/loss/batch_mean.h"
#include "functions/loss/label_range.h"
#include "functions/loss/operands.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

constexpr const char* kCtcName = "connectionist_temporal_classification";
constexpr double kCtcImpossible = -std::numeric_limits<double>::infinity();

/// The operands of primitive::Ctc beside the emissions.
struct CtcLattice {
  Array may_skip;
  Array frames;
  Array last_states;
};

/// The forward recursion from differentiable functions, in float64.
Variable composed_ctc(const Variable& emissions, const CtcLattice& lattice) {
  static const auto advance = fuse(
      kCtcName, [](Expr stay, Expr step, Expr skip, Expr emission, Expr may_skip, Expr is_running) {
        const Expr jump = where(may_skip, skip, kCtcImpossible);
        const Expr peak = maximum(stay, maximum(step, jump));
        const Expr shift = where(peak == kCtcImpossible, 0, peak);
        const Expr total = exp(stay - shift) + exp(step - shift) + exp(jump - shift);
        return where(is_running, shift + log(total) + emission, stay);
      });
  const Device device = emissions.device();
  const std::int64_t frames = emissions.shape()[0];
  const std::int64_t batch = emissions.shape()[1];
  const std::int64_t states = emissions.shape()[2];
  const Array is_running =
      arange(frames, int64, device).reshape({frames, 1, 1}) < expand_dims(lattice.frames, 1);
  const Array margin = full({batch, 2}, kCtcImpossible, float64, device);
  const Array start = full({batch, states}, kCtcImpossible, float64, device);
  start[{slice(), 0}].fill(0);

  Variable alpha = start;
  std::int64_t frame = 0;
  for (const Variable& emission : separate(cast(emissions, float64))) {
    const Variable padded = concat({margin, alpha}, 1);
    alpha = advance(alpha, padded[{slice(), slice(1, -1)}], padded[{slice(), slice(0, -2)}],
                    emission, lattice.may_skip, is_running[frame++]);
  }
  const Array to_go = expand_dims(lattice.last_states, 1) - arange(states, int64, device);
  const Variable ends = where((to_go == 0) | (to_go == 1), alpha, kCtcImpossible);
  return cast(-logsumexp(ends, 1), emissions.dtype());
}

/// The fast path gives the loss and its slopes. A recorded pass differentiates the composition.
Variable ctc_losses(const Variable& emissions, const CtcLattice& lattice) {
  if (emissions.size() == 0) return composed_ctc(emissions, lattice);
  const Array scores = emissions.array().contiguous();
  const Inputs inputs{scores, lattice.may_skip, lattice.frames, lattice.last_states};
  const Array losses = allocate(lattice.frames.shape(), scores.dtype(), scores.device());
  const Array slopes = is_recorded(std::array{&emissions}) ? empty_like(scores) : Array();
  const bool is_done = slopes.defined() ? try_launch(primitive::Ctc{}, inputs, {losses, slopes})
                                        : try_launch(primitive::Ctc{}, inputs, {losses});
  if (!is_done) return composed_ctc(emissions, lattice);
  return record(kCtcName, {&emissions}, losses, {.inputs = 1}, [lattice, slopes](Backward& pass) {
    static const auto times = fuse("ctc_grad", multiply_or_zero);
    if (!pass.creates_graph()) return pass.add(0, times(slopes, expand_dims(pass.grad(), 1)));
    const Variable input = pass.input(0);
    pass.add(0, grad(composed_ctc(input, lattice), input,
                     {.grad_outputs = {pass.grad()}, .create_graph = true}));
  });
}

/// Lengths from 0 to `most`, as int64.
Array ctc_lengths(const char* what, const Array& given, std::int64_t most, const Variable& t) {
  if (!given.defined()) return full({t.shape()[0]}, most, int64, t.device());
  require_row_labels(kCtcName, what, given, t);
  return labels_below(kCtcName, given, most + 1).contiguous();
}

}  // namespace

Variable connectionist_temporal_classification(const Variable& x, const Variable& t,
                                               std::int64_t blank_symbol,
                                               const CTCOptions& options) {
  const Composite name(kCtcName);
  require_floating(kCtcName, x.dtype());
  require_integer(kCtcName, "labels", t.dtype());
  require_same_device(kCtcName, x.device(), t.device());
  if (x.ndim() != 3 || t.ndim() != 2 || x.shape()[1] != t.shape()[0]) {
    fail<ShapeError>(kCtcName,
                     "scores of shape {} and labels of shape {} do not fit (frames, batch, "
                     "symbols) and (batch, length)",
                     x.shape(), t.shape());
  }
  const Device device = x.device();
  const std::int64_t frames = x.shape()[0];
  const std::int64_t symbols = x.shape()[2];
  const std::int64_t length = t.shape()[1];
  if (blank_symbol < 0 || blank_symbol >= symbols) {
    fail<ValueError>(kCtcName, "the blank {} is none of the {} symbols", blank_symbol, symbols);
  }
  const Array frame_counts = ctc_lengths("input lengths", options.input_length, frames, t);
  const Array label_counts = ctc_lengths("label lengths", options.label_length, length, t);

  const Array path = full({t.shape()[0], 2 * length + 1}, blank_symbol, int64, device);
  const Array is_label = arange(length, int64, device) < expand_dims(label_counts, 1);
  path[{slice(), slice(1, {}, 2)}].assign(
      labels_below(kCtcName, where(is_label, t.array().astype(int64), blank_symbol), symbols));
  const Array may_skip = zeros(path.shape(), bool_, device);
  may_skip[{slice(), slice(2)}].assign(path[{slice(), slice(2)}] != path[{slice(), slice(0, -2)}]);

  Variable scores = in_compute_dtype(x);
  if (options.input_length.defined()) {  // a NaN in the padding must not reach the gradient
    const Array times = arange(frames, int64, device).reshape({frames, 1, 1});
    scores = where(times < expand_dims(frame_counts, 1), scores, 0);
  }
  const Variable emissions = take_along_axis(log_softmax(scores, 2), expand_dims(path, 0), 2);
  const Variable losses = ctc_losses(emissions, {may_skip, frame_counts, 2 * label_counts});
  return as_result_of(x, mean_loss(losses, options.reduce));
}

Variable connectionist_temporal_classification(const Variables& x, const Variable& t,
                                               std::int64_t blank_symbol,
                                               const CTCOptions& options) {
  const Composite name(kCtcName);
  if (x.empty()) fail<ValueError>(kCtcName, "needs at least one frame");
  for (const Variable& frame : x) require_matching_floats(kCtcName, x[0], frame);
  return connectionist_temporal_classification(stack(x), t, blank_symbol, options);
}

}  // namespace catena
