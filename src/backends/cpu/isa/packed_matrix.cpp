#include "backends/cpu/isa/packed_matrix.h"

#include <atomic>
#include <vector>

#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// How many terms of a sum the kernel takes at a time.
constexpr std::int64_t kPanelTerms = kVectorBytes == 64 ? 768 : 384;
/// Two panels stay in the third-level cache.
constexpr std::int64_t kPanelBytes = 2 << 20;
/// A band of a's rows stays in the second-level cache, beside two strips.
constexpr std::int64_t kMostBandRows = 96;
/// The heights of bands are multiples of this, which is two tiles of a whole strip.
constexpr std::int64_t kLeastBandRows = 12;
/// How many of b's rows, or columns if those are adjacent, are packed as one piece of work.
constexpr std::int64_t kPackedAtOnce = 64;

/// Where each band starts, and the last ends. They get lower so that the threads end together.
std::vector<std::int64_t> band_edges(std::int64_t rows, int threads) {
  std::vector<std::int64_t> edges{0};
  while (edges.back() < rows) {
    const std::int64_t rest = rows - edges.back();
    const std::int64_t height =
        std::min(kMostBandRows, round_up(divide_up(rest, 2 * threads), kLeastBandRows));
    edges.push_back(2 * (rest - height) < kLeastBandRows ? rows : edges.back() + height);
  }
  return edges;
}

/// A part of a product, and the copy of its b.
template <class T>
struct Panel {
  Product<T> part;
  PackedMatrix<T> packed;

  bool is_packed_by_rows() const { return part.b.column_stride == 1; }
  std::int64_t pieces() const {
    return divide_up(is_packed_by_rows() ? part.k : part.n, kPackedAtOnce);
  }

  void pack(std::int64_t piece) const {
    const std::int64_t first = piece * kPackedAtOnce;
    if (is_packed_by_rows()) {
      packed.copy_in(part.b.from(first, 0), first, 0, std::min(kPackedAtOnce, part.k - first),
                     part.n);
    } else {
      packed.copy_in(part.b.from(0, first), 0, first, part.k,
                     std::min(kPackedAtOnce, part.n - first));
    }
  }

  /// `room` is for a copy of the band of a, if its rows have gaps.
  void multiply_band(std::int64_t top, std::int64_t rows, T* room) const {
    Product<T> band = part.rows(top, rows);
    if (band.a.column_stride != 1) {
      const Matrix<T> copy{room, round_up(band.k, kLanes<T>)};
      copy_matrix(band.a, rows, band.k, copy.data, copy.row_stride);
      band.a = copy;
    }
    packed.multiply(band, 0, band.n);
  }
};

}  // namespace

template <class T>
void PackedMatrix<T>::copy_in(Matrix<const T> from, std::int64_t top, std::int64_t left,
                              std::int64_t rows, std::int64_t columns) const {
  for (std::int64_t done = 0; done < columns;) {
    const std::int64_t within = (left + done) % kStripWidth<T>;
    const std::int64_t count = std::min(kStripWidth<T> - within, columns - done);
    const Matrix<T> to = strip(left + done - within);
    copy_matrix(from.from(0, done), rows, count, to.at(top, within), to.row_stride);
    done += count;
  }
}

template <class T>
void PackedMatrix<T>::multiply(const Product<T>& product, std::int64_t begin,
                               std::int64_t end) const {
  const std::int64_t depth = divide_up(k, divide_up(k, kPanelTerms));
  for (std::int64_t left = begin; left < end; left += kStripWidth<T>) {
    Product<T> columns = product.columns(left, width(left));
    columns.b = strip(left);
    for (std::int64_t first = 0; first < k; first += depth) {
      const Product<T> block = columns.terms(first, std::min(depth, k - first));
      if (block.n < kStripWidth<T>) {
        multiply_strip(block);
        continue;
      }
      // After the last whole strip, the next call will want the first.
      const bool is_last = first + depth >= k && left + 2 * kStripWidth<T> > end;
      multiply_strip_and_fetch<T>(block, is_last ? strip(begin).data : block.b.at(block.k, 0));
    }
  }
}

template <class T>
void multiply_by_panels(const Product<T>& product, int threads) {
  const auto& [m, n, k, a, b, c, addend] = product;
  const std::int64_t layers = divide_up(k, kPanelTerms);
  const std::int64_t depth = divide_up(k, layers);
  const std::int64_t across = divide_up(n * depth * std::int64_t{sizeof(T)}, kPanelBytes);
  const std::int64_t width = round_up(divide_up(n, across), kStripWidth<T>);
  const std::int64_t count = layers * divide_up(n, width);
  const memory::Scratch<T> copies(std::min<std::int64_t>(count, 2) * depth * width);
  const auto panel_at = [&](std::int64_t index) {
    const std::int64_t first = index % layers * depth;
    const std::int64_t left = index / layers * width;
    const Product<T> part = product.terms(first, std::min(depth, product.k - first))
                                .columns(left, std::min(width, product.n - left));
    return Panel<T>{part, {copies.data() + index % 2 * depth * width, part.k, part.n}};
  };
  const std::vector<std::int64_t> edges = band_edges(m, threads);
  const std::int64_t band_size =
      a.column_stride == 1 ? 0 : (kMostBandRows + kLeastBandRows) * round_up(depth, kLanes<T>);
  const memory::Scratch<T> rooms(threads * band_size);

  // Whoever finds no band left starts to pack the next panel.
  for (std::int64_t next = 0; next <= count; ++next) {
    const std::int64_t bands = next == 0 ? 0 : std::ssize(edges) - 1;
    const std::int64_t jobs = bands + (next == count ? 0 : panel_at(next).pieces());
    std::atomic<std::int64_t> taken = 0;
    parallel_parts(threads, [&](int thread) {
      for (std::int64_t job = taken++; job < jobs; job = taken++) {
        if (job >= bands) {
          panel_at(next).pack(job - bands);
        } else {
          panel_at(next - 1).multiply_band(edges[job], edges[job + 1] - edges[job],
                                           rooms.data() + thread * band_size);
        }
      }
    });
  }
}

template struct PackedMatrix<float>;
template struct PackedMatrix<double>;
template void multiply_by_panels(const Product<float>&, int);
template void multiply_by_panels(const Product<double>&, int);

}  // namespace catena::cpu::CATENA_ISA
