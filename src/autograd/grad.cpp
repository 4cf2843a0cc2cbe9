// The two ways to start a backward pass.

#include "catena/autograd/grad.h"

#include "array/internal.h"
#include "array/step_recording.h"
#include "autograd/pass.h"
#include "autograd/reporter.h"
#include "catena/array/creation.h"

namespace catena {
namespace {

Variables gradients(std::span<const Variable> outputs, std::span<const Variable> inputs,
                    const GradOptions& options) {
  const OriginScope origin("grad", true);
  const Variables& given = options.grad_outputs;
  if (given.size() > outputs.size()) {
    fail<ValueError>("grad", "got {} grad_outputs for {} outputs", given.size(), outputs.size());
  }
  SmallVector<Cell*, 4> roots;
  SmallVector<Variable, 4> seeds;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const Variable& output = outputs[index];
    const bool is_given = index < given.size() && given[index].defined();
    const Variable& seed = seeds.emplace_back(is_given ? given[index] : ones_like(output.array()));
    require_same_shape("grad", output.shape(), seed.shape());
    require_same_dtype("grad", output.dtype(), seed.dtype());
    require_same_device("grad", output.device(), seed.device());
    roots.emplace_back(VariableAccess::cell(output));
  }
  SmallVector<Cell*, 16> wanted;
  for (const Variable& input : inputs) wanted.emplace_back(VariableAccess::cell(input));

  Pass pass(Pass::Keeps::wanted, options.create_graph, options.release_graph);
  Variables results;
  results.reserve(inputs.size());
  for (Pass::Result& result : pass.run(roots, seeds, wanted)) {
    results.push_back(std::move(result.gradient));
  }
  return results;
}

/// Adds the results to their variables' gradients, once it is sure that all of them fit.
void add_to_grads(std::span<Pass::Result> results, const Cell* root, bool creates_graph) {
  SmallVector<Variable, 16> owners;
  for (const auto& [cell, gradient] : results) {
    const Variable& owner =
        owners.emplace_back(gradient.defined() ? try_handle(*cell) : Variable());
    if (!owner.defined()) continue;
    require_same_device("backward", owner.device(), gradient.device());
    if (owner.shape() != gradient.shape() || owner.dtype() != gradient.dtype()) {
      fail<GraphError>("backward", "a variable that was {} {} in the forward pass is now {} {}",
                       gradient.dtype(), gradient.shape(), owner.dtype(), owner.shape());
    }
  }
  const ConfigScope recording(this_thread.config.enable_backprop, creates_graph);
  const ConfigScope in_backward(this_thread.in_backward, true);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!owners[index].defined()) continue;
    auto& [cell, gradient] = results[index];
    if (this_thread.step != nullptr) this_thread.step->use_gradient(*cell, cell != root);
    const GradLock lock(*cell);
    // The sum goes to the new memory: a caller may still hold the old gradient.
    if (cell != root && cell->grad.defined()) accumulate(gradient, cell->grad);
    std::swap(cell->grad, gradient);
  }
}

}  // namespace

void Variable::backward(const BackwardOptions& options) const {
  const OriginScope origin("backward", true);
  Variable seed = grad_var();
  if (!seed.defined()) {
    if (size() != 1) {
      fail<ShapeError>("backward",
                       "an output of shape {} needs a gradient to start from: set its grad, or "
                       "reduce it to one element",
                       shape());
    }
    seed = ones_like(array());
  }
  if (cell_ == nullptr) return;
  if (const auto watcher = std::exchange(graph_watcher(), {}).lock()) watcher->see(*this);
  Pass pass(options.retain_grad ? Pass::Keeps::everything : Pass::Keeps::leaves,
            options.create_graph, options.release_graph);
  add_to_grads(pass.run({&cell_, 1}, {&seed, 1}, {}), cell_, options.create_graph);
  if (cell_->creator != nullptr && !options.retain_grad) cleargrad();
}

Variables grad(const Variables& outputs, const Variables& inputs, const GradOptions& options) {
  return gradients(outputs, inputs, options);
}

Variables grad(const Variable& output, const Variables& inputs, const GradOptions& options) {
  return gradients({&output, 1}, inputs, options);
}

Variable grad(const Variable& output, const Variable& input, const GradOptions& options) {
  return std::move(gradients({&output, 1}, {&input, 1}, options)[0]);
}

}  // namespace catena
