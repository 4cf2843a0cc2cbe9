#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "catena/core/scalar.h"
#include "core/checks.h"
#include "core/layout.h"
#include "core/thread_state.h"

// The one seam: all computation is a Launch. Callers check shapes and dtypes and allocate the
// outputs. Operands may have any strides and may be empty, unless a primitive says otherwise.
// Half types compute in float32.
namespace catena {

namespace detail {
class Program;
}
using detail::Program;
struct Launch;

/// The dtype that arithmetic on this one runs in: float32, float64 or int64.
constexpr Dtype compute_dtype(Dtype dtype) {
  return dtype == float64 ? float64 : is_floating(dtype) ? float32 : int64;
}

namespace primitive {

/// Runs an elementwise program. Inputs are arrays or numbers of any dtypes, and broadcast. It
/// computes in float64 if any array is that, else in float32 if any is a float, else in int64.
/// An output may be an input, but must not overlap one otherwise.
struct Map {
  const Program* program;
  /// Bit i: add to output i instead of overwriting it.
  std::uint32_t accumulate = 0;
  /// Whether some outputs are smaller than the broadcast shape. Each of those gets the sum, taken
  /// in float64, over the axes along which it would be broadcast, and must be dense.
  bool sums = false;
  bool operator==(const Map&) const = default;
};

enum class Fold : std::uint8_t { sum, mean, prod, max, min };

/// x -> dense out, over the axes along which it would be broadcast to x. Totals are 64-bit.
struct Reduce {
  Fold fold;
  /// If not null, x is the one output of this program over the inputs, which are as for a Map.
  /// Their arrays have x's shape. Not for a mean of float64, which may need a second pass.
  const Program* program = nullptr;
  bool operator==(const Reduce&) const = default;
};

/// Contiguous x -> contiguous int32 or int64 positions of the first extreme, or the first NaN.
struct ArgReduce {
  int axis;
  bool largest;
  bool operator==(const ArgReduce&) const = default;
};

enum class ScanKind : std::uint8_t { sum, prod, recurrence };

/// Contiguous float32, float64 or int64 x -> its running sum or product, taken in 64 bits.
/// `recurrence` is (x, a) -> y, whose running total becomes `x[i] + a[i] * total` at each step.
struct Scan {
  ScanKind kind;
  int axis;
  bool exclusive = false;
  bool reverse = false;
  bool operator==(const Scan&) const = default;
};

/// Contiguous float32, float64 or int64 x -> contiguous int32 or int64 positions along the last
/// axis. It is stable, and NaN is the largest value.
struct Argsort {
  bool descending;
  bool operator==(const Argsort&) const = default;
};

/// Which element of an indexed array belongs to each position of the items.
struct Indexing {
  /// For each axis of the indexed array: the axis of the items that it runs along, or `~k` if
  /// index operand k, which is int32 or int64 and is broadcast to the items, gives its position.
  std::array<std::int8_t, kMaxDims> source{};
  /// Whether a negative index counts from the end. If not, indices are called labels.
  bool wraps = true;
  /// The name in the IndexError. The CPU throws it before anything is written. A GPU skips the
  /// item, or all of a scatter that overwrites, and throws when the host next waits for it.
  const char* function = "";
  bool operator==(const Indexing&) const = default;
};

/// (indexed, indices...) -> items.
struct Gather {
  Indexing indexing;
  bool operator==(const Gather&) const = default;
};

/// (items, indices...) -> indexed, in place, in the row-major order of the items.
struct Scatter {
  Indexing indexing;
  bool accumulate;
  bool operator==(const Scatter&) const = default;
};

/// (parts...) -> contiguous out.
struct Concat {
  int axis;
  bool operator==(const Concat&) const = default;
};

/// What to do with rows of a product while they are in the cache.
class ProductEnding {
 public:
  /// Gets each row once, perhaps on several threads at a time.
  virtual void take_rows(std::int64_t first, std::int64_t count) const = 0;

