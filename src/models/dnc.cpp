#include "catena/models/dnc.h"

#include <array>
#include <string>

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/functions/manipulation.h"
#include "core/checks.h"
#include "links/members.h"
#include "models/dnc_memory.h"

namespace catena {
namespace {

constexpr const char* kDnc = "DNC";

const DNCOptions& checked(const DNCOptions& options) {
  checked_size(kDnc, "hidden_size", options.hidden_size, 1);
  checked_size(kDnc, "layers", options.layers, 1);
  checked_size(kDnc, "memory_width", options.memory_width, 1);
  checked_size(kDnc, "read_heads", options.read_heads, 1);
  return options;
}

std::int64_t hidden_total(const DNCOptions& options) {
  return options.layers * options.hidden_size;
}

std::int64_t read_total(const DNCOptions& options) {
  return options.read_heads * options.memory_width;
}

/// A part of the state other than the controller's.
struct Part {
  const char* name;
  Variable DNCState::*member;
  Shape shape;
};

std::array<Part, 7> parts(const DNCOptions& options, std::int64_t batch, std::int64_t rows) {
  const std::int64_t heads = options.read_heads;
  return {{{"memory", &DNCState::memory, {batch, rows, options.memory_width}},
           {"usage", &DNCState::usage, {batch, rows}},
           {"precedence", &DNCState::precedence, {batch, rows}},
           {"links", &DNCState::links, {batch, rows, rows}},
           {"write_weights", &DNCState::write_weights, {batch, rows}},
           {"read_weights", &DNCState::read_weights, {batch, heads, rows}},
           {"read_vectors", &DNCState::read_vectors, {batch, heads, options.memory_width}}}};
}

void require_part(const char* name, const Variable& part, const Shape& shape, Dtype dtype) {
  if (!part.defined()) fail<ValueError>(kDnc, "the state has no {}", name);
  if (part.shape() != shape) {
    fail<ShapeError>(kDnc, "the state's {} has the shape {}, but this input needs {}", name,
                     part.shape(), shape);
  }
  require_mixable(kDnc, part.dtype(), dtype);
}

Variable flat_reads(const DNCState& state) {
  const Shape& shape = state.read_vectors.shape();
  return state.read_vectors.reshape({shape[0], shape[1] * shape[2]});
}

}  // namespace

DNC::DNC(std::int64_t out_size, const DNCOptions& options)
    : options_(checked(options)),
      interface_(add("interface", Linear(hidden_total(options), dnc::interface_size(options)))),
      output_(add("output", Linear(hidden_total(options) + read_total(options),
                                   checked_size(kDnc, "out_size", out_size)))) {
  Link& layers = add("controller", Link());
  for (std::int64_t layer = 0; layer < options.layers; ++layer) {
    controller_.push_back(&layers.add(std::to_string(layer), LSTM(options.hidden_size)));
  }
}

DNC::DNC(std::int64_t in_size, std::int64_t out_size, const DNCOptions& options)
    : DNC(out_size, options) {
  const std::int64_t inputs = checked_size(kDnc, "in_size", in_size) + read_total(options);
  for (const LSTM* layer : controller_) {
    const std::int64_t below = layer == controller_.front() ? 0 : options.hidden_size;
    layer->upward.W.initialize({layer->upward.b.size(), inputs + below});
  }
}

DNCState DNC::initial_state(std::int64_t batch_size, std::int64_t memory_rows) const {
  checked_size("initial_state", "batch_size", batch_size);
  checked_size("initial_state", "memory_rows", memory_rows, 1);
  const Dtype dtype = output_.W.dtype();
  DNCState state;
  for (std::size_t layer = 0; layer < controller_.size(); ++layer) {
    const Shape shape{batch_size, options_.hidden_size};
    state.controller.push_back(
        {zeros(shape, dtype, output_.W.device()), zeros(shape, dtype, output_.W.device())});
  }
  for (const Part& part : parts(options_, batch_size, memory_rows)) {
    state.*part.member = zeros(part.shape, dtype, output_.W.device());
  }
  return state;
}

void DNC::check(const DNCState& state, const Variable& x, int batch_axis) const {
  const Dtype dtype = output_.W.dtype();
  require_ndim(kDnc, "the input", x.shape(), batch_axis + 2);
  require_mixable(kDnc, x.dtype(), dtype);
  require_same_device(kDnc, x.device(), output_.W.device());
  if (controller_.empty() || state.controller.size() != controller_.size() ||
      !state.memory.defined()) {
    fail<ValueError>(kDnc, "the state is not this model's; start from initial_state");
  }
  const std::int64_t batch = x.shape()[batch_axis];
  require_ndim(kDnc, "the state's memory", state.memory.shape(), 3);
  for (const Part& part : parts(options_, batch, state.memory.shape()[1])) {
    require_part(part.name, state.*part.member, part.shape, dtype);
  }
  for (const LSTMState& layer : state.controller) {
    require_part("c", layer.c, {batch, options_.hidden_size}, dtype);
    require_part("h", layer.h, {batch, options_.hidden_size}, dtype);
  }
  const Parameter& first = controller_.front()->upward.W;
  if (first.is_initialized() && first.shape().at(1) != x.shape().at(-1) + read_total(options_)) {
    fail<ShapeError>(kDnc, "the input has the shape {}, but the model takes {} values a step",
                     x.shape(), first.shape()[1] - read_total(options_));
  }
}

Variable DNC::advance(DNCState& state, const Variable& x) const {
  const Variable input = concat({x, flat_reads(state)});
  Variables hidden;
  for (std::size_t layer = 0; layer < controller_.size(); ++layer) {
    LSTMState& own = state.controller[layer];
    own = controller_[layer]->step(own, layer == 0 ? input : concat({input, hidden.back()}));
    hidden.push_back(own.h);
  }
  const Variable h = hidden.size() == 1 ? hidden[0] : concat(hidden);
  dnc::access_memory(state, interface_(h));
  return concat({h, flat_reads(state)});
}

DNCResult DNC::step(const DNCState& previous, const Variable& x) const {
  check(previous, x, 0);
  DNCResult result{{}, previous};
  result.y = output_(advance(result.state, x));
  return result;
}

DNCResult DNC::operator()(const DNCState& first, const Variable& xs) const {
  check(first, xs, 1);
  if (xs.shape()[0] == 0) fail<ShapeError>(kDnc, "the input {} has no steps", xs.shape());
  DNCResult result{{}, first};
  Variables features;
  for (const Variable& x : separate(xs)) features.push_back(advance(result.state, x));
  // Nothing feeds back from the output, so one product serves all steps.
  result.y = output_(stack(features), {.n_batch_axes = 2});
  return result;
}

}  // namespace catena
