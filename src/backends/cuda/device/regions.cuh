#pragma once

#include "dtypes.cuh"
#include "nest.cuh"

/// The samples of one bin along one axis.
struct BinSide {
  double position(Index sample, Index length) const {
    const double at = first + static_cast<double>(sample) * step;
    return at > 0 ? lesser(at, static_cast<double>(length - 1)) : 0;
  }

  /// The sum of the shares that a pixel has in the samples, times their weight.
  double weight_of(Index pixel, Index length) const {
    const auto samples = static_cast<Index>(count);
    const auto place = static_cast<double>(pixel);
    if (samples == 0 || position(0, length) >= place + 1 ||
        position(samples - 1, length) <= place - 1) {
      return 0;
    }
    double total = 0;
    for (Index sample = 0; sample < samples; ++sample)
      total += 1 - lesser(fabs(position(sample, length) - place), 1.0);
    return total * weight;
  }

  double first, step, count, weight;
};

/// Each thread takes one element of the result, so no two add to one place. `Kind` is a
/// RegionsKind.
template <int D, int Kind>
struct PoolRegions {
  using T = Stored<D>;

  void operator()() const {
    if (thread_number() >= count) return;
    if constexpr (Kind == 1) {
      collect();
    } else {
      pool();
    }
  }

  void pool() const {
    Index region = thread_number();
    const Index channel = channels.take_digit(region);
    const Index j = across.take_digit(region);
    const Index i = down.take_digit(region);
    const BinSide vertical = rows[region * down.value + i];
    const BinSide horizontal = columns[region * across.value + j];
    const T* plane = from + images[region] * height.value * width.value * channels.value + channel;
    const double weight = vertical.weight * horizontal.weight;
    // A weight of NaN shows even in a bin without samples.
    double result = 0 * weight;
    double best_row = -1;
    double best_column = -1;
    for (Index a = 0; a < static_cast<Index>(vertical.count); ++a) {
      const double row = vertical.position(a, height.value);
      for (Index b = 0; b < static_cast<Index>(horizontal.count); ++b) {
        const double column = horizontal.position(b, width.value);
        const double value = interpolate(plane, row, column);
        if constexpr (Kind == 0) {
          result += weight * value;
        } else if (best_row < 0 || !(value <= result || is_nan(result))) {
          result = value;
          best_row = row;
          best_column = column;
        }
      }
    }
    to[thread_number()] = static_cast<T>(Kind == 0 ? result : best_row);
    if constexpr (Kind != 0) best_columns[thread_number()] = static_cast<T>(best_column);
  }

  /// A pixel without a share is not read.
  T interpolate(const T* plane, double row, double column) const {
    const auto top = static_cast<Index>(row);
    const auto left = static_cast<Index>(column);
    const double below = row - static_cast<double>(top);
    const double beside = column - static_cast<double>(left);
    T value = 0;
    for (int i = 0; i < (below == 0 ? 1 : 2); ++i) {
      for (int j = 0; j < (beside == 0 ? 1 : 2); ++j) {
        const double share = (i == 0 ? 1 - below : below) * (j == 0 ? 1 - beside : beside);
        value +=
            static_cast<T>(share) * plane[((top + i) * width.value + left + j) * channels.value];
      }
    }
    return value;
  }

  void collect() const {
    Index image = thread_number();
    const Index channel = channels.take_digit(image);
    const Index column = width.take_digit(image);
    const Index row = height.take_digit(image);
    double total = 0;
    for (Index region = 0; region < regions; ++region) {
      if (images[region] != image) continue;
      for (Index i = region * down.value; i < (region + 1) * down.value; ++i) {
        const double vertical = rows[i].weight_of(row, height.value);
        for (Index j = 0; j < across.value && vertical != 0; ++j) {
          const double horizontal =
              columns[region * across.value + j].weight_of(column, width.value);
          if (horizontal == 0) continue;
          total += vertical * horizontal * from[(i * across.value + j) * channels.value + channel];
        }
      }
    }
    to[thread_number()] = static_cast<T>(total);
  }

  const T* from;
  const Index* images;
  const BinSide* rows;
  const BinSide* columns;
  T* to;
  T* best_columns;
  Divisor height, width, channels, down, across;
  Index regions, count;
};
