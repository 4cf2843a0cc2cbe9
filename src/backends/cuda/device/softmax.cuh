#pragma once

#include "dtypes.cuh"
#include "math.cuh"
#include "team.cuh"

/// A team takes a row. Each lane holds up to `Held` elements in registers, so that the row is read
/// once. With 0 the row may have any length, and is read three times.
template <int D, int Log, int OnlyTotals, int Held>
struct Softmax {
  using T = Computed<D>;

  void operator()() const {
    const Index start = team.number() * length;
    const Index end = team.number() < rows ? length : 0;
    T held[Held == 0 ? 1 : Held];
#pragma unroll
    for (int k = 0; k != Held; ++k) {
      const int at = k * team.size() + team.lane();
      held[k] = at < end ? convert<T>(x[start + at]) : 0;
    }
    const auto for_elements = [&](const auto& body) {
      if constexpr (Held == 0) {
#pragma unroll 4
        for (Index at = team.lane(); at < end; at += team.size()) {
          held[0] = convert<T>(x[start + at]);
          body(at, held[0]);
        }
      } else {
#pragma unroll
        for (int k = 0; k < Held; ++k) {
          const int at = k * team.size() + team.lane();
          if (at < end) body(at, held[k]);
        }
      }
    };

    // A NaN may be lost here, but it reaches the sum.
    const auto larger = [](T a, T b) { return a > b ? a : b; };
    T peak = lowest<T>();
    for_elements([&](Index /*at*/, T value) { peak = larger(value, peak); });
    peak = team.fold(peak, larger);
    const T shift = peak == lowest<T>() ? 0 : peak;
    const auto shifted = [&](T value) { return value == shift ? 0 : value - shift; };

    constexpr bool kKeepsTerms = Held != 0 && Log == 0;
    Either<Held == 0, double, T> partial = 0;
    for_elements([&](Index /*at*/, T& value) {
      const T term = math::exp(shifted(value));
      partial += term;
      if (kKeepsTerms) value = term;
    });
    const auto total = static_cast<T>(team.fold(partial, [](auto a, auto b) { return a + b; }));

    if constexpr (OnlyTotals != 0) {
      if (end != 0 && team.lane() == 0) {
        reinterpret_cast<T*>(y)[team.number()] = peak;
        totals[team.number()] = total;
      }
      return;
    }
    // A row that is all masked has a total of 0, and stays masked.
    const T norm = total == 0 ? 0 : Log != 0 ? math::log(total) : 1 / total;
    for_elements([&](Index at, T value) {
      const T result = Log != 0 ? shifted(value) - norm
                                : (kKeepsTerms ? value : math::exp(shifted(value))) * norm;
      y[start + at] = convert<Stored<D>>(result);
    });
  }

  const Stored<D>* x;
  /// With `OnlyTotals`, the peaks.
  Stored<D>* y;
  T* totals;
  Index rows, length;
  Team team;
};
