// A prepared routine must do what running its launch does.

#include "array/routines.h"
#include "kernels/program.h"
#include "support/arrays.h"
#include "support/property.h"

namespace catena::test {
namespace {

/// Returns whether there was a routine. Values are whole, so every order of a sum is exact.
bool require_routine_agrees(const Primitive& primitive, const Arrays& inputs,
                            const Arrays& outputs) {
  std::vector<Operand> operands;
  std::vector<const View*> results;
  std::vector<std::byte*> addresses;
  std::string context;
  for (const Array& input : inputs)
    operands.push_back(input.defined() ? Operand(view_of(input)) : Operand(Scalar(3)));
  for (const Array& output : outputs) results.push_back(&view_of(output));
  for (const Arrays* arrays : {&inputs, &outputs}) {
    for (const Array& array : *arrays) {
      if (array.defined()) addresses.push_back(view_of(array).data);
      context += array.defined() ? describe(array) + "; " : "3; ";
    }
  }
  const Launch work{primitive, operands, results};
  const auto routine = backend_for(Device()).prepare(work, false);
  if (routine == nullptr) return false;

  Arrays before;
  Arrays want;
  for (const Array& output : outputs) before.push_back(output.copy());
  launch(work);
  for (const Array& output : outputs) want.push_back(output.copy());
  for (std::size_t index = 0; index < outputs.size(); ++index) outputs[index].assign(before[index]);
  routine->run(addresses.data());
  for (std::size_t index = 0; index < outputs.size(); ++index)
    require(matches(outputs[index], want[index]), context);
  return true;
}

Shape draw_tiled_shape() {
  constexpr std::array kLengths{1, 2, 3, 4, 5, 8, 16, 17, 20, 33, 128};
  Shape shape;
  for (int axes = draw_below(3); axes > 0; --axes) shape.push_back(draw_from(kLengths));
  shape.push_back(shape.elements() <= 20 && draw_bool() ? draw(500, 2100) : draw_from(kLengths));
  return shape.elements() < 50000 ? shape : Shape{shape[0], shape[1]};
}

TEST(Routines, MapsOfAnyLayout) {
  const Program& program = program_of([](Expr a, Expr b, Expr c) {
    return std::array{a * b + c, maximum(a, 2) - b, a, Expr(5)};
  });
  int prepared = 0;
  for_all(500, [&] {
    const Shape shape = draw_tiled_shape();
    const Dtype dtype = draw_bool() ? float32 : float64;
    Shape gates = shape;
    gates.push_back(4);
    const Arrays inputs{
        draw_below(4) == 0 ? draw_array(gates, dtype).copy()[{ellipsis, 3}]
                           : draw_array(shape, dtype),
        draw_operand(draw_broadcastable(shape), draw_from(std::array{dtype, dtype, int8, float16})),
        draw_bool() ? Array() : draw_array(shape, dtype).copy()};
    Arrays outputs;
    bool sums = false;
    for (int index = 0; index < 4; ++index) {
      if (index < 2 && inputs[2].defined() && draw_below(4) == 0 &&
          (index == 0 || !outputs[0].shares_storage(inputs[2]))) {
        outputs.push_back(inputs[2]);
      } else {
        outputs.push_back(draw_bool() ? draw_array(shape, dtype)
                                      : draw_array(draw_broadcastable(shape), dtype).copy());
      }
      sums |= outputs.back().shape() != shape;
    }
    prepared += require_routine_agrees(primitive::Map{&program, 0, sums}, inputs, outputs) ? 1 : 0;
  });
  EXPECT_GT(prepared, 400);
}

TEST(Routines, EveryOperationInARegisterAndInTiles) {
  for (std::size_t row = 0; row < static_cast<std::size_t>(Op::add_product); ++row) {
    for (const std::int64_t size : {1, 3, 70}) {
      const auto op = static_cast<Op>(row);
      const Arrays all{uniform({size}, 0.5, 2), uniform({size}, 0.5, 2), uniform({size}, 0.5, 2)};
      const Arrays inputs(all.begin(), all.begin() + operand_count(op));
      EXPECT_TRUE(require_routine_agrees(primitive::Map{&program_of(op)}, inputs, {zeros({size})}));
    }
  }
}

TEST(Routines, Transpositions) {
  for_all(50, [] {
    const Array from = draw_array({draw(1, 40), draw(1, 40)}, float32).copy().T();
    require(
        require_routine_agrees(primitive::Map{&identity_program()}, {from}, {zeros(from.shape())}),
        "it has no routine");
  });
}

TEST(Routines, Joins) {
  int prepared = 0;
  for_all(300, [&] {
    Shape shape = draw_tiled_shape();
    const int axis = draw_below(shape.ndim());
    const bool are_columns = draw_bool();
    Arrays parts;
    std::int64_t length = 0;
    for (std::int64_t count = are_columns ? 4 : draw(1, 5); count > 0; --count) {
      length += shape[axis] = are_columns ? 1 : draw(1, 20);
      parts.push_back(draw_bool() || are_columns ? draw_array(shape, float32).copy()
                                                 : draw_operand(shape, float32));
    }
    shape[axis] = length;
    prepared += require_routine_agrees(primitive::Concat{axis}, parts, {zeros(shape)}) ? 1 : 0;
  });
  EXPECT_GT(prepared, 150);
}

TEST(Routines, Products) {
  int prepared = 0;
  for_all(200, [&] {
    const primitive::Gemm gemm{draw_bool(), draw_bool(), draw_bool()};
    const std::array<std::int64_t, 4> sizes{draw(1, 3), draw(1, 20), draw(1, 20), draw(1, 20)};
    const auto [batch, m, n, k] = sizes;
    Arrays inputs{
        draw_operand(gemm.transpose_a ? Shape{batch, k, m} : Shape{batch, m, k}, float32),
        draw_operand(gemm.transpose_b ? Shape{batch, n, k} : Shape{batch, k, n}, float32)};
    if (draw_bool()) inputs[1] = inputs[1][0];
    if (draw_bool()) inputs.push_back(draw_array({n}, float32).copy());
    prepared +=
        require_routine_agrees(gemm, inputs, {draw_array({batch, m, n}, float32).copy()}) ? 1 : 0;
  });
  EXPECT_GT(prepared, 100);
}

}  // namespace
}  // namespace catena::test
