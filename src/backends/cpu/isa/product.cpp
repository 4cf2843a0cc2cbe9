// Cuts a product into pieces that fit the caches, the threads and the kernels.

#include "backends/cpu/isa/product.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "backends/cpu/isa/packed_matrix.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// How many terms of a sum a kernel takes at a time.
constexpr std::int64_t kBlockTerms = kVectorBytes == 64 ? 512 : 256;
/// How many rows pass over a packed block of b at a time. Every tile's height divides it.
constexpr std::int64_t kBlockRows = 120;
constexpr std::int64_t kDealtRows = 48;
/// The size of a packed block of b, which stays in the second-level cache.
constexpr std::int64_t kBlockBytes = (kVectorBytes == 64 ? 512 : 256) * 1024;
/// Longer sums are taken pairwise, so that their error grows only with the logarithm.
constexpr std::int64_t kLongestSum = 8192;

/// The size of equal pieces of `total` that are multiples of `step` and about `most` at most.
std::int64_t even_piece(std::int64_t total, std::int64_t most, std::int64_t step) {
  return total <= most ? total : round_up(divide_up(total, divide_up(total, most)), step);
}

template <class T>
void multiply_in_place(const Product<T>& product) {
  if (product.n <= kStripWidth<T> && product.k <= kBlockTerms) return multiply_strip(product);
  for (std::int64_t first = 0; first < product.k; first += kBlockTerms) {
    Product<T> strip = product.terms(first, std::min(kBlockTerms, product.k - first));
    for (std::int64_t rest = product.n;; rest -= kStripWidth<T>) {
      strip.n = std::min(kStripWidth<T>, rest);
      multiply_strip(strip);
      if (rest <= kStripWidth<T>) break;
      strip.b.data += kStripWidth<T>;
      strip.c.data += kStripWidth<T>;
      if (strip.addend.data != nullptr) strip.addend.data += kStripWidth<T>;
    }
  }
}

/// Multiplies a band of a's rows by a block of b, through copies that it keeps for the next call.
template <class T>
class BlockMultiplier {
 public:
  /// For blocks of the whole product that have up to `depth` rows and `width` columns.
  BlockMultiplier(const Product<T>& whole, std::int64_t depth, std::int64_t width)
      : copies_a_(whole.a.column_stride != 1 && whole.n > kStripWidth<T>),
        band_(copies_a_ ? std::min(whole.m, kBlockRows) * round_up(depth, kLanes<T>) : 0),
        strips_(depth * round_up(width, kLanes<T>)) {}

  void multiply(Product<T> part, bool has_new_a, bool has_new_b) const {
    const std::int64_t k = part.k;
    if (copies_a_) {
      const Matrix<T> copy{band_.data(), round_up(k, kLanes<T>)};
      if (has_new_a) copy_matrix(part.a, part.m, k, copy.data, copy.row_stride);
      part.a = copy;
    }
    for (std::int64_t left = 0; left < part.n; left += kStripWidth<T>) {
      Product<T> strip = part.columns(left, std::min(kStripWidth<T>, part.n - left));
      const Matrix<T> copy{strips_.data() + left * k, round_up(strip.n, kLanes<T>)};
      if (has_new_b) copy_matrix(strip.b, k, strip.n, copy.data, copy.row_stride);
      strip.b = copy;
      multiply_strip(strip);
    }
  }

 private:
  bool copies_a_;
  memory::Scratch<T> band_, strips_;
};

template <class T>
[[gnu::noinline]] void multiply_packed(const Product<T>& product) {
  const auto& [m, n, k, a, b, c, addend] = product;
  const std::int64_t depth = even_piece(k, kBlockTerms, kLanes<T>);
  const std::int64_t width =
      m <= kBlockRows
          ? std::min(n, kStripWidth<T>)
          : even_piece(n, kBlockBytes / std::int64_t{sizeof(T)} / depth, kStripWidth<T>);
  const BlockMultiplier<T> multiplier(product, depth, width);
  for (std::int64_t first = 0; first < k; first += depth) {
    for (std::int64_t left = 0; left < n; left += width) {
      const Product<T> block =
          product.terms(first, std::min(depth, k - first)).columns(left, std::min(width, n - left));
      for (std::int64_t top = 0; top < m; top += kBlockRows) {
        multiplier.multiply(block.rows(top, std::min(kBlockRows, m - top)),
                            left == 0 || m > kBlockRows, top == 0);
      }
    }
  }
}

