// Stockham's FFT. Each stage leaves more and shorter transforms, interleaved, and the registers run
// across those. Short rows are interleaved from the start.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/product.h"
#include "core/memory.h"
#include "kernels/radix.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// Of numbers, of registers, or of pointers to the two parts.
template <class V>
struct Complex {
  Complex operator+(const Complex& other) const { return {re + other.re, im + other.im}; }
  Complex operator-(const Complex& other) const { return {re - other.re, im - other.im}; }
  template <class T>
  Complex operator*(const Complex<T>& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  Complex times_i() const { return {-im, re}; }

  V re, im;
};

/// exp(-2 pi i k / n) for each k below n, as products of a coarse and a fine root.
template <class T>
void fill_roots(Complex<T>* roots, std::int64_t n) {
  const auto root = [n](std::int64_t k) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n);
    return Complex<double>{std::cos(angle), std::sin(angle)};
  };
  const auto step = static_cast<std::int64_t>(std::sqrt(n));
  const memory::Scratch<Complex<double>> fine(step);
  for (std::int64_t k = 0; k < step; ++k) fine[k] = root(k);
  for (std::int64_t first = 0; first < n; first += step) {
    const Complex<double> coarse = root(first);
    for (std::int64_t k = 0; k < std::min(step, n - first); ++k) {
      const Complex<double> both = coarse * fine[k];
      roots[first + k] = {static_cast<T>(both.re), static_cast<T>(both.im)};
    }
  }
}

template <class T>
struct FourierStage {
  /// Calls `put(k, value)` with the transform of the `radix` values that `get` gives.
  template <int Radix, class Get, class Put>
  [[gnu::always_inline]] void butterfly(const Get& get, const Put& put) const {
    using Value = decltype(get(0));
    const Value first = get(0);
    if constexpr (Radix == 2) {
      put(0, first + get(1));
      put(1, first - get(1));
    } else if constexpr (Radix == 4) {
      const Value even = first + get(2);
      const Value odd = get(1) + get(3);
      const Value along = first - get(2);
      const Value across = (get(1) - get(3)).times_i();
      put(0, even + odd);
      put(1, along - across);
      put(2, even - odd);
      put(3, along + across);
    } else {
      const int r = Radix == 0 ? static_cast<int>(radix) : Radix;
      std::array<Value, (Radix == 0 ? primitive::kLargestRadix : Radix) / 2 + 1> sums;
      decltype(sums) gaps;
      Value total = first;
      for (int j = 1; j <= r / 2; ++j) {
        sums[j] = get(j) + get(r - j);
        gaps[j] = (get(j) - get(r - j)).times_i();
        total = total + sums[j];
      }
      put(0, total);
      for (int k = 1; k <= r / 2; ++k) {
        Value along = first;
        Value across{};
        for (int j = 1, turn = k; j <= r / 2; ++j, turn += turn + k < r ? k : k - r) {
          const Complex<T> root = roots[turn * rest * root_step];
          along = along + Value{sums[j].re * root.re, sums[j].im * root.re};
          across = across + Value{gaps[j].re * root.im, gaps[j].im * root.im};
        }
        put(k, along + across);
        put(r - k, along - across);
      }
    }
  }

  /// V is T or a register of them. A radix of 0 stands for any odd one.
  template <class V, int Radix>
  [[gnu::noinline]] static void sweep(const FourierStage stage) {
    constexpr std::int64_t kWidth = sizeof(V) / sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    for (std::int64_t p = 0; p < stage.rest; ++p) {
      for (std::int64_t q = 0; q < stage.stride; q += kWidth) {
        const auto get = [&](int j) {
          const std::int64_t at = (p + j * stage.rest) * stage.stride + q;
          Complex<V> value;
          std::memcpy(&value.re, stage.from.re + at, sizeof(V));
          std::memcpy(&value.im, stage.from.im + at, sizeof(V));
          return value;
        };
        stage.template butterfly<Radix>(get, [&](int k, Complex<V> value) {
          if (k != 0 && p != 0) value = value * stage.roots[p * k * stage.root_step];
          const std::int64_t at = (p * stage.radix + k) * stage.stride + q;
          std::memcpy(stage.to.re + at, &value.re, sizeof(V));
          std::memcpy(stage.to.im + at, &value.im, sizeof(V));
        });
      }
    }
  }

