#include <algorithm>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/simd.h"
#include "backends/cpu/parallel.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T>
struct SparseOperands {
  explicit SparseOperands(const Launch& work)
      : first(reinterpret_cast<const T*>(work.input(0).data)),
        dense(reinterpret_cast<const T*>(work.input(3).data)),
        rows(reinterpret_cast<const std::int64_t*>(work.input(1).data)),
        columns(reinterpret_cast<const std::int64_t*>(work.input(2).data)),
        entries(work.input(1).size),
        width(work.input(3).shape[1]) {}

  const T *first, *dense;
  const std::int64_t *rows, *columns;
  std::int64_t entries, width;
};

/// Each thread has rows of its own, so the order of every sum is that of the entries.
template <class T>
void multiply_sparse(const Launch& work) {
  const SparseOperands<T> in(work);
  auto* out = reinterpret_cast<double*>(work.output().data);
  const std::int64_t height = work.output().shape[0];
  parallel_for(height, (in.entries / height + 1) * in.width / 2, [&](auto begin, auto end) {
    const std::int64_t width = in.width;
    std::fill(out + begin * width, out + end * width, 0.0);
    for (std::int64_t i = 0; i < in.entries; ++i) {
      if (in.rows[i] < begin || in.rows[i] >= end) continue;
      const double value = in.first[i];
      const T* from = in.dense + in.columns[i] * width;
      double* to = out + in.rows[i] * width;
#pragma omp simd
      for (std::int64_t j = 0; j < width; ++j) to[j] += value * from[j];
    }
  });
}

template <class T>
double long_dot(const T* a, const T* b, std::int64_t count) {
  constexpr std::int64_t kStretch = 1024;
  double total = 0;
  for (std::int64_t at = 0; at < count;) {
    Vector<T> part{};
    for (const std::int64_t end = std::min(at + kStretch, count); at < end; at += kLanes<T>) {
      const Lanes<T> lanes(std::min<std::int64_t>(kLanes<T>, end - at));
      part += lanes.load(a + at) * lanes.load(b + at);
    }
    total += sum_lanes<T>(part);
  }
  return total;
}

template <class T>
void sample_product(const Launch& work) {
  const SparseOperands<T> in(work);
  auto* out = reinterpret_cast<T*>(work.output().data);
  parallel_for(in.entries, in.width / 2 + 8, [&](std::int64_t begin, std::int64_t end) {
    std::fill(out + begin, out + end, T{0});
    for (std::int64_t i = begin; i < end; ++i) {
      if (in.rows[i] < 0) continue;
      out[i] = static_cast<T>(long_dot(in.first + in.rows[i] * in.width,
                                       in.dense + in.columns[i] * in.width, in.width));
    }
  });
}

}  // namespace

void run(const primitive::SparseProduct& product, const Launch& work) {
  if (work.output().size == 0) return;
  if (work.input(3).dtype == float64) {
    return product.is_sampled ? sample_product<double>(work) : multiply_sparse<double>(work);
  }
  product.is_sampled ? sample_product<float>(work) : multiply_sparse<float>(work);
}

}  // namespace catena::cpu::CATENA_ISA
