// Rows are summed in double, where no square of a float overflows.

#include <algorithm>
#include <cmath>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T>
class RowNormalizer {
 public:
  RowNormalizer(const primitive::LayerNorm& norm, const Launch& work)
      : norm_(norm),
        work_(work),
        length_(work.input(0).shape.at(-1)),
        rows_(work.input(0).size / length_) {}

  void forward() const {
    parallel_for(rows_, 2 * length_ + 32, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row) forward_row(row);
    });
  }

  void gradient() const {
    // Sums over so many rows keep their precision in T.
    constexpr std::int64_t kRowsAtOnce = 32;
    const int parts = threads_for(3 * rows_ * length_, rows_);
    const std::int64_t width = 2 * length_;
    const memory::Scratch<double> totals(parts * width);
    parallel_parts(parts, [&](int part) {
      const memory::Scratch<T> sums(width);
      double* total = totals.data() + part * width;
      std::fill_n(total, width, 0);
      const std::int64_t end = rows_ * (part + 1) / parts;
      for (std::int64_t row = rows_ * part / parts; row < end;) {
        std::fill_n(sums.data(), width, 0);
        for (const std::int64_t stop = std::min(end, row + kRowsAtOnce); row < stop; ++row) {
          gradient_row(row, sums.data(), sums.data() + length_);
        }
        for (std::int64_t i = 0; i < width; ++i) total[i] += sums[i];
      }
    });
    for (int part = 1; part < parts; ++part) {
      for (std::int64_t i = 0; i < width; ++i) totals[i] += totals[part * width + i];
    }
    std::copy_n(totals.data(), length_, output(1));
    std::copy_n(totals.data() + length_, length_, output(2));
  }

 private:
  const T* input(int index) const { return reinterpret_cast<const T*>(work_.input(index).data); }
  T* output(int index) const { return reinterpret_cast<T*>(work_.output(index).data); }

  void forward_row(std::int64_t row) const {
    const std::int64_t length = length_;
    const T* x = input(0) + row * length;
    const T* gamma = input(1);
    const T* beta = input(2);
    T* y = output(0) + row * length;
    // Measured from the first element, no large and nearly equal numbers are subtracted.
    const double origin = norm_.centers ? x[0] : 0;
    double total = 0;
    double squares = 0;
#pragma omp simd reduction(+ : total, squares)
    for (std::int64_t i = 0; i < length; ++i) {
      const double distance = x[i] - origin;
      total += distance;
      squares += distance * distance;
    }
    const double offset = norm_.centers ? total / static_cast<double>(length) : 0;
    const double variance = squares / static_cast<double>(length) - offset * offset;
    const T mean = output(1)[row] = static_cast<T>(origin + offset);
    const T scale = output(2)[row] =
        static_cast<T>(1 / std::sqrt(std::max(variance, 0.0) + norm_.eps));
#pragma omp simd
    for (std::int64_t i = 0; i < length; ++i) y[i] = (x[i] - mean) * scale * gamma[i] + beta[i];
  }

  void gradient_row(std::int64_t row, T* ggamma, T* gbeta) const {
    const std::int64_t length = length_;
    const T* x = input(0) + row * length;
    const T* g = input(1) + row * length;
    const T* gamma = input(2);
    const T mean = input(3)[row];
    const T scale = input(4)[row];
    T* gx = output(0) + row * length;
    double total = 0;
    double along = 0;
#pragma omp simd reduction(+ : total, along)
    for (std::int64_t i = 0; i < length; ++i) {
      const T moment = g[i] * ((x[i] - mean) * scale);
      ggamma[i] += moment;
      gbeta[i] += g[i];
      total += g[i] * gamma[i];
      along += moment * gamma[i];
    }
    const auto offset = static_cast<T>(norm_.centers ? total / static_cast<double>(length) : 0);
    const auto slope = static_cast<T>(along / static_cast<double>(length));
#pragma omp simd
    for (std::int64_t i = 0; i < length; ++i) {
      gx[i] = (g[i] * gamma[i] - offset - (x[i] - mean) * scale * slope) * scale;
    }
  }

  const primitive::LayerNorm& norm_;
  const Launch& work_;
  std::int64_t length_, rows_;
};

template <class T>
void normalize_rows(const primitive::LayerNorm& norm, const Launch& work) {
  const RowNormalizer<T> rows(norm, work);
  norm.is_gradient ? rows.gradient() : rows.forward();
}

}  // namespace

void run(const primitive::LayerNorm& norm, const Launch& work) {
  (work.output().dtype == float32 ? normalize_rows<float> : normalize_rows<double>)(norm, work);
}

}  // namespace catena::cpu::CATENA_ISA
