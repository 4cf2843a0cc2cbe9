// The Gemm primitive: dtypes, batches and the bias. product.h multiplies the matrices.

#include <algorithm>
#include <optional>
#include <type_traits>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/product.h"
#include "backends/cpu/isa/widened.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {
namespace {

struct Operands {
  const View& a;
  const View& b;
  const View* bias;
  const View& out;
};

template <class T>
Matrix<const T> first_matrix(const View& view, bool transpose) {
  const int ndim = view.shape.ndim();
  const Matrix<const T> matrix{reinterpret_cast<const T*>(view.data), view.strides[ndim - 2],
                               view.strides[ndim - 1]};
  return transpose ? matrix.transposed() : matrix;
}

/// Where an operand's matrix for the item `index` of the output's batch starts.
std::int64_t batch_offset(const View& view, const Shape& out, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = out.ndim() - 3; axis > 0; --axis) {
    offset += index % out[axis] * broadcast_stride(view, axis, out.ndim());
    index /= out[axis];
  }
  return offset + index * broadcast_stride(view, 0, out.ndim());
}

/// Whether the batch is one tall matrix times one b.
bool stacks_rows(const Operands& operands, std::int64_t m, std::int64_t row_stride) {
  const Shape& out = operands.out.shape;
  std::int64_t expected = m * row_stride;
  for (int axis = out.ndim() - 3; axis >= 0; --axis) {
    if (out[axis] == 1) continue;
    if (broadcast_stride(operands.b, axis, out.ndim()) != 0 ||
        broadcast_stride(operands.a, axis, out.ndim()) != expected) {
      return false;
    }
    expected *= out[axis];
  }
  return true;
}

using CATENA_ISA::multiply;

/// Integers are multiplied as unsigned numbers, which wrap.
void multiply(const Product<std::uint64_t>& product) {
  for (std::int64_t i = 0; i < product.m; ++i) {
    std::uint64_t* row = product.c.at(i, 0);
    for (std::int64_t j = 0; j < product.n; ++j) {
      row[j] = product.addend.data == nullptr ? 0 : *product.addend.at(i, j);
    }
    for (std::int64_t term = 0; term < product.k; ++term) {
      const std::uint64_t left = *product.a.at(i, term);
      for (std::int64_t j = 0; j < product.n; ++j) row[j] += left * *product.b.at(term, j);
    }
  }
}

void multiply_in_parallel(const Product<std::uint64_t>& product) {
  parallel_for(product.m, product.n * product.k, [&](std::int64_t begin, std::int64_t end) {
    multiply(product.rows(begin, end - begin));
  });
}

template <class T>
void multiply_batch(Product<T> first, const Operands& operands) {
  const Shape& shape = operands.out.shape;
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.ndim() - 2; ++axis) count *= shape[axis];
  if (count == 1 || stacks_rows(operands, first.m, first.a.row_stride)) {
    first.m *= count;
    return multiply_in_parallel(first);
  }
  const auto item = [&](std::int64_t index) {
    Product<T> product = first;
    product.a.data += batch_offset(operands.a, shape, index);
    product.b.data += batch_offset(operands.b, shape, index);
    product.c = first.c.from(index * first.m, 0);
    product.addend = first.addend.from(index * first.m, 0);
    return product;
  };
  const std::int64_t cost = product_cost(first.m, first.n, first.k);
  if (count < 4 * std::int64_t{threads_for(cost / 16, cost)} - 4) {
    for (std::int64_t index = 0; index < count; ++index) multiply_in_parallel(item(index));
    return;
  }
  parallel_for(count, cost, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) multiply(item(index));
  });
}

/// Gives the output the value that it would have with k = 0.
template <class T>
void start_output(const Operands& operands, std::int64_t n, bool accumulate) {
  T* out = reinterpret_cast<T*>(operands.out.data);
  const std::int64_t size = operands.out.size;
  if (!accumulate) std::fill_n(out, size, T{});
  if (operands.bias == nullptr) return;
  const T* bias = reinterpret_cast<const T*>(operands.bias->data);
  if (n == 1) {
    const T value = *bias;
    for (std::int64_t i = 0; i < size; ++i) out[i] += value;
    return;
  }
  const std::int64_t stride = operands.bias->strides[0];
  for (T* row = out; row != out + size; row += n) {
    for (std::int64_t j = 0; j < n; ++j) row[j] += bias[j * stride];
  }
}

