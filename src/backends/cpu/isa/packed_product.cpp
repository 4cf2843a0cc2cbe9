// The primitives PackFactor and PackedProduct.

#include <algorithm>
#include <array>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/packed_matrix.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// Calls `body(begin, end)` on ranges of the columns that are whole strips.
template <class T, class Body>
void share_out_strips(std::int64_t n, std::int64_t cost, const Body& body) {
  parallel_for(divide_up(n, kStripWidth<T>), cost, [&](std::int64_t begin, std::int64_t end) {
    body(begin * kStripWidth<T>, std::min(n, end * kStripWidth<T>));
  });
}

template <class T>
void pack_factor(const primitive::PackFactor& pack, const Launch& work) {
  static_assert(primitive::kPackedColumns % kLanes<T> == 0);
  const View& out = work.output();
  const std::int64_t n = work.input(0).shape[1] * (pack.axis == 1 ? std::ssize(work.inputs) : 1);
  const PackedMatrix<T> packed{reinterpret_cast<T*>(out.data), out.shape[1], n};
  share_out_strips<T>(n, packed.k * kStripWidth<T>, [&](std::int64_t begin, std::int64_t end) {
    std::array<std::int64_t, 2> corner{};
    for (const Operand& input : work.inputs) {
      const View& part = *input.view;
      const Matrix<const T> from{reinterpret_cast<const T*>(part.data), part.strides[0],
                                 part.strides[1]};
      const std::int64_t left = std::max(begin, corner[1]);
      const std::int64_t count = std::min(end, corner[1] + part.shape[1]) - left;
      if (count > 0) {
        packed.copy_in(from.from(0, left - corner[1]), corner[0], left, part.shape[0], count);
      }
      corner[pack.axis] += part.shape[pack.axis];
    }
  });
}

template <class T>
void multiply_by_packed(const View& a, const View& b, const View& out) {
  const std::int64_t m = out.shape[0];
  const std::int64_t n = out.shape[1];
  const std::int64_t k = a.shape[1];
  const PackedMatrix<T> packed{reinterpret_cast<T*>(b.data), k, n};
  const Product<T> product{
      m, n, k, {reinterpret_cast<const T*>(a.data), k}, {}, {reinterpret_cast<T*>(out.data), n}};
  share_out_strips<T>(n, product_cost(m, kStripWidth<T>, k),
                      [&](auto begin, auto end) { packed.multiply(product, begin, end); });
}

}  // namespace

void run(const primitive::PackFactor& pack, const Launch& work) {
  (work.output().dtype == float32 ? pack_factor<float> : pack_factor<double>)(pack, work);
}

void run(const primitive::PackedProduct& /*product*/, const Launch& work) {
  const View& out = work.output();
  if (out.size == 0) return;
  (out.dtype == float32 ? multiply_by_packed<float>
                        : multiply_by_packed<double>)(work.input(0), work.input(1), out);
}

}  // namespace catena::cpu::CATENA_ISA