 protected:
  ~ProductEnding() = default;
};

/// (a, b, [bias]) -> contiguous out (batch..., m, n) = a b + bias. The last two axes of a and b
/// are matrices, and their other axes broadcast to out's. The bias is (n,). One dtype, not bool.
struct Gemm {
  bool transpose_a = false;
  bool transpose_b = false;
  /// Add to out instead of overwriting it.
  bool accumulate = false;
  /// Only for one product of float32 or float64 on the CPU, with no size 0.
  const ProductEnding* ending = nullptr;
  bool operator==(const Gemm&) const = default;
};

inline constexpr int kMaxSpatialDims = kMaxDims - 2;

/// A window that slides over the spatial axes. On axis d, element k of window o lies at position
/// `o * stride[d] - pad[d] + k * dilate[d]`, for o below `out[d]`.
struct Window {
  using Sizes = std::array<std::int32_t, kMaxSpatialDims>;
  int ndim = 0;
  Sizes size{}, stride{}, pad{}, dilate{}, out{};
  bool operator==(const Window&) const = default;
};

/// x (batch, channels, spatial...) -> contiguous (batch, windows, window elements, channels).
/// Padding reads as zero.
struct Unfold {
  Window window;
  bool operator==(const Unfold&) const = default;
};

/// The adjoint of Unfold: contiguous columns -> x, which it overwrites.
struct FoldWindows {
  Window window;
  bool operator==(const FoldWindows&) const = default;
};

/// x (batch, channels, spatial...) -> the maxima (batch, channels, out...), and their int32 or
/// int64 row-major positions among x's spatial positions. Padding is never selected: a window
/// of nothing else gives -inf and -1.
struct MaxPool {
  Window window;
  bool operator==(const MaxPool&) const = default;
};

enum class RegionsKind : std::uint8_t {
  sum,      // (x, ...) -> y, the weighted sum of each bin's samples
  adjoint,  // (y, ...) -> x
  argmax,   // (x, ...) -> the row and the column of the first largest sample or NaN, or -1 for none
};

/// Pools bins whose places are data. x is (batch, height, width, channels), and the others
/// (regions, bins down, bins across, channels): float32 or float64, contiguous and not empty. Three
/// more inputs, contiguous too, are the valid int64 image of each region, and for each axis the
/// float64 (regions, bins, 4): a bin's first sample, their step, count and weight. A sample is
/// moved into the image, and interpolated between the pixels that have a share in it.
struct PoolRegions {
  RegionsKind kind;
  bool operator==(const PoolRegions&) const = default;
};

enum class Distribution : std::uint8_t { uniform, normal, integers };

/// (state, a, b) -> (contiguous out, state). The state is int64 (key, counter) of Philox4x32-10,
/// and the counter advances. It is on the CPU whatever the device of out, so all devices draw from
/// one stream. The numbers a and b are the bounds, or the mean and the deviation.
/// A GPU also takes a state of its own, which is no output and does not advance.
struct Random {
  Distribution distribution;
  bool operator==(const Random&) const = default;
};

/// The bytes of contiguous x -> contiguous out, which may be on another device.
struct Transfer {
  bool operator==(const Transfer&) const = default;
};

/// Of each matrix of a (count, n, n), which may have any float dtype.
enum class Factorization : std::uint8_t {
  /// -> (factors, int32 order, sign). Row i of L U is row `order[i]` of a, and `sign` (count,) is
  /// that of this permutation. `factors` holds U, and L without its diagonal of ones.
  lu,
  /// -> the upper triangular U for which U' U has a's upper triangle.
  cholesky,
  /// -> (eigenvectors as rows, eigenvalues) of a symmetric float64 a, in any order.
  eigh,
};

/// The outputs are contiguous, and float32 or float64.
struct Factorize {
  Factorization kind;
  /// If not null, the name in a ValueError for a matrix that has the `flaw`. A GPU throws it when
  /// the host next waits for it. NaN is no flaw, and spreads.
  const char* function = nullptr;

