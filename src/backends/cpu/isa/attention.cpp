// Attention on tiles of scores. A tile has a row for each key and a lane for each query, so the
// softmax needs no sum across lanes.

#include <algorithm>
#include <atomic>
#include <limits>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/math.h"
#include "backends/cpu/isa/product.h"
#include "backends/cpu/isa/tail.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T>
class TiledAttention {
 public:
  static constexpr std::int64_t kQueries = kStripWidth<T>;

  TiledAttention(const primitive::Attention& how, const Launch& work)
      : how_(how),
        work_(work),
        queries_(work.input(0).shape[2]),
        keys_(work.input(1).shape[2]),
        features_(work.input(0).shape[3]),
        values_(work.input(2).shape[3]),
        bias_(work.inputs.size() == (how.is_gradient ? 7 : 4) ? work.inputs.back().view : nullptr),
        tiles_((2 * kKeys + features_ + 2 * values_ + 3) * kQueries) {}

  /// One head's queries from `first`, as many as a tile has lanes.
  void forward(std::int64_t head, std::int64_t first) {
    start_band(head, first);
    T* const sums = tile(2 * kKeys + features_ + 3);
    std::fill_n(sums, values_ * kQueries, 0);
    std::fill_n(peaks(), kQueries, -kInfinity);
    std::fill_n(totals(), kQueries, 0);
    for (std::int64_t key = 0; key < keys_seen(); key += kKeys) {
      const std::int64_t count = score(key);
      for (std::int64_t lane = 0; lane < width_; lane += kLanes<T>) include(count, lane, sums);
      const Matrix<T> total{sums, kQueries};
      multiply_strip<T>({values_,
                         width_,
                         count,
                         input(2).from(key, 0).transposed(),
                         {scores(), kQueries},
                         total,
                         total});
    }
    for (std::int64_t lane = 0; lane < width_; lane += kLanes<T>) {
      // A query that sees no key has a total of 0.
      const V total = load(totals() + lane);
      const V share = total == 0 ? V{} : 1 / total;
      store(totals() + lane, share);
      scale_rows(sums + lane, values_, share);
    }
    const Matrix<T> y = of_head(work_.output()).from(first, 0);
    copy_matrix<T>({sums, 1, kQueries}, count_, values_, y.data, y.row_stride);
    std::copy_n(peaks(), count_, saved(work_.output(1), 0));
    std::copy_n(totals(), count_, saved(work_.output(1), 1));
  }

  /// All of one head.
  void gradient(std::int64_t head) {
    head_ = head;
    for (const View* output : work_.outputs) {
      const Matrix<T> rows = of_head(*output);
      for (std::int64_t row = 0; row < output->shape[2]; ++row)
        std::fill_n(rows.at(row, 0), output->shape[3], 0);
    }
    for (std::int64_t first = 0; first < queries_; first += kQueries) {
      start_band(head, first);
      band_gradient();
    }
  }

 private:
  using V = Vector<T>;
  static constexpr std::int64_t kKeys = 64;
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();

  T* tile(std::int64_t row) const { return tiles_.data() + row * kQueries; }
  T* scores() const { return tile(0); }
  T* score_gradients() const { return tile(kKeys); }
  T* peaks() const { return tile(2 * kKeys); }
  /// Once all keys are seen, their inverses.
  T* totals() const { return tile(2 * kKeys + 1); }
  T* dots() const { return tile(2 * kKeys + 2); }
  T* transposed_queries() const { return tile(2 * kKeys + 3); }

  Matrix<T> of_head(const View& view) const {
    const std::int64_t heads = view.shape[1];
    const std::int64_t offset = head_ / heads * view.strides[0] + head_ % heads * view.strides[1];
    return {reinterpret_cast<T*>(view.data) + offset, view.strides[2],
            view.shape[3] == 1 ? 1 : view.strides[3]};
  }
  Matrix<const T> input(int index) const { return of_head(work_.input(index)); }
  T* saved(const View& view, int which) const {
    return reinterpret_cast<T*>(view.data) + which * view.size / 2 + head_ * queries_ + first_;
  }

