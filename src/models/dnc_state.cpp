#include "models/dnc_state.h"

#include <algorithm>
#include <string>

#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "io/state_list.h"

namespace catena {
namespace {

/// A part of the state other than the controller's.
struct StatePart {
  const char* name;
  Variable DNCState::*member;
  Shape shape;
  bool is_present = true;
};

std::array<StatePart, 8> state_parts(const DNCOptions& options, std::int64_t batch,
                                     std::int64_t rows) {
  const std::int64_t heads = options.read_heads;
  const bool has_links = options.links != DNCLinks::none;
  const bool is_sparse = options.links == DNCLinks::sparse;
  const Shape links{batch, rows, is_sparse ? std::min(rows, options.sparse_links) : rows};
  return {{{"memory", &DNCState::memory, {batch, rows, options.memory_width}},
           {"usage", &DNCState::usage, {batch, rows}},
           {"precedence", &DNCState::precedence, {batch, rows}, has_links},
           {"links", &DNCState::links, links, has_links},
           {"write_weights", &DNCState::write_weights, {batch, rows}},
           {"read_weights", &DNCState::read_weights, {batch, heads, rows}},
           {"read_vectors", &DNCState::read_vectors, {batch, heads, options.memory_width}},
           {"link_columns", &DNCState::link_columns, links, is_sparse}}};
}

Dtype dtype_of_part(const StatePart& part, Dtype floats) {
  return part.member == &DNCState::link_columns ? int32 : floats;
}

std::int64_t recurrent_layers(const DNCOptions& options) {
  return options.controller == DNCController::lstm ? options.layers : 0;
}

void require_part(const char* name, const Variable& part, const Shape& shape, Dtype dtype) {
  if (!part.defined()) fail<ValueError>("DNC", "the state has no {}", name);
  if (part.shape() != shape) {
    fail<ShapeError>("DNC", "the state's {} has the shape {}, but this input needs {}", name,
                     part.shape(), shape);
  }
  require_mixable("DNC", part.dtype(), dtype);
}

}  // namespace

std::vector<Variable*> dnc::members_of(DNCState& state) {
  std::vector<Variable*> members;
  for (const StatePart& part : state_parts({}, 0, 0)) members.push_back(&(state.*part.member));
  for (LSTMState& layer : state.controller) members.insert(members.end(), {&layer.c, &layer.h});
  return members;
}

DNCState dnc::zero_state(const DNCOptions& options, std::int64_t batch, std::int64_t rows,
                         Dtype dtype, Device device) {
  DNCState state;
  const Shape hidden{batch, options.hidden_size};
  for (std::int64_t layer = 0; layer < recurrent_layers(options); ++layer) {
    state.controller.push_back({zeros(hidden, dtype, device), zeros(hidden, dtype, device)});
  }
  for (const StatePart& part : state_parts(options, batch, rows)) {
    if (part.is_present) state.*part.member = zeros(part.shape, dtype_of_part(part, dtype), device);
  }
  return state;
}

void dnc::check_state(const DNCState& state, const DNCOptions& options, std::int64_t batch,
                      Dtype dtype) {
  if (std::ssize(state.controller) != recurrent_layers(options) || !state.memory.defined()) {
    fail<ValueError>("DNC", "the state is not this model's; start from initial_state");
  }
  require_ndim("DNC", "the state's memory", state.memory.shape(), 3);
  for (const StatePart& part : state_parts(options, batch, state.memory.shape()[1])) {
    if (part.is_present) {
      require_part(part.name, state.*part.member, part.shape, dtype_of_part(part, dtype));
    } else if ((state.*part.member).defined()) {
      fail<ValueError>("DNC", "the state has {}, which this model does not", part.name);
    }
  }
  for (const LSTMState& layer : state.controller) {
    require_part("c", layer.c, {batch, options.hidden_size}, dtype);
    require_part("h", layer.h, {batch, options.hidden_size}, dtype);
  }
}

DNCState DNCState::detach() const {
  return dnc::changed(*this, [](const Variable& part) { return part.detach(); });
}

void DNCState::serialize(Serializer& state) {
  state.expect("layers", std::ssize(controller));
  for (const StatePart& part : state_parts({}, 0, 0)) {
    serialize_constant(state, part.name, this->*part.member);
  }
  for (std::size_t layer = 0; layer < controller.size(); ++layer) {
    const Serializer own = state["controller"][std::to_string(layer)];
    serialize_constant(own, "c", controller[layer].c);
    serialize_constant(own, "h", controller[layer].h);
  }
}

}  // namespace catena