  const char* flaw() const {
    return kind == Factorization::lu ? "singular" : "not positive definite";
  }
  bool operator==(const Factorize&) const = default;
};

/// (a, b) -> contiguous x (batch..., n, k), for which a x = b. a is (count, n, n), with a matrix
/// for each of x, and has x's dtype, float32 or float64. b is broadcast and converted.
struct SolveTriangular {
  /// Which triangle of a is read.
  bool lower;
  /// Whether to take the diagonal for ones.
  bool unit_diagonal;
  bool operator==(const SolveTriangular&) const = default;
};

inline constexpr std::int64_t kLargestRadix = 61;

/// (real, imaginary) -> the two parts of their discrete Fourier transform along the last axis,
/// times `scale`. All are contiguous, and float32 or float64. The length has no prime factor above
/// kLargestRadix. Swapping the parts, before and after, gives the inverse.
struct Fourier {
  double scale;
  bool operator==(const Fourier&) const = default;
};

// Fast paths. Ask `supports` first, and compose the result from the primitives above if not.

/// Contiguous x -> contiguous out, along the last axis.
struct Softmax {
  bool log;
  /// Gives (peak, total) instead, in the dtype of the computation: the maximum of each row, and
  /// the sum of `exp(x - peak)`.
  bool only_totals = false;
  bool operator==(const Softmax&) const = default;
};

/// The three are closed under differentiation. Images are (batch, channels, spatial...) and
/// weights (out channels, in channels / groups, window...).
enum class ConvolutionKind : std::uint8_t {
  forward,          // (x, w, [bias]) -> y
  input_gradient,   // (gy, w) -> gx
  weight_gradient,  // (x, gy) -> gw
};

/// The CPU may decline a weight gradient that sums over more positions than this.
inline constexpr std::int64_t kLongestConvolutionSum = std::int64_t{1} << 17;

struct Convolution {
  ConvolutionKind kind;
  Window window;
  std::int32_t groups = 1;
  bool operator==(const Convolution&) const = default;
};

/// Images -> the means of their windows, padding counted; or the adjoint of that.
struct AveragePool {
  Window window;
  bool adjoint;
  bool operator==(const AveragePool&) const = default;
};

/// Statistics are over all axes of the images but the second, and `scale` is
/// `1 / sqrt(variance + eps)`. All but the images are contiguous and float32.
struct BatchNorm {
  /// (x, gamma, beta) -> (y, mean, scale), or for the gradient
  /// (x, gy, gamma, mean, scale) -> (gx, ggamma, gbeta).
  bool is_gradient;
  double eps;
  bool operator==(const BatchNorm&) const = default;
};

/// Along the last axis of contiguous x. `scale` is `1 / sqrt(variance + eps)`, and it and `mean`
/// have an element for each row. All are contiguous, not empty, and float32 or float64.
struct LayerNorm {
  /// (x, gamma, beta) -> (y, mean, scale), or for the gradient
  /// (x, gy, gamma, mean, scale) -> (gx, ggamma, gbeta).
  bool is_gradient;
  /// If not, the mean is taken to be 0.
  bool centers;
  double eps;
  bool operator==(const LayerNorm&) const = default;
};

/// softmax(scale q k' + bias) v, without the matrix of scores. Arrays are (batch, heads, length,
/// features), not empty, with adjacent features. The bias is (batch, heads, queries, keys), at any
/// strides. `totals` is room for what the gradient needs to know of each row of scores: contiguous
/// (2, batch, heads, queries), in the dtype of the computation.
struct Attention {
  /// (q, k, v, [bias]) -> (y, totals), or for the gradient
  /// (q, k, v, y, gy, totals, [bias]) -> (gq, gk, gv).
  bool is_gradient;
  /// Query i sees no key after `i + offset`.
  bool causal;
  std::int64_t offset;
  double scale;
  bool operator==(const Attention&) const = default;
};

/// (emissions, may_skip, frames, last_states) -> (losses, [their slopes by the emissions]). A path
/// starts in state 0, and at each frame stays, moves on by one, or moves by two into a state that
/// `may_skip`, bool (batch, states). It scores the emissions (frames, batch, states) that it meets,
/// and ends in the last state or the one before. A loss is minus the logsumexp over all paths.
/// `frames` and `last_states` are int64 (batch,) and in range. All are contiguous and not empty.
struct Ctc {
  bool operator==(const Ctc&) const = default;
};

/// One step of the DNC's memory. A state is the memory as (batch, width, rows), the usage, the
/// write and read weights and, with links, the precedence and the links. All operands are
/// contiguous, not empty, and float32 or float64. dnc::Layout has the sizes of the interface, the
/// notes and the room.
struct MemoryAccess {
  /// (interface, old state) -> (new state, notes, read vectors), or for the gradient (interface,
  /// old state, new state, notes, the gradients of the new state and the read vectors) -> (those of
  /// the old state and the interface, room).
  bool is_gradient;
  bool has_links, masks, deallocates, sharpens;
  bool operator==(const MemoryAccess&) const = default;
};

/// Entry i of a sparse matrix lies at `rows[i]` and `columns[i]`, which are int64 and in range, or
/// if its row is negative nowhere. All are contiguous, and inputs have one float dtype.
struct SparseProduct {
  /// (values, rows, columns, dense) -> their product in float64, or if it is sampled
  /// (left, rows, columns, right) -> the entries of left right' at those places, in their dtype.
  bool is_sampled;
  bool operator==(const SparseProduct&) const = default;
};

/// (parts...) -> packed. Joined along the axis, the parts are a matrix (k, n) that many products
/// will take, as the steps of a recurrence do. `packed` is contiguous and has the shape
/// (n rounded up to kPackedColumns, k), but only PackedProduct knows the order of its elements.
struct PackFactor {
  int axis;
  bool operator==(const PackFactor&) const = default;
};

inline constexpr std::int64_t kPackedColumns = 64;

/// (contiguous a (m, k), packed) -> contiguous out (m, n). A back end has it if it has PackFactor.
struct PackedProduct {
  bool operator==(const PackedProduct&) const = default;
};

/// One Map over many sets of operands that do not overlap, which stand one set after the other.
/// The sets have the same dtypes. An input is `shared` if it is a number or an array of one element
/// that all sets have alike. In each set the other arrays are dense and have one layout.
struct MapMany {
  const Program* program;
  /// Bit i: input i is shared.
  std::uint32_t shared;
  bool operator==(const MapMany&) const = default;
};

/// Talks to other processes, through a function that the host calls with the launch and `detail`.
/// Input 0 and output 0 are one lasting array on the CPU, which keeps all exchanges of a plan, in
/// order. The other operands may be on any device.
struct Exchange {
  void (*run)(const Launch& work, std::int64_t detail);
  std::int64_t detail = 0;