  std::int64_t keys_seen() const {
    return how_.causal ? std::min(keys_, first_ + count_ + how_.offset) : keys_;
  }

  /// Copies the band's rows of a matrix into lanes, and zeros into the lanes that are left.
  void transpose_band(Matrix<const T> rows, std::int64_t columns, T* to) const {
    if (count_ != width_) std::fill_n(to, columns * kQueries, 0);
    copy_matrix(rows.from(first_, 0).transposed(), columns, count_, to, kQueries);
  }

  static void scale_rows(T* column, std::int64_t rows, V factor) {
    for (T* at = column; at < column + rows * kQueries; at += kQueries)
      store(at, load(at) * factor);
  }

  /// `exp(score - peak)`, where a peak of inf meets itself as 1, and a hidden score gives 0.
  [[gnu::always_inline]] static V weight(V score, V peak) {
    const V shift = peak == -kInfinity ? V{} : peak;
    return math::exp(score == shift ? V{} : score - shift);
  }

  void start_band(std::int64_t head, std::int64_t first) {
    head_ = head;
    first_ = first;
    count_ = std::min(kQueries, queries_ - first);
    width_ = round_up(count_, kLanes<T>);
    transpose_band(input(0), features_, transposed_queries());
    for (std::int64_t lane = 0; lane < width_; lane += kLanes<T>) {
      scale_rows(transposed_queries() + lane, features_, splat(static_cast<T>(how_.scale)));
    }
  }

  /// Fills the tile with the scores of the keys from `key`, and returns their number.
  std::int64_t score(std::int64_t key) const {
    const std::int64_t count = std::min(kKeys, keys_seen() - key);
    multiply_strip<T>({count,
                       width_,
                       features_,
                       input(1).from(key, 0),
                       {transposed_queries(), kQueries},
                       {scores(), kQueries}});
    if (bias_ != nullptr) {
      T* const bias = score_gradients();
      transpose_band(of_head(*bias_).from(0, key), count, bias);
      for (std::int64_t row = 0; row < count * kQueries; row += kQueries) {
        for (std::int64_t at = row; at < row + width_; at += kLanes<T>) {
          const V added = load(bias + at);
          store(scores() + at, added == -kInfinity ? added : load(scores() + at) + added);
        }
      }
    }
    if (!how_.causal) return count;
    // In row r, the lanes before `r - diagonal` are too early for the key.
    const std::int64_t diagonal = first_ + how_.offset - key;
    for (std::int64_t row = std::max<std::int64_t>(diagonal + 1, 0); row < count; ++row) {
      T* const at = scores() + row * kQueries;
      for (std::int64_t lane = 0; lane < std::min(width_, row - diagonal); lane += kLanes<T>) {
        store(at + lane, lane_numbers<T>() < static_cast<T>(row - diagonal - lane)
                             ? splat(-kInfinity)
                             : load(at + lane));
      }
    }
    return count;
  }

  /// Turns a register's width of scores into weights, under a peak that may have risen.
  void include(std::int64_t count, std::int64_t lane, T* sums) const {
    T* const column = scores() + lane;
    const T* const end = column + count * kQueries;
    const V old_peak = load(peaks() + lane);
    V peak = old_peak;
    // A NaN is lost here, but it reaches the total.
    for (const T* at = column; at < end; at += kQueries) peak = load(at) > peak ? load(at) : peak;
    const V decay = weight(old_peak, peak);
    V total{};
#pragma GCC unroll 2
    for (T* at = column; at < end; at += kQueries) {
      const V term = weight(load(at), peak);
      store(at, term);
      total += term;
    }
    store(peaks() + lane, peak);
    store(totals() + lane, load(totals() + lane) * decay + total);
    scale_rows(sums + lane, values_, decay);
  }

