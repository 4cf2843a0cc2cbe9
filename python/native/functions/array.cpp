// Functions that move, pick, reduce and multiply whole arrays.

#include "bindings.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/contraction.h"
#include "catena/functions/fourier.h"
#include "catena/functions/indexing.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/rearranging.h"
#include "catena/functions/reduction.h"
#include "catena/functions/sparse.h"
#include "catena/functions/statistics.h"

namespace catena::python {

template <>
inline constexpr const char* kChoices<PadMode> =
    "constant edge reflect symmetric wrap linear_ramp maximum minimum mean median";

namespace {

using Indices = In<std::vector<Index>>;
using Integers = In<std::vector<Integer>>;
using AnyAxis = std::optional<Axis>;

template <Variable (*Function)(V, In<Axes>, In<ReduceOptions>)>
Variable reduction(V x, In<Axes> axis, bool keepdims) {
  return Function(x, axis, {keepdims});
}

template <Variable (*Function)(V, AnyAxis, In<ScanOptions>)>
Variable running_total(V x, AnyAxis axis, bool exclusive, bool reverse) {
  return Function(x, axis, {exclusive, reverse});
}

template <ComplexVariable (*Function)(In<ComplexVariable>, Axis)>
std::tuple<Variable, Variable> transform(V real, V imag, Axis axis) {
  const ComplexVariable result = Function({real, imag}, axis);
  return {result.real, result.imag};
}

Variable pad_array(V x, Integers before, Integers after, PadMode mode, Scalar constant_values,
                   double end_values, std::optional<Integer> stat_length, bool odd) {
  std::vector<PadWidth> widths;
  for (std::size_t axis = 0; axis < std::min(before.size(), after.size()); ++axis) {
    widths.push_back({before[axis], after[axis]});
  }
  return pad(x, widths, mode, {constant_values, end_values, stat_length, odd});
}

void add_manipulation(const Table& table) {
  table.add("broadcast", [](In<Variables> xs) { return broadcast(xs); });
  table.add("broadcast_to", [](V x, In<Shape> shape) { return broadcast_to(x, shape); });
  table.add("sum_to", [](V x, In<Shape> shape) { return sum_to(x, shape); });
  table.add("reshape", [](V x, In<Shape> shape) { return reshape(x, shape); });
  table.add("squeeze", [](V x, In<Axes> axis) { return squeeze(x, axis); });
  table.add("expand_dims", [](V x, Axis axis) { return expand_dims(x, axis); });
  table.add("transpose", [](V x, In<Axes> axes) { return transpose(x, axes); });
  table.add("swapaxes", [](V x, Axis a, Axis b) { return swapaxes(x, a, b); });
  table.add("concat", [](In<Variables> xs, Axis axis) { return concat(xs, axis); });
  table.add("stack", [](In<Variables> xs, Axis axis) { return stack(xs, axis); });
  table.add("split_evenly",
            [](V x, Integer sections, Axis axis) { return split_axis(x, sections, axis); });
  table.add("split_axis",
            [](V x, Integers positions, Axis axis) { return split_axis(x, positions, axis); });
  table.add("separate", [](V x, Axis axis) { return separate(x, axis); });
  table.add("cast", [](V x, Dtype dtype) { return cast(x, dtype); });
  table.add("copy", [](V x, std::optional<Device> device) { return copy(x, device); });
  table.unary("flatten", flatten);
  table.unary("fliplr", fliplr);
  table.unary("flipud", flipud);
  table.add("flip", [](V x, In<Axes> axis) { return flip(x, axis); });
  table.add("moveaxis", [](V x, In<Axes> from, In<Axes> to) { return moveaxis(x, from, to); });
  table.add("rollaxis", rollaxis);
  table.add("as_strided", [](V x, In<Shape> shape, In<Shape> strides, Integer offset) {
    return as_strided(x, shape, strides, offset);
  });
  table.add("hstack", hstack);
  table.add("vstack", vstack);
  table.add("dstack", dstack);
  table.add("depth2space", depth2space);
  table.add("space2depth", space2depth);
  table.add("roll", roll);
  table.add("tile", [](V x, In<Shape> reps) { return tile(x, reps); });
  table.add("repeat", [](V x, Integers repeats, AnyAxis axis) { return repeat(x, repeats, axis); });
  table.add("pad", pad_array);
  table.add("pad_sequence", [](In<Variables> xs, std::optional<Integer> length, Scalar padding) {
    return pad_sequence(xs, {length, padding});
  });
  table.add("transpose_sequence", transpose_sequence);
}

void add_indexing(const Table& table) {
  table.add("get_item", kGetItem);
  table.add("take", [](V x, In<Array> indices, Axis axis) { return take(x, indices, axis); });
  table.add("take_along_axis",
            [](V x, In<Array> indices, Axis axis) { return take_along_axis(x, indices, axis); });
  table.add("scatter_along_axis", [](V x, In<Array> indices, Axis axis, Integer length) {
    return scatter_along_axis(x, indices, axis, length);
  });
  table.add("select_item", select_item);
  table.add("permutate", [](V x, In<Array> indices, Axis axis, bool inverse) {
    return permutate(x, indices, {axis, inverse});
  });
  table.add("scatter_add", [](V a, Indices slices, V b) { return scatter_add(a, slices, b); });
  table.add("scatter_assign",
            [](V a, Indices slices, V b) { return scatter_assign(a, slices, b); });
  table.add("one_hot", one_hot);
  table.add("top_k", [](V x, Integer k, Axis axis, bool largest) {
    const TopK found = top_k(x, k, {axis, largest});
    return std::tuple(found.values, Variable(found.indices));
  });
}

void add_reductions(const Table& table) {
  table.add("sum", reduction<sum>);
  table.add("mean", reduction<mean>);
  table.add("prod", reduction<prod>);
  table.add("max", reduction<max>);
  table.add("min", reduction<min>);
  table.add("logsumexp", reduction<logsumexp>);
  table.add("average", [](V x, In<Axes> axis, V weights, bool keepdims) {
    return average(x, axis, weights, {keepdims});
  });
  table.add("argmax", [](V x, AnyAxis axis) { return argmax(x, axis); });
  table.add("argmin", [](V x, AnyAxis axis) { return argmin(x, axis); });
  table.add("cumsum", running_total<cumsum>);
  table.add("cumprod", running_total<cumprod>);
  table.add("sort", [](V x, Axis axis, bool descending) { return sort(x, axis, {descending}); });
  table.add("argsort", [](V x, Axis axis, bool descending) {
    return Variable(argsort(x.array(), axis, {descending}));
  });
  table.add("variance", [](V x, In<Axes> axis, double ddof, bool keepdims) {
    return variance(x, axis, {ddof, keepdims});
  });
  table.add("standard_deviation", [](V x, In<Axes> axis, double ddof, bool keepdims) {
    return standard_deviation(x, axis, {ddof, keepdims});
  });
  table.unary("batch_l2_norm_squared", batch_l2_norm_squared);
}

void add_products(const Table& table) {
  table.add("matmul", [](V a, V b, bool transa, bool transb) {
    return matmul(a, b, {transa, transb});
  });
  table.add("batch_matmul", [](V a, V b, bool transa, bool transb) {
    return batch_matmul(a, b, {transa, transb});
  });
  table.add("einsum",
            [](In<std::string> subscripts, In<Variables> xs) { return einsum(subscripts, xs); });
  table.add("tensordot", [](V a, V b, In<Axes> a_axes, In<Axes> b_axes) {
    return tensordot(a, b, a_axes, b_axes);
  });
  table.add("sparse_dense_matmul", [](V data, In<Array> row, In<Array> col, In<Shape> shape, V b,
                                      bool transa, bool transb) {
    return sparse_matmul(CooMatrix{data, row, col, shape}, b, {transa, transb});
  });
  table.add("dense_sparse_matmul", [](V a, V data, In<Array> row, In<Array> col, In<Shape> shape,
                                      bool transa, bool transb) {
    return sparse_matmul(a, CooMatrix{data, row, col, shape}, {transa, transb});
  });
  table.add("fft", transform<fft>);
  table.add("ifft", transform<ifft>);
}

void add_linear_algebra(const Table& table) {
  table.unary("diag_embed", diag_embed);
  table.unary("det", det);
  table.unary("batch_det", batch_det);
  table.unary("inv", inv);
  table.unary("batch_inv", batch_inv);
  table.unary("cholesky", cholesky);
  table.binary("solve", solve);
  table.add("diagonal",
            [](V x, Integer offset, Axis a, Axis b) { return diagonal(x, offset, a, b); });
  table.add("tril", [](V x, Integer offset) { return tril(x, offset); });
  table.add("triu", [](V x, Integer offset) { return triu(x, offset); });
  table.add("slogdet", [](V a) {
    const SignedLogDet found = slogdet(a);
    return std::tuple(found.sign, found.logabsdet);
  });
  table.add("solve_triangular", [](V a, V b, bool lower, bool transposed, bool unit_diagonal) {
    return solve_triangular(a, b, {lower, transposed, unit_diagonal});
  });
  table.add("eigh", [](V a) {
    const Eigensystem found = eigh(a);
    return std::tuple(found.eigenvalues, found.eigenvectors);
  });
}

}  // namespace

const Operation kGetItem(
    "get_item", +[](V x, Indices indices) { return get_item(x, indices); });

void add_array_functions(nb::module_& module) {
  const Table table(module);
  add_manipulation(table);
  add_indexing(table);
  add_reductions(table);
  add_products(table);
  add_linear_algebra(table);
}

}  // namespace catena::python
