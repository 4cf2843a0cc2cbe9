// The memory access as one launch and one node of the graph.

#include <algorithm>
#include <array>

#include "autograd/pass.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/math.h"
#include "models/dnc_memory.h"

namespace catena::dnc {
namespace {

constexpr const char* kAccessName = "dnc_memory";
/// The kernels rank the rows by comparing all pairs.
constexpr std::int64_t kMostFusedRows = 4096;

/// In the primitive's order. The node's inputs are these and the interface, and its outputs these
/// and the read vectors.
constexpr std::array kFusedParts{&DNCState::memory,        &DNCState::usage,
                                 &DNCState::write_weights, &DNCState::read_weights,
                                 &DNCState::precedence,    &DNCState::links};

std::size_t part_count(const DNCOptions& options) {
  return kFusedParts.size() - (options.links == DNCLinks::none ? 2 : 0);
}

/// To or from the kernels' order of axes. From step to step the memory keeps that layout.
Array turned(std::size_t part, const Array& array) {
  return part == 0 ? swapaxes(array, 1, 2) : array;
}

/// The operands of one launch.
class AccessLaunch {
 public:
  AccessLaunch(const DNCOptions& options, bool is_gradient)
      : how_{is_gradient, options.links != DNCLinks::none, options.masking, options.deallocation,
             options.sharpening} {}

  void read(const Array& array) { inputs_.emplace_back(view_of(hold(array.contiguous()))); }
  Array write(const Shape& shape, const Array& like) {
    const Array& array = hold(allocate(shape, like.dtype(), like.device()));
    outputs_.emplace_back(&view_of(array));
    return array;
  }
  Array write_like(std::size_t part, const Array& like) {
    return turned(part, write(turned(part, like).shape(), like));
  }
  void run() const { launch(Launch{how_, inputs_, outputs_}); }

 private:
  const Array& hold(Array array) { return held_.emplace_back(std::move(array)); }

  primitive::MemoryAccess how_;
  SmallVector<Array, 32> held_;
  SmallVector<Operand, 24> inputs_;
  SmallVector<const View*, 8> outputs_;
};

void launch_gradient(Backward& pass, const DNCOptions& options, const Array& notes) {
  const std::size_t parts = part_count(options);
  const Array& interface = pass.input_array(parts);
  AccessLaunch work(options, true);
  work.read(interface);
  for (std::size_t i = 0; i < parts; ++i) work.read(turned(i, pass.input_array(i)));
  for (std::size_t i = 0; i < parts; ++i) work.read(turned(i, pass.output_array(i)));
  work.read(notes);
  for (std::size_t i = 0; i <= parts; ++i) {
    const Variable& given = pass.grad(i);
    work.read(turned(i, given.defined() ? given.array() : zeros_like(pass.output_array(i))));
  }
  SmallVector<Array, 8> gradients;
  for (std::size_t i = 0; i <= parts; ++i) {
    gradients.emplace_back(work.write_like(i, pass.input_array(i)));
  }
  const Shape& memory = pass.input_array(0).shape();
  work.write({memory[0], layout_for(options, memory[1]).room_size()}, interface);
  work.run();
  for (std::size_t i = 0; i <= parts; ++i) {
    if (pass.needs(i)) pass.add(i, std::move(gradients[i]));
  }
}

/// Composes the step again, and differentiates that.
void record_gradient(Backward& pass, const DNCOptions& options) {
  const std::size_t parts = part_count(options);
  // One input may depend on another, so the inner pass ends at nodes of its own.
  const std::uint64_t start = this_thread.clock;
  Variables inputs;
  std::vector<Cell*> wanted;
  for (std::size_t i = 0; i <= parts; ++i) {
    inputs.push_back(identity(pass.input(i)));
    wanted.push_back(pass.needs(i) ? VariableAccess::cell(inputs.back()) : nullptr);
  }
  DNCState state;
  for (std::size_t i = 0; i < parts; ++i) state.*kFusedParts[i] = inputs[i];
  compose_access(state, inputs.back(), options);

  std::vector<Cell*> roots;
  Variables seeds;
  for (std::size_t i = 0; i <= parts; ++i) {
    if (!pass.grad(i).defined()) continue;
    roots.push_back(VariableAccess::cell(i < parts ? state.*kFusedParts[i] : state.read_vectors));
    seeds.push_back(pass.take_grad(i));
  }
  Pass inner(Pass::Keeps::wanted, true, false);
  const std::span results = inner.run(roots, seeds, wanted, start);
  for (std::size_t i = 0; i <= parts; ++i) {
    if (results[i].gradient.defined()) pass.add(i, std::move(results[i].gradient));
  }
}

bool can_fuse(const DNCState& state, const Variable& interface, const DNCOptions& options) {
  const Dtype dtype = interface.dtype();
  const auto fits = [&](auto member) {
    return (state.*member).dtype() == dtype && (state.*member).device() == interface.device();
  };
  return config().fast_paths && !config().product_dtype && dtype >= float32 &&
         options.links != DNCLinks::sparse && state.memory.size() != 0 &&
         state.memory.shape()[1] <= kMostFusedRows &&
         std::all_of(kFusedParts.begin(), kFusedParts.begin() + part_count(options), fits);
}

}  // namespace

void access_memory(DNCState& state, const Variable& interface, const DNCOptions& options) {
  if (!can_fuse(state, interface, options)) return compose_access(state, interface, options);
  const FunctionScope scope(kAccessName);
  const std::size_t parts = part_count(options);
  std::array<const Variable*, kFusedParts.size() + 1> inputs{};
  std::array<Variable, kFusedParts.size() + 1> outputs;
  AccessLaunch work(options, false);
  work.read(interface.array());
  for (std::size_t i = 0; i < parts; ++i) {
    inputs[i] = &(state.*kFusedParts[i]);
    work.read(turned(i, inputs[i]->array()));
    outputs[i] = work.write_like(i, inputs[i]->array());
  }
  const Shape& memory = state.memory.shape();
  const Array notes =
      work.write({memory[0], layout_for(options, memory[1]).notes_size()}, interface.array());
  inputs[parts] = &interface;
  outputs[parts] = work.write(state.read_vectors.shape(), interface.array());
  work.run();

  const std::uint32_t all = (2U << parts) - 1;
  record_all(kAccessName, {inputs.data(), parts + 1}, {outputs.data(), parts + 1}, {all, all},
             [options, notes](Backward& pass) {
               pass.creates_graph() ? record_gradient(pass, options)
                                    : launch_gradient(pass, options, notes);
             });
  for (std::size_t i = 0; i < parts; ++i) state.*kFusedParts[i] = std::move(outputs[i]);
  state.read_vectors = std::move(outputs[parts]);
}

}  // namespace catena::dnc
