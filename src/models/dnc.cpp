#include "catena/models/dnc.h"

#include <string>

#include "autograd/precision.h"
#include "catena/functions/activation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "links/members.h"
#include "models/dnc_memory.h"
#include "models/dnc_state.h"

namespace catena {
namespace {

constexpr const char* kDnc = "DNC";

const DNCOptions& checked(const DNCOptions& options) {
  checked_size(kDnc, "hidden_size", options.hidden_size, 1);
  checked_size(kDnc, "layers", options.layers, 1);
  checked_size(kDnc, "memory_width", options.memory_width, 1);
  checked_size(kDnc, "read_heads", options.read_heads, 1);
  checked_size(kDnc, "sparse_links", options.sparse_links, 1);
  if (!(options.bypass_dropout >= 0 && options.bypass_dropout < 1)) {
    fail<ValueError>(kDnc, "bypass_dropout is {}, not in [0, 1)", options.bypass_dropout);
  }
  if (options.sharpening && options.links == DNCLinks::none) {
    fail<ValueError>(kDnc, "sharpening needs links");
  }
  return options;
}

std::int64_t hidden_total(const DNCOptions& options) {
  return (options.layers + (options.bidirectional ? 1 : 0)) * options.hidden_size;
}

std::int64_t read_total(const DNCOptions& options) {
  return options.read_heads * options.memory_width;
}

/// Joins the last two axes.
Variable flat_reads(const Variable& read_vectors) {
  Shape shape = read_vectors.shape();
  shape[shape.ndim() - 2] *= shape.at(-1);
  shape.erase(shape.ndim() - 1);
  return read_vectors.reshape(shape);
}

}  // namespace

DNC::DNC(std::int64_t out_size, const DNCOptions& options)
    : options_(checked(options)),
      interface_(add("interface",
                     Linear(hidden_total(options), dnc::layout_for(options).interface_size()))),
      output_(add("output", Linear(hidden_total(options) + read_total(options),
                                   checked_size(kDnc, "out_size", out_size)))) {
  Link& layers = add("controller", Link());
  for (std::int64_t layer = 0; layer < options.layers; ++layer) {
    if (options.controller == DNCController::lstm) {
      recurrent_.push_back(&layers.add(std::to_string(layer), LSTM(options.hidden_size)));
      entrances_.push_back(&recurrent_.back()->upward);
    } else {
      entrances_.push_back(&layers.add(std::to_string(layer), Linear(options.hidden_size)));
    }
  }
  if (options.layer_normalization) norm_ = &add("norm", LayerNormalization(interface_.b.size()));
  if (options.bidirectional) backward_ = &add("backward", LSTM(options.hidden_size));
}

DNC::DNC(std::int64_t in_size, std::int64_t out_size, const DNCOptions& options)
    : DNC(out_size, options) {
  const std::int64_t inputs = checked_size(kDnc, "in_size", in_size) + read_total(options);
  for (const Linear* layer : entrances_) {
    const std::int64_t below = layer == entrances_.front() ? 0 : options.hidden_size;
    layer->W.initialize({layer->b.size(), inputs + below});
  }
  if (backward_ != nullptr) backward_->upward.W.initialize({backward_->upward.b.size(), in_size});
}

DNCState DNC::initial_state(std::int64_t batch_size, std::int64_t memory_rows) const {
  checked_size("initial_state", "batch_size", batch_size);
  checked_size("initial_state", "memory_rows", memory_rows, 1);
  return dnc::zero_state(options_, batch_size, memory_rows, output_.W.dtype(), output_.W.device());
}

void DNC::check(const DNCState& state, const Variable& x, int batch_axis) const {
  if (entrances_.empty()) fail<ValueError>(kDnc, "it was moved from");
  require_ndim(kDnc, "the input", x.shape(), batch_axis + 2);
  require_mixable(kDnc, x.dtype(), output_.W.dtype());
  require_same_device(kDnc, x.device(), output_.W.device());
  dnc::check_state(state, options_, x.shape()[batch_axis], output_.W.dtype());
  const Parameter& first = entrances_.front()->W;
  if (first.is_initialized() && first.shape().at(1) != x.shape().at(-1) + read_total(options_)) {
    fail<ShapeError>(kDnc, "the input has the shape {}, but the model takes {} values a step",
                     x.shape(), first.shape()[1] - read_total(options_));
  }
  if (batch_axis == 1 && x.shape()[0] == 0) {
    fail<ShapeError>(kDnc, "the input {} has no steps", x.shape());
  }
}

DNC::Control DNC::advance(DNCState& state, const Variable& x, const Variable& ahead) const {
  const Variable input = concat({x, flat_reads(state.read_vectors)});
  Variables hidden;
  for (std::size_t layer = 0; layer < entrances_.size(); ++layer) {
    const Variable own = layer == 0 ? input : concat({input, hidden.back()});
    if (recurrent_.empty()) {
      hidden.push_back(tanh((*entrances_[layer])(own)));
    } else {
      state.controller[layer] = recurrent_[layer]->step(state.controller[layer], own);
      hidden.push_back(state.controller[layer].h);
    }
  }
  if (ahead.defined()) hidden.push_back(ahead);
  Control control{hidden.size() == 1 ? hidden[0] : concat(hidden), {}};
  control.interface = interface_(control.hidden);
  if (norm_ != nullptr) control.interface = (*norm_)(control.interface);
  dnc::access_memory(state, control.interface, options_);
  return control;
}

Variable DNC::output_of(const Variable& hidden, const Variable& read_vectors) const {
  const Variable bypass =
      options_.bypass_dropout > 0 ? dropout(hidden, options_.bypass_dropout) : hidden;
  return output_(concat({bypass, flat_reads(read_vectors)}, -1),
                 {.n_batch_axes = hidden.ndim() - 1});
}

DNCResult DNC::step(const DNCState& previous, const Variable& x) const {
  check(previous, x, 0);
  if (backward_ != nullptr) fail<ValueError>(kDnc, "a bidirectional model needs whole sequences");
  DNCResult result{{}, previous};
  const Control control = advance(result.state, x, {});
  result.y = output_of(control.hidden, result.state.read_vectors);
  return result;
}

}  // namespace catena