  template <class V>
  void run() const {
    switch (radix) {
      case 2: return sweep<V, 2>(*this);
      case 3: return sweep<V, 3>(*this);
      case 4: return sweep<V, 4>(*this);
      case 5: return sweep<V, 5>(*this);
      default: return sweep<V, 0>(*this);
    }
  }

  Complex<T*> from, to;
  const Complex<T>* roots;
  /// So many transforms of `rest * radix` points are interleaved.
  std::int64_t stride, rest, radix, root_step;
};

/// Transforms up to `width` rows at a time.
template <class T>
class RowTransformer {
 public:
  RowTransformer(std::int64_t n, std::int64_t width, const Complex<T>* roots)
      : n_(n),
        width_(width),
        part_(round_up(n * width, kLanes<T>) + kSkew),
        roots_(roots),
        memory_(4 * part_) {}

  void transform(Complex<const T*> x, Complex<T*> y, std::int64_t rows, T scale) const {
    T* memory = memory_.data();
    FourierStage<T> stage{{memory, memory + part_},
                          {memory + 2 * part_, memory + 3 * part_},
                          roots_,
                          width_,
                          n_,
                          1,
                          1};
    if (rows < width_) std::fill_n(memory, 2 * part_, T{0});
    interleave(x.re, rows, stage.from.re);
    interleave(x.im, rows, stage.from.im);
    while (stage.rest > 1) {
      stage.radix = next_radix(stage.rest);
      stage.rest /= stage.radix;
      stage.stride % kLanes<T> == 0 ? stage.template run<Vector<T>>() : stage.template run<T>();
      stage.stride *= stage.radix;
      stage.root_step *= stage.radix;
      std::swap(stage.from, stage.to);
    }
    separate(stage.from.re, rows, y.re, scale);
    separate(stage.from.im, rows, y.im, scale);
  }

 private:
  /// Keeps the four parts in different sets of the cache.
  static constexpr std::int64_t kSkew = 320 / sizeof(T);

  void interleave(const T* x, std::int64_t rows, T* to) const {
    if (width_ == 1) return copy_elements(to, x, n_);
    copy_matrix<T>({x, 1, n_}, n_, rows, to, width_);
  }

  void separate(const T* from, std::int64_t rows, T* y, T scale) const {
    copy_matrix<T>({from, 1, width_}, rows, n_, y, n_);
    if (scale == 1) return;
    for (std::int64_t at = 0; at < rows * n_; ++at) y[at] *= scale;
  }

  std::int64_t n_, width_, part_;
  const Complex<T>* roots_;
  memory::Scratch<T> memory_;
};

template <class T>
void transform_rows(const Launch& work, double scale) {
  constexpr std::int64_t kLongestInterleaved = 8192;
  const std::int64_t n = work.output().shape.at(-1);
  const std::int64_t rows = work.output().size / n;
  const std::int64_t width = n <= kLongestInterleaved && 4 * rows >= kLanes<T> ? kLanes<T> : 1;
  const memory::Scratch<Complex<T>> roots(n);
  fill_roots(roots.data(), n);
  parallel_for(divide_up(rows, width), 32 * n, [&](std::int64_t begin, std::int64_t end) {
    const RowTransformer<T> transformer(n, width, roots.data());
    for (std::int64_t first = begin * width; first < end * width; first += width) {
      const auto at = [&](const View& view) { return reinterpret_cast<T*>(view.data) + first * n; };
      transformer.transform({at(work.input(0)), at(work.input(1))},
                            {at(work.output(0)), at(work.output(1))}, std::min(width, rows - first),
                            static_cast<T>(scale));
    }
  });
}

}  // namespace

void run(const primitive::Fourier& fourier, const Launch& work) {
  if (work.output().size == 0) return;
  if (work.output().dtype == float64) return transform_rows<double>(work, fourier.scale);
  transform_rows<float>(work, fourier.scale);
}

}  // namespace catena::cpu::CATENA_ISA