template <class T>
[[gnu::noinline]] void multiply_rows_by_dots(Product<T> product) {
  const bool copies_a = product.a.column_stride != 1;
  const memory::Scratch<T> copy(copies_a ? product.m * product.k : 0);
  if (copies_a) {
    copy_matrix(product.a, product.m, product.k, copy.data(), product.k);
    product.a = {copy.data(), product.k};
  }
  // The rows take turns on columns that stay in the first-level cache.
  const std::int64_t width = round_up(divide_up(8192 / sizeof(T), product.k), kLanes<T>);
  for (std::int64_t left = 0; left < product.n; left += width) {
    const Product<T> part = product.columns(left, std::min(width, product.n - left));
    for (std::int64_t i = 0; i < part.m; ++i) multiply_by_dots(part.rows(i, 1));
  }
}

/// The same product without its addend, into contiguous memory.
template <class T>
Product<T> into(T* sums, Product<T> product) {
  product.c = {sums, product.n};
  product.addend = {};
  return product;
}

template <class T>
void add_to_result(Matrix<const T> sums, const Product<T>& product) {
  for (std::int64_t i = 0; i < product.m; ++i) {
    const T* from = sums.at(i, 0);
    T* to = product.c.at(i, 0);
    for (std::int64_t j = 0; j < product.n; ++j) to[j] += from[j];
  }
}

template <class T>
[[gnu::noinline]] void multiply_pairwise(const Product<T>& product) {
  const std::int64_t half = round_up(product.k / 2, kLanes<T>);
  const memory::Scratch<T> sums(product.m * product.n);
  multiply(product.terms(0, half));
  multiply(into(sums.data(), product.terms(half, product.k - half)));
  add_to_result({sums.data(), product.n}, product);
}

/// Whether the result is one column that can stand for a row.
template <class T>
bool is_column(const Product<T>& product) {
  return product.n == 1 && product.c.row_stride == 1 &&
         (product.addend.data == nullptr || product.addend.row_stride == 1);
}

/// Whether so few columns would leave the registers mostly empty, where the rows would fill them.
template <class T>
bool is_narrow(const Product<T>& product) {
  const auto& [m, n, k, a, b, c, addend] = product;
  if (2 * n > kLanes<T> || m <= n) return false;
  if (is_column(product)) return true;
  return m >= kLanes<T> &&
         (a.row_stride == 1 ? k >= 16 : a.column_stride == 1 && n <= 3 && k >= 16 * n);
}

template <class T>
[[gnu::noinline]] void multiply_transposed(const Product<T>& product) {
  const auto& [m, n, k, a, b, c, addend] = product;
  if (is_column(product)) {
    return multiply<T>({1, m, k, b.transposed(), a.transposed(), {c.data}, {addend.data}});
  }
  const std::int64_t stride = round_up(m, kLanes<T>);
  const memory::Scratch<T> sums(n * stride);
  multiply<T>({n, m, k, b.transposed(), a.transposed(), {sums.data(), stride}});
  const Matrix<const T> result{sums.data(), 1, stride};
  if (2 * n > kLanes<T> && addend.data != c.data) {
    copy_matrix(result, m, n, c.data, c.row_stride);
    if (addend.data != nullptr) add_to_result(addend, product);
    return;
  }
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = 0; i < m; ++i) {
      *c.at(i, j) = addend.data == nullptr ? *result.at(i, j) : *result.at(i, j) + *addend.at(i, j);
    }
  }
}

/// For a small result of long sums. The number of threads does not change how it rounds.
template <class T>
void share_out_terms(const Product<T>& product) {
  const std::int64_t length = std::max(kBlockTerms, divide_up(product.k, 32));
  const std::int64_t pieces = divide_up(product.k, length);
  const std::int64_t size = round_up(product.m * product.n, 16);
  const memory::Scratch<T> sums(pieces * size);
  parallel_for(pieces, product_cost(product.m, product.n, length), [&](auto begin, auto end) {
    for (std::int64_t piece = begin; piece < end; ++piece) {
      const std::int64_t first = piece * length;
      const Product<T> part = product.terms(first, std::min(length, product.k - first));
      multiply(piece == 0 ? part : into(sums.data() + piece * size, part));
    }
  });
  for (std::int64_t piece = 1; piece < pieces; ++piece)
    add_to_result({sums.data() + piece * size, product.n}, product);
}

/// Hands out pieces of a range as threads ask for them, since cores differ in speed.
class Dealer {
 public:
  Dealer(std::int64_t length, std::int64_t piece) : length_(length), piece_(piece) {}

  /// Calls `body(first, count)` until nothing is left.
  template <class Body>
  void take_pieces(const Body& body) {
    for (std::int64_t first = next_.fetch_add(piece_); first < length_;
         first = next_.fetch_add(piece_)) {
      body(first, std::min(piece_, length_ - first));
    }
  }

 private:
  std::int64_t length_, piece_;
  std::atomic<std::int64_t> next_ = 0;
};

