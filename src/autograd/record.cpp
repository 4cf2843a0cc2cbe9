#include "autograd/record.h"

#include <algorithm>
#include <bit>

namespace catena {

void connect(std::unique_ptr<Node> node, InputList inputs, std::span<Variable> outputs, Keep keep) {
  for (; keep.inputs != 0; keep.inputs &= keep.inputs - 1) {
    const int index = std::countr_zero(keep.inputs);
    node->save_input(index, inputs[index]->array());
  }
  for (; keep.outputs != 0; keep.outputs &= keep.outputs - 1) {
    const int index = std::countr_zero(keep.outputs);
    node->save_output(index, outputs[index].array());
  }

  // Inputs may come from other threads, whose clocks are ahead of this one's.
  std::uint64_t newest = this_thread.clock;
  for (const Variable* input : inputs) {
    Cell* cell = input != nullptr ? VariableAccess::cell(*input) : nullptr;
    node->inputs.emplace_back(cell);
    if (cell == nullptr) continue;
    cell->references.fetch_add(1, std::memory_order_relaxed);
    newest = std::max(newest, cell->order);
  }
  node->order = this_thread.clock = newest + 1;
  node->composite = this_thread.composite;
  node->function = this_thread.function;
  node->output_count = static_cast<std::uint32_t>(outputs.size());

  // From here the outputs' cells own the node, which no other thread has seen yet.
  Node& creator = *node.release();
  std::uint32_t references = 0;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Variable& output = outputs[index];
    if (!is_floating(output.dtype())) continue;
    output =
        VariableAccess::adopt(new_output_cell(VariableAccess::take_array(output), creator, index));
    creator.references.store(++references, std::memory_order_relaxed);
  }
  if (references == 0) {
    creator.references = 1;
    release(&creator);
  }
}

}  // namespace catena