  void band_gradient() const {
    T* const gy = tile(2 * kKeys + features_ + 3);
    T* const y = gy + values_ * kQueries;
    transpose_band(input(3), values_, y);
    transpose_band(input(4), values_, gy);
    std::fill_n(peaks(), 2 * kQueries, 0);
    std::copy_n(saved(work_.input(5), 0), count_, peaks());
    std::copy_n(saved(work_.input(5), 1), count_, totals());
    for (std::int64_t lane = 0; lane < width_; lane += kLanes<T>) {
      V dot{};
      for (std::int64_t at = lane; at < values_ * kQueries; at += kQueries)
        dot += load(y + at) * load(gy + at);
      store(dots() + lane, dot);
    }
    const Matrix<const T> weights{scores(), kQueries};
    const Matrix<const T> slopes{score_gradients(), kQueries};
    const Matrix<T> gq = of_head(work_.output(0)).from(first_, 0);
    for (std::int64_t key = 0; key < keys_seen(); key += kKeys) {
      const std::int64_t count = score(key);
      multiply_strip<T>({count,
                         width_,
                         values_,
                         input(2).from(key, 0),
                         {gy, kQueries},
                         {score_gradients(), kQueries}});
      for (std::int64_t lane = 0; lane < width_; lane += kLanes<T>) differentiate(count, lane);
      const Matrix<T> gk = of_head(work_.output(1)).from(key, 0);
      const Matrix<T> gv = of_head(work_.output(2)).from(key, 0);
      multiply<T>({count, values_, count_, weights, input(4).from(first_, 0), gv, gv});
      multiply<T>({count, features_, count_, slopes, input(0).from(first_, 0), gk, gk});
      multiply<T>({count_, features_, count, slopes.transposed(), input(1).from(key, 0), gq, gq});
    }
  }

  /// Turns scores into weights, and the gradients of the weights into those of the products.
  void differentiate(std::int64_t count, std::int64_t lane) const {
    const V peak = load(peaks() + lane);
    const V share = load(totals() + lane);
    const V dot = load(dots() + lane);
    const auto scale = static_cast<T>(how_.scale);
    T* const weights = scores();
    T* const slopes = score_gradients();
#pragma GCC unroll 2
    for (std::int64_t at = lane; at < count * kQueries; at += kQueries) {
      const V p = weight(load(weights + at), peak) * share;
      store(weights + at, p);
      store(slopes + at, p == 0 ? V{} : p * (load(slopes + at) - dot) * scale);
    }
  }

  const primitive::Attention& how_;
  const Launch& work_;
  std::int64_t queries_, keys_, features_, values_;
  const View* bias_;
  memory::Scratch<T> tiles_;
  /// The band of queries at hand. Its width is its count in whole registers.
  std::int64_t head_ = 0, first_ = 0, count_ = 0, width_ = 0;
};

template <class T>
void attend_on_threads(const primitive::Attention& how, const Launch& work) {
  const Shape& q = work.input(0).shape;
  const std::int64_t heads = q[0] * q[1];
  const std::int64_t bands = how.is_gradient ? 1 : divide_up(q[2], TiledAttention<T>::kQueries);
  const std::int64_t cost = 2 * heads * product_cost(q[2], work.input(1).shape[2], q[3]);
  // Bands differ in cost, so threads ask for them, the later ones first.
  std::atomic<std::int64_t> left = heads * bands;
  parallel_parts(threads_for(cost, left), [&](int) {
    TiledAttention<T> attention(how, work);
    for (std::int64_t piece = --left; piece >= 0; piece = --left) {
      if (how.is_gradient) {
        attention.gradient(piece);
      } else {
        attention.forward(piece / bands, piece % bands * TiledAttention<T>::kQueries);
      }
    }
  });
}

}  // namespace

void run(const primitive::Attention& attention, const Launch& work) {
  (work.output().dtype == float32 ? attend_on_threads<float> : attend_on_threads<double>)(attention,
                                                                                          work);
}

}  // namespace catena::cpu::CATENA_ISA