  bool operator==(const Exchange&) const = default;
};

}  // namespace primitive

using Primitive =
    std::variant<primitive::Map, primitive::Reduce, primitive::ArgReduce, primitive::Scan,
                 primitive::Argsort, primitive::Gather, primitive::Scatter, primitive::Concat,
                 primitive::Gemm, primitive::Unfold, primitive::FoldWindows, primitive::MaxPool,
                 primitive::Random, primitive::Transfer, primitive::Softmax, primitive::Convolution,
                 primitive::AveragePool, primitive::BatchNorm, primitive::MapMany,
                 primitive::Factorize, primitive::SolveTriangular, primitive::Fourier,
                 primitive::SparseProduct, primitive::LayerNorm, primitive::Attention,
                 primitive::Ctc, primitive::PoolRegions, primitive::PackFactor,
                 primitive::PackedProduct, primitive::MemoryAccess, primitive::Exchange>;

/// An array, or if `view` is null a number.
struct Operand {
  Operand() = default;
  Operand(const View& array) : view(&array) {}
  Operand(Scalar number) : scalar(number) {}

  const View* view = nullptr;
  Scalar scalar;
};

/// It borrows its operands for the length of the call.
struct Launch {
  Primitive primitive;
  std::span<const Operand> inputs;
  std::span<const View* const> outputs;

  const View& input(std::size_t index) const { return *inputs[index].view; }
  const View& output(std::size_t index = 0) const { return *outputs[index]; }
  /// There must be one.
  const View& first_array() const {
    const Operand* operand = inputs.data();
    while (operand->view == nullptr) ++operand;
    return *operand->view;
  }
  /// Where it runs. A GPU runs its transfers to the CPU.
  Device device() const {
    const bool may_leave = std::holds_alternative<primitive::Transfer>(primitive);
    return may_leave && output().device.is_cpu() ? input(0).device : output().device;
  }
};

/// Whatever takes launches: a back end, or a recorder or profiler in front of one.
class LaunchSink {
 public:
  virtual void run(const Launch& work) = 0;

 protected:
  ~LaunchSink() = default;
};

/// A launch with everything decided but where its arrays are. Threads may share one.
class Routine {
 public:
  virtual ~Routine() = default;
  /// Takes the address of each array among the inputs, and then of each output.
  virtual void run(std::byte* const* arrays) const = 0;
};

/// Runs launches on one kind of device. It knows nothing of gradients.
class Backend : public LaunchSink {
 public:
  /// Whether it has this fast path for these operands.
  virtual bool supports(const Launch& work) const = 0;

  /// Null if `run` would be as quick. Addresses say only which arrays start at the same place.
  /// Unless `may_use_threads`, the routine will run beside others.
  virtual std::unique_ptr<Routine> prepare(const Launch& /*work*/, bool /*may_use_threads*/) const {
    return nullptr;
  }

 protected:
  ~Backend() = default;
};

/// Defined by the back ends' registry.
Backend& backend_for(Device device);

/// Whether this process has made an array on a GPU. Until it has, devices cannot differ.
extern constinit std::atomic<bool> uses_accelerators;

/// Throws DeviceError unless the operands are where the primitive needs them. Functions check
/// their own arguments first, so that the error has their name.
void require_one_device(const Launch& work);

inline bool supports(const Launch& work) {
  return this_thread.config.fast_paths && backend_for(work.output().device).supports(work);
}

inline void launch(const Launch& work) {
  Device device;
  if (uses_accelerators.load(std::memory_order_relaxed)) [[unlikely]] {
    require_one_device(work);
    device = work.device();
  }
  LaunchSink* sink = this_thread.sink;
  (sink != nullptr ? *sink : backend_for(device)).run(work);
  for (const View* output : work.outputs) output->storage->note_write();
}

}  // namespace catena