/// Whether b is one block, which each thread can pack once, and there are rows enough to repay it.
template <class T>
bool suits_dealt_rows(const Product<T>& product, int threads) {
  const auto& [m, n, k, a, b, c, addend] = product;
  return m >= 4 * kDealtRows * threads && n >= kStripWidth<T> && k >= 32 && k <= kBlockTerms &&
         k * n * std::int64_t{sizeof(T)} <= kBlockBytes;
}

/// Whether each thread gets several bands of rows, and each band much work. A far wider product
/// does as well by columns.
template <class T>
bool suits_panels(const Product<T>& product, int threads) {
  const auto& [m, n, k, a, b, c, addend] = product;
  return m >= 2 * kBlockRows * threads && n >= 128 && n <= 4 * m && k >= 192 &&
         k <= 2 * kLongestSum;
}

template <class T>
void deal_rows(const Product<T>& product, int threads,
               const primitive::ProductEnding* ending = nullptr) {
  Dealer dealer(product.m, kDealtRows);
  parallel_parts(threads, [&](int) {
    const BlockMultiplier<T> multiplier(product, product.k, product.n);
    bool is_first = true;
    dealer.take_pieces([&](std::int64_t top, std::int64_t count) {
      multiplier.multiply(product.rows(top, count), true, std::exchange(is_first, false));
      if (ending != nullptr) ending->take_rows(top, count);
    });
  });
}

template <class T>
void deal_columns(const Product<T>& product, std::int64_t width, int threads) {
  Dealer dealer(product.n, width);
  parallel_parts(threads, [&](int) {
    dealer.take_pieces([&](auto left, auto count) { multiply(product.columns(left, count)); });
  });
}

}  // namespace

template <class T>
void multiply(const Product<T>& product) {
  const auto& [m, n, k, a, b, c, addend] = product;
  if (k > kLongestSum) return multiply_pairwise(product);
  if (is_narrow(product)) return multiply_transposed(product);
  const bool has_rows = b.column_stride == 1 || n == 1;
  if (b.row_stride == 1 && m <= (k >= 128 ? 8 : 3) && k >= (has_rows ? 8 : 2)) {
    return m == 1 && a.column_stride == 1 ? multiply_by_dots(product)
                                          : multiply_rows_by_dots(product);
  }
  // A copy of b pays only if it is read many times and does not lie compactly in the cache.
  const bool is_cached = k * n * std::int64_t{sizeof(T)} <= (m <= 24 ? kBlockBytes : 32768);
  if (has_rows && (m <= 6 || is_cached)) return multiply_in_place(product);
  // A few rows that fill whole registers are cheaper to transpose than a wide b.
  if (!has_rows && m % kLanes<T> == 0 && m <= 64 && n >= 4 * m && k >= 64 && addend.data != c.data)
    return multiply_transposed(product);
  multiply_packed(product);
}

template <class T>
void multiply_on_threads(const Product<T>& product) {
  if (product.k >= 2 * kBlockTerms && product.m * product.n <= 4096)
    return share_out_terms(product);
  // Each thread packs the columns that it reads, so sharing out columns repeats no work.
  const bool by_columns = product.n >= 2 * kStripWidth<T> && 4 * product.n >= product.m;
  const std::int64_t length = by_columns ? product.n : product.m;
  const std::int64_t step = by_columns ? kStripWidth<T> : 8;
  const std::int64_t pieces = divide_up(length, step);
  const int parts = threads_for(product_cost(product.m, product.n, product.k), pieces);
  if (parts == 1) return multiply(product);
  const auto& [m, n, k, a, b, c, addend] = product;
  if (suits_dealt_rows(product, parts)) return deal_rows(product, parts);
  if (suits_panels(product, parts)) return multiply_by_panels(product, parts);
  const std::int64_t width = m <= kBlockRows ? 64 : 128;
  if (m > 24 && n >= 3 * width * parts && a.column_stride == 1)
    return deal_columns(product, width, parts);
  parallel_parts(parts, [&](int part) {
    const std::int64_t first = pieces * part / parts * step;
    const std::int64_t count = std::min(length, pieces * (part + 1) / parts * step) - first;
    multiply(by_columns ? product.columns(first, count) : product.rows(first, count));
  });
}

template <class T>
void multiply_and_end(const Product<T>& product, const primitive::ProductEnding& ending) {
  const int threads = threads_for(product_cost(product.m, product.n, product.k), product.m);
  if (suits_dealt_rows(product, threads)) return deal_rows(product, threads, &ending);
  multiply_in_parallel(product);
  ending.take_rows(0, product.m);
}

template void multiply_and_end(const Product<float>&, const primitive::ProductEnding&);
template void multiply_and_end(const Product<double>&, const primitive::ProductEnding&);
template void multiply(const Product<float>&);
template void multiply(const Product<double>&);
template void multiply_on_threads(const Product<float>&);
template void multiply_on_threads(const Product<double>&);

}  // namespace catena::cpu::CATENA_ISA
