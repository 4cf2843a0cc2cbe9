// PoolRegions. The inner loops run along the channels.

#include <algorithm>
#include <array>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// The samples of one bin along one axis.
struct BinSide {
  double first, step, count, weight;

  std::int64_t samples() const { return static_cast<std::int64_t>(count); }

  double position(std::int64_t sample, std::int64_t length) const {
    const double at = first + static_cast<double>(sample) * step;
    return at > 0 ? std::min(at, static_cast<double>(length - 1)) : 0;
  }
};

template <class T>
class RegionPooler {
 public:
  RegionPooler(const Launch& work, const View& x, const View& y)
      : x_(reinterpret_cast<T*>(x.data)),
        y_(reinterpret_cast<T*>(y.data)),
        images_(reinterpret_cast<const std::int64_t*>(work.input(1).data)),
        rows_(reinterpret_cast<const BinSide*>(work.input(2).data)),
        columns_(reinterpret_cast<const BinSide*>(work.input(3).data)),
        height_(x.shape[1]),
        width_(x.shape[2]),
        channels_(x.shape[3]),
        down_(y.shape[1]),
        across_(y.shape[2]),
        bins_(y.size / channels_) {}

  void sum() const {
    parallel_for(bins_, kUsualPixels * channels_, [this](std::int64_t begin, std::int64_t end) {
      const std::int64_t channels = channels_;
      const memory::Scratch<double> scratch(channels);
      double* totals = scratch.data();
      for (std::int64_t bin = begin; bin < end; ++bin) {
        // A weight of NaN shows even in a bin without samples.
        std::fill_n(totals, channels, 0 * weight_of(bin));
        for_each_weighted_pixel(bin, [&](const T* pixel, double weight) {
          for (std::int64_t c = 0; c < channels; ++c) totals[c] += weight * pixel[c];
        });
        std::copy_n(totals, channels, y_ + bin * channels);
      }
    });
  }

  /// Adds to x. Bins overlap, so the threads share out the channels.
  void add_adjoint() const {
    parallel_for(channels_, kUsualPixels * bins_, [this](std::int64_t begin, std::int64_t end) {
      for (std::int64_t bin = 0; bin < bins_; ++bin) {
        const T* values = y_ + bin * channels_;
        for_each_weighted_pixel(bin, [&](T* pixel, double weight) {
          const auto share = static_cast<T>(weight);
          for (std::int64_t c = begin; c < end; ++c) pixel[c] += share * values[c];
        });
      }
    });
  }

  /// The rows go to y.
  void argmax(T* columns) const {
    parallel_for(bins_, kUsualPixels * channels_, [&](std::int64_t begin, std::int64_t end) {
      const memory::Scratch<T> scratch(2 * channels_);
      for (std::int64_t bin = begin; bin < end; ++bin) {
        search(bin, scratch.data(), scratch.data() + channels_, y_ + bin * channels_,
               columns + bin * channels_);
      }
    });
  }

 private:
  static constexpr std::int64_t kUsualPixels = 16;

  const BinSide& rows_of(std::int64_t bin) const { return rows_[bin / across_]; }
  const BinSide& columns_of(std::int64_t bin) const {
    return columns_[bin / (down_ * across_) * across_ + bin % across_];
  }
  double weight_of(std::int64_t bin) const { return rows_of(bin).weight * columns_of(bin).weight; }

  /// Calls `visit(image, row, column)`, in row-major order.
  template <class Visit>
  void for_each_sample(std::int64_t bin, const Visit& visit) const {
    const BinSide rows = rows_of(bin);
    const BinSide columns = columns_of(bin);
    T* image = x_ + images_[bin / (down_ * across_)] * height_ * width_ * channels_;
    for (std::int64_t i = 0; i < rows.samples(); ++i) {
      for (std::int64_t j = 0; j < columns.samples(); ++j)
        visit(image, rows.position(i, height_), columns.position(j, width_));
    }
  }

  /// Calls `visit(pixel, share)` for the one, two or four pixels that have a share in a sample.
  template <class Visit>
  void for_each_corner(T* image, double row, double column, const Visit& visit) const {
    const auto top = static_cast<std::int64_t>(row);
    const auto left = static_cast<std::int64_t>(column);
    const double below = row - static_cast<double>(top);
    const double beside = column - static_cast<double>(left);
    const std::array downs{1 - below, below};
    const std::array acrosses{1 - beside, beside};
    for (int i = 0; i < 2 && downs[i] != 0; ++i) {
      for (int j = 0; j < 2 && acrosses[j] != 0; ++j)
        visit(image + ((top + i) * width_ + left + j) * channels_, downs[i] * acrosses[j]);
    }
  }

  template <class Visit>
  void for_each_weighted_pixel(std::int64_t bin, const Visit& visit) const {
    const double weight = weight_of(bin);
    for_each_sample(bin, [&](T* image, double row, double column) {
      for_each_corner(image, row, column,
                      [&](T* pixel, double share) { visit(pixel, weight * share); });
    });
  }

  void search(std::int64_t bin, T* values, T* best, T* rows, T* columns) const {
    const std::int64_t channels = channels_;
    std::fill_n(best, channels, 0);
    std::fill_n(rows, channels, -1);
    std::fill_n(columns, channels, -1);
    for_each_sample(bin, [&](T* image, double row, double column) {
      std::fill_n(values, channels, 0);
      for_each_corner(image, row, column, [&](const T* pixel, double share) {
        for (std::int64_t c = 0; c < channels; ++c) values[c] += static_cast<T>(share) * pixel[c];
      });
#pragma omp simd
      for (std::int64_t c = 0; c < channels; ++c) {
        const T value = values[c];
        const T old = best[c];
        // NOLINTNEXTLINE(misc-redundant-expression): false for NaN, which stays once it has won
        const bool wins = rows[c] < 0 || (!(value <= old) && old == old);
        best[c] = wins ? value : old;
        rows[c] = wins ? static_cast<T>(row) : rows[c];
        columns[c] = wins ? static_cast<T>(column) : columns[c];
      }
    });
  }

  T* x_;
  T* y_;
  const std::int64_t* images_;
  const BinSide* rows_;
  const BinSide* columns_;
  std::int64_t height_, width_, channels_, down_, across_, bins_;
};

template <class T>
void pool_regions_as(primitive::RegionsKind kind, const Launch& work) {
  const View& from = work.input(0);
  const View& to = work.output();
  switch (kind) {
    case primitive::RegionsKind::sum: return RegionPooler<T>(work, from, to).sum();
    case primitive::RegionsKind::adjoint:
      std::fill_n(reinterpret_cast<T*>(to.data), to.size, 0);
      return RegionPooler<T>(work, to, from).add_adjoint();
    case primitive::RegionsKind::argmax:
      return RegionPooler<T>(work, from, to).argmax(reinterpret_cast<T*>(work.output(1).data));
  }
}

}  // namespace

void run(const primitive::PoolRegions& pool, const Launch& work) {
  (work.output().dtype == float32 ? pool_regions_as<float> : pool_regions_as<double>)(pool.kind,
                                                                                      work);
}

}  // namespace catena::cpu::CATENA_ISA
