// The forward and backward recursions of CTC, in log space and in double, with the states of one
// sequence across the lanes.

#include <algorithm>
#include <limits>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/math.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

constexpr double kNoPath = -std::numeric_limits<double>::infinity();
/// Below this the library's exp leaves its vector code. Beside 1, such a term is nothing.
constexpr double kLeastExponent = -700;

/// `log(exp(a) + exp(b) + exp(c))`.
Vector<double> add_paths(Vector<double> a, Vector<double> b, Vector<double> c) {
  const auto high = a > b ? a : b;
  const auto peak = high > c ? high : c;
  const auto shift = peak == kNoPath ? splat(0.0) : peak;
  const auto term = [&](Vector<double> value) {
    const auto exponent = value - shift;
    return math::exp(exponent < kLeastExponent ? splat(kLeastExponent) : exponent);
  };
  return peak + math::log(term(a) + term(b) + term(c));
}

template <class T>
class CtcSequence {
 public:
  CtcSequence(const Launch& work, std::int64_t index)
      : emissions_(work.input(0)),
        index_(index),
        frames_(reinterpret_cast<const std::int64_t*>(work.input(2).data)[index]),
        states_(reinterpret_cast<const std::int64_t*>(work.input(3).data)[index] + 1),
        width_((states_ + kLanes<double> - 1) / kLanes<double> * kLanes<double>),
        rows_((frames_ + 1 + kWorkRows) * pitch() + kMargin) {
    std::fill_n(rows_.data(), (frames_ + 1 + kWorkRows) * pitch() + kMargin, kNoPath);
    const auto* may_skip =
        reinterpret_cast<const bool*>(work.input(1).data) + index * emissions_.shape[2];
    for (std::int64_t s = 0; s < states_; ++s) skips()[s] = may_skip[s] ? 0 : kNoPath;
  }

  /// Returns the log-likelihood.
  double forward() const {
    alpha(0)[0] = 0;
    for (std::int64_t frame = 0; frame < frames_; ++frame) {
      const double* emitted = read_frame(frame);
      const double* old = alpha(frame);
      for (std::int64_t s = 0; s < width_; s += kLanes<double>) {
        const auto arriving =
            add_paths(load(old + s), load(old + s - 1), load(old + s - 2) + load(skips() + s));
        store(alpha(frame + 1) + s, arriving + load(emitted + s));
      }
    }
    const double* last = alpha(frames_) + states_ - 1;
    return add_paths(splat(last[0]), splat(last[-1]), splat(kNoPath))[0];
  }

  /// The slope of the loss is minus the probability of being in each state at each frame.
  void backward(double likelihood, T* slopes) const {
    for (std::int64_t frame = 0; frame < emissions_.shape[0]; ++frame) {
      std::fill_n(slopes + offset_of(frame), emissions_.shape[2], T{0});
    }
    if (likelihood == kNoPath) return;
    double* beta = row(2);
    double* shares = row(3);
    std::fill(beta + std::max<std::int64_t>(states_ - 2, 0), beta + states_, 0.0);
    for (std::int64_t frame = frames_; frame-- > 0;) {
      const double* emitted = read_frame(frame);
      for (std::int64_t s = 0; s < width_; s += kLanes<double>) {
        const auto exponent = load(alpha(frame + 1) + s) + load(beta + s) - likelihood;
        const auto is_nothing = exponent < kLeastExponent;
        const auto share = math::exp(is_nothing ? splat(0.0) : exponent);
        store(shares + s, is_nothing ? splat(0.0) : -share);
        store(beta + s, load(beta + s) + load(emitted + s));
      }
      std::copy_n(shares, states_, slopes + offset_of(frame));
      // In place: a state reads only itself and later ones.
      for (std::int64_t s = 0; s < width_; s += kLanes<double>) {
        store(beta + s, add_paths(load(beta + s), load(beta + s + 1),
                                  load(beta + s + 2) + load(skips() + s + 2)));
      }
    }
  }

 private:
  /// Each row has this many impossible states on either side.
  static constexpr std::int64_t kMargin = 2;
  /// Skips, one frame's emissions, beta and the shares come before the rows of alpha.
  static constexpr std::int64_t kWorkRows = 4;

  std::int64_t pitch() const { return kMargin + width_; }
  double* row(std::int64_t number) const { return rows_.data() + number * pitch() + kMargin; }
  /// The log of 1 or 0.
  double* skips() const { return row(0); }
  /// After this many frames.
  double* alpha(std::int64_t frames) const { return row(kWorkRows + frames); }

  std::int64_t offset_of(std::int64_t frame) const {
    return (frame * emissions_.shape[1] + index_) * emissions_.shape[2];
  }

  const double* read_frame(std::int64_t frame) const {
    std::copy_n(reinterpret_cast<const T*>(emissions_.data) + offset_of(frame), states_, row(1));
    return row(1);
  }

  const View& emissions_;
  std::int64_t index_;
  std::int64_t frames_;
  std::int64_t states_;
  /// The states, in whole registers.
  std::int64_t width_;
  memory::Scratch<double> rows_;
};

template <class T>
void run_ctc(const Launch& work) {
  const Shape& shape = work.input(0).shape;
  parallel_for(shape[1], 100 * shape[0] * shape[2], [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      const CtcSequence<T> sequence(work, index);
      const double likelihood = sequence.forward();
      reinterpret_cast<T*>(work.output(0).data)[index] = static_cast<T>(-likelihood);
      if (work.outputs.size() > 1) {
        sequence.backward(likelihood, reinterpret_cast<T*>(work.output(1).data));
      }
    }
  });
}

}  // namespace

void run(const primitive::Ctc& /*ctc*/, const Launch& work) {
  (work.output().dtype == float32 ? run_ctc<float> : run_ctc<double>)(work);
}

}  // namespace catena::cpu::CATENA_ISA
