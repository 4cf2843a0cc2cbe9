// Symmetric eigenproblems: Householder's reduction to three diagonals, then implicit QL steps.

#include "backends/cpu/isa/eigen.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/isa/simd.h"
#include "core/memory.h"
#include "core/rounding.h"

namespace catena::cpu::CATENA_ISA {
namespace {

/// Rows are aligned and padded with zeros, so that every loop takes whole registers.
class Eigenproblem {
 public:
  Eigenproblem(std::int64_t n, double* diagonal)
      : n_(n), pitch_(round_up(n, kStep)), memory_((2 * n + 2) * pitch_), diagonal_(diagonal) {
    std::fill_n(memory_.data(), (2 * n + 2) * pitch_, 0.0);
  }

  double* row(std::int64_t i) const { return memory_.data() + i * pitch_; }
  double* eigenvector(std::int64_t i) const { return row(n_ + i); }

  void solve() const {
    for (std::int64_t k = 0; k < n_; ++k) reduce_row(k);
    for (std::int64_t i = 0; i < n_; ++i) eigenvector(i)[i] = 1;
    for (std::int64_t k = n_ - 2; k >= 0; --k) {
      for (std::int64_t i = k + 1; i < n_; ++i) reflect(eigenvector(i), k);
    }
    for (std::int64_t first = 0; first < n_; ++first) isolate_eigenvalue(first);
  }

 private:
  static constexpr std::int64_t kStep = kLanes<double>;
  static constexpr int kMostSteps = 60;
  /// Beside the largest element, which is about 1. Its square is still a normal number.
  static constexpr double kNegligible = 0x1p-480;

  /// Element i joins rows i and i + 1.
  double* beside() const { return row(2 * n_); }

  double dot(const double* a, const double* b, std::int64_t first) const {
    Vector<double> total{};
    for (std::int64_t j = first / kStep * kStep; j < pitch_; j += kStep) {
      total += load(a + j) * load(b + j);
    }
    return sum_lanes<double>(total);
  }

  /// Applies I - v v', where v is row k.
  void reflect(double* x, std::int64_t k) const {
    const double* v = row(k);
    const double share = dot(x, v, k);
    for (std::int64_t j = k / kStep * kStep; j < pitch_; j += kStep) {
      store(x + j, load(x + j) - share * load(v + j));
    }
  }

  /// Clears row and column k beyond the three diagonals, and leaves the reflection in the row.
  void reduce_row(std::int64_t k) const {
    double* v = row(k);
    diagonal_[k] = v[k];
    std::fill_n(v, k + 1, 0.0);
    const double length = std::sqrt(dot(v, v, k));
    if (length < kNegligible) return;
    beside()[k] = -std::copysign(length, v[k + 1]);
    v[k + 1] -= beside()[k];
    const double scale = 1 / std::sqrt(length * std::abs(v[k + 1]));
    for (std::int64_t j = k + 1; j < n_; ++j) v[j] *= scale;

    double* w = row(2 * n_ + 1);
    for (std::int64_t i = k + 1; i < n_; ++i) w[i] = dot(row(i), v, k);
    const double half = dot(w, v, k) / 2;
    for (std::int64_t j = k + 1; j < n_; ++j) w[j] -= half * v[j];
    for (std::int64_t i = k + 1; i < n_; ++i) {
      double* x = row(i);
      const double vi = v[i];
      const double wi = w[i];
      for (std::int64_t j = k / kStep * kStep; j < pitch_; j += kStep) {
        store(x + j, load(x + j) - vi * load(w + j) - wi * load(v + j));
      }
    }
  }

  void isolate_eigenvalue(std::int64_t first) const {
    const auto is_joined = [&](std::int64_t i) {
      const double scale = std::abs(diagonal_[i]) + std::abs(diagonal_[i + 1]);
      return std::abs(beside()[i]) > 0x1p-53 * scale + kNegligible;
    };
    for (int step = 0; step < kMostSteps; ++step) {
      std::int64_t last = first;
      while (last + 1 < n_ && is_joined(last)) ++last;
      if (last == first) return;
      chase_bulge(first, last);
    }
  }

  /// One QL step with Wilkinson's shift.
  void chase_bulge(std::int64_t first, std::int64_t last) const {
    double* d = diagonal_;
    double* e = beside();
    const double ratio = (d[first + 1] - d[first]) / (2 * e[first]);
    double lead =
        d[last] - d[first] + e[first] / (ratio + std::copysign(std::hypot(ratio, 1.0), ratio));
    double sine = 1;
    double cosine = 1;
    double moved = 0;
    for (std::int64_t i = last - 1; i >= first; --i) {
      const double bulge = sine * e[i];
      const double kept = cosine * e[i];
      double length = std::sqrt(bulge * bulge + lead * lead);
      if (length < kNegligible) length = std::hypot(bulge, lead);
      e[i + 1] = length;
      sine = length == 0 ? 0 : bulge / length;
      cosine = length == 0 ? 1 : lead / length;
      const double below = d[i + 1] - moved;
      const double mixed = (d[i] - below) * sine + 2 * cosine * kept;
      moved = sine * mixed;
      d[i + 1] = below + moved;
      lead = cosine * mixed - kept;
      turn_eigenvectors(i, sine, cosine);
    }
    d[first] -= moved;
    e[first] = lead;
    e[last] = 0;
  }

  void turn_eigenvectors(std::int64_t i, double sine, double cosine) const {
    const std::int64_t pitch = pitch_;
    double* x = eigenvector(i);
    for (std::int64_t j = 0; j < pitch; j += kStep) {
      const Vector<double> upper = load(x + j);
      const Vector<double> lower = load(x + pitch + j);
      store(x + j, cosine * upper - sine * lower);
      store(x + pitch + j, sine * upper + cosine * lower);
    }
  }

  std::int64_t n_, pitch_;
  memory::Scratch<double> memory_;
  double* diagonal_;
};

}  // namespace

void diagonalize(double* matrix, std::int64_t n, double* values) {
  double largest = std::numeric_limits<double>::min();
  for (std::int64_t at = 0; at < n * n; ++at) largest = std::max(largest, std::abs(matrix[at]));
  // A power of two scales exactly, and keeps the squares in range.
  const double unit = std::exp2(std::min(std::logb(largest), 1022.0));
  const Eigenproblem problem(n, values);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) problem.row(i)[j] = matrix[i * n + j] / unit;
  }
  problem.solve();
  for (std::int64_t i = 0; i < n; ++i) {
    values[i] *= unit;
    std::copy_n(problem.eigenvector(i), n, matrix + i * n);
  }
}

}  // namespace catena::cpu::CATENA_ISA