/// That of the first matrices, without an addend.
template <class T>
Product<T> first_product(const primitive::Gemm& gemm, const Operands& operands) {
  const auto& [a, b, bias, out] = operands;
  const int ndim = out.shape.ndim();
  const std::int64_t n = out.shape[ndim - 1];
  return {.m = out.shape[ndim - 2],
          .n = n,
          .k = a.shape[a.shape.ndim() - (gemm.transpose_a ? 2 : 1)],
          .a = first_matrix<T>(a, gemm.transpose_a),
          .b = first_matrix<T>(b, gemm.transpose_b),
          .c = {reinterpret_cast<T*>(out.data), n}};
}

template <class T>
void run_as(const primitive::Gemm& gemm, const Operands& operands) {
  Product<T> product = first_product<T>(gemm, operands);
  const View* bias = operands.bias;
  const std::int64_t n = product.n;
  if (product.k == 0) return start_output<T>(operands, n, gemm.accumulate);
  if (bias == nullptr) {
    if (gemm.accumulate) product.addend = product.c;
  } else if (!gemm.accumulate && n > 1 && bias->strides[0] == 1) {
    product.addend = {reinterpret_cast<const T*>(bias->data)};
  } else {
    start_output<T>(operands, n, gemm.accumulate);
    product.addend = product.c;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (gemm.ending != nullptr) return multiply_and_end(product, *gemm.ending);
  }
  if (operands.out.shape.ndim() == 2) return multiply_in_parallel(product);
  multiply_batch(product, operands);
}

template <class Stored, class Computed = Stored>
[[gnu::noinline]] void run_widened(const primitive::Gemm& gemm, const Operands& operands) {
  const Widened<Stored> a(operands.a);
  const Widened<Stored> b(operands.b);
  std::optional<Widened<Stored>> bias;
  if (operands.bias != nullptr) bias.emplace(*operands.bias);
  const Widened<Stored> out(operands.out, gemm.accumulate);
  run_as<Computed>(gemm, {a.view(), b.view(), bias ? &bias->view() : nullptr, out.view()});
  convert(out.view(), operands.out);
}

Operands operands_of(const Launch& work) {
  return {work.input(0), work.input(1), work.inputs.size() > 2 ? &work.input(2) : nullptr,
          work.output()};
}

/// Products of floats on one thread, along at most one axis of a batch.
class PreparedProducts final : public Routine {
 public:
  PreparedProducts(const primitive::Gemm& gemm, const Operands& operands, std::int64_t count)
      : first_(first_product<float>(gemm, operands)),
        count_(count),
        a_step_(count > 1 ? broadcast_stride(operands.a, 0, operands.out.shape.ndim()) : 0),
        b_step_(count > 1 ? broadcast_stride(operands.b, 0, operands.out.shape.ndim()) : 0),
        has_bias_(operands.bias != nullptr),
        accumulates_(gemm.accumulate) {}

  void run(std::byte* const* arrays) const override {
    const auto array = [&](int index) { return reinterpret_cast<float*>(arrays[index]); };
    Product<float> product = first_;
    if (has_bias_) product.addend = {array(2)};
    for (std::int64_t index = 0; index < count_; ++index) {
      product.a.data = array(0) + index * a_step_;
      product.b.data = array(1) + index * b_step_;
      product.c.data = array(has_bias_ ? 3 : 2) + index * product.m * product.n;
      if (accumulates_) product.addend = product.c;
      multiply(product);
    }
  }

 private:
  Product<float> first_;
  std::int64_t count_, a_step_, b_step_;
  bool has_bias_, accumulates_;
};

}  // namespace

std::unique_ptr<Routine> prepare(const primitive::Gemm& gemm, const Launch& work,
                                 bool may_use_threads) {
  const Operands operands = operands_of(work);
  const auto& [a, b, bias, out] = operands;
  if (out.dtype != float32 || out.size == 0 || a.size == 0) return nullptr;
  const Product<float> first = first_product<float>(gemm, operands);
  const std::int64_t count = out.size / (first.m * first.n);
  if ((count > 1 &&
       (count != out.shape[0] || stacks_rows(operands, first.m, first.a.row_stride))) ||
      (bias != nullptr && (gemm.accumulate || first.n == 1 || bias->strides[0] != 1)) ||
      (may_use_threads && count * product_cost(first.m, first.n, first.k) >= 2 * kWorkPerThread)) {
    return nullptr;
  }
  return std::make_unique<PreparedProducts>(gemm, operands, count);
}

void run(const primitive::Gemm& gemm, const Launch& work) {
  const Operands operands = operands_of(work);
  if (operands.out.size == 0) return;
  switch (operands.out.dtype) {
    case float32: return run_as<float>(gemm, operands);
    case float64: return run_as<double>(gemm, operands);
    case float16:
    case bfloat16: return run_widened<float>(gemm, operands);
    default: return run_widened<std::int64_t, std::uint64_t>(gemm, operands);
  }
}

}  // namespace catena::cpu::CATENA_ISA
