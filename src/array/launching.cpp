#include "array/internal.h"
#include "core/small_vector.h"

namespace catena {
namespace {

/// The operands of a launch, gathered from lists in braces.
class Operands {
 public:
  Operands(Inputs inputs, Outputs outputs) {
    for (const Operand& input : inputs) inputs_.emplace_back(input);
    for (const Array& output : outputs) outputs_.emplace_back(&view_of(output));
  }

  std::span<const Operand> inputs() const { return inputs_; }
  Launch of(const Primitive& primitive) const { return {primitive, inputs_, outputs_}; }

 private:
  SmallVector<Operand, 16> inputs_;
  SmallVector<const View*, 8> outputs_;
};

}  // namespace

void launch(const Primitive& primitive, Inputs inputs, Outputs outputs) {
  launch(Operands(inputs, outputs).of(primitive));
}

bool try_launch(const Primitive& primitive, Inputs inputs, Outputs outputs) {
  const Operands operands(inputs, outputs);
  const Launch work = operands.of(primitive);
  if (!supports(work)) return false;
  launch(work);
  return true;
}

Array allocate_result(const char* function, std::span<const Operand> inputs, Dtype dtype) {
  // As a rule one operand has the whole shape, which then need not be built.
  const View* model = nullptr;
  bool model_is_whole = true;
  for (const Operand& input : inputs) {
    const View* view = input.view;
    if (view == nullptr) continue;
    if (model == nullptr) {
      model = view;
      continue;
    }
    require_same_device(function, model->device, view->device);
    if (view->shape == model->shape) {
      if (!model->dense && view->dense) model = view;
    } else if (broadcasts_to(model->shape, view->shape)) {
      model = view;
    } else if (!broadcasts_to(view->shape, model->shape)) {
      model_is_whole = false;
    }
  }
  if (model == nullptr) return allocate({}, dtype, this_thread.config.device);
  if (model_is_whole) return allocate_like(*model, dtype);

  Shape shape;
  for (const Operand& input : inputs) {
    if (input.view != nullptr) shape = broadcast_shapes(function, shape, input.view->shape);
  }
  return shape == model->shape ? allocate_like(*model, dtype)
                               : allocate(shape, dtype, model->device);
}

Array map(const char* function, const Program& program, Inputs inputs, Dtype dtype) {
  const FunctionScope scope(function);
  const Operands operands(inputs, {});
  Array result = allocate_result(function, operands.inputs(), dtype);
  const View* output = &view_of(result);
  launch({primitive::Map{&program}, operands.inputs(), {&output, 1}});
  return result;
}

}  // namespace catena
