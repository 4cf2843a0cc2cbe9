#include "kernels/profile.h"

#include <array>
#include <chrono>

namespace catena {
namespace {

/// In the order of `Primitive`.
constexpr std::array kPrimitiveNames{"map",
                                     "reduce",
                                     "arg_reduce",
                                     "scan",
                                     "argsort",
                                     "gather",
                                     "scatter",
                                     "concat",
                                     "gemm",
                                     "unfold",
                                     "fold_windows",
                                     "max_pool",
                                     "random",
                                     "transfer",
                                     "softmax",
                                     "convolution",
                                     "average_pool",
                                     "batch_norm",
                                     "map_many",
                                     "factorize",
                                     "solve_triangular",
                                     "fourier",
                                     "sparse_product",
                                     "layer_norm",
                                     "attention",
                                     "ctc",
                                     "pool_regions",
                                     "pack_factor",
                                     "packed_product",
                                     "memory_access",
                                     "exchange"};
static_assert(kPrimitiveNames.size() == std::variant_size_v<Primitive>);

std::int64_t distinct_bytes(const View& view) {
  if (view.size == 0) return 0;
  std::int64_t bytes = item_size(view.dtype);
  for (int axis = 0; axis < view.shape.ndim(); ++axis) {
    if (view.strides[axis] != 0) bytes *= view.shape[axis];
  }
  return bytes;
}

bool adds_to(const Primitive& how, std::size_t output) {
  if (const auto* map = std::get_if<primitive::Map>(&how)) return has_bit(map->accumulate, output);
  if (const auto* gemm = std::get_if<primitive::Gemm>(&how)) return gemm->accumulate;
  if (const auto* scatter = std::get_if<primitive::Scatter>(&how)) return scatter->accumulate;
  return false;
}

}  // namespace

const char* name_of(const Primitive& primitive) { return kPrimitiveNames[primitive.index()]; }

std::int64_t bytes_moved(const Launch& work) {
  const bool gathers = std::holds_alternative<primitive::Gather>(work.primitive);
  const bool scatters = std::holds_alternative<primitive::Scatter>(work.primitive);
  std::int64_t bytes = gathers ? distinct_bytes(work.output()) : 0;
  for (const Operand& input : work.inputs.subspan(gathers ? 1 : 0)) {
    if (input.view != nullptr) bytes += distinct_bytes(*input.view);
  }
  for (std::size_t index = 0; index < work.outputs.size(); ++index) {
    const View& output = work.output(index);
    const std::int64_t written =
        scatters ? work.input(0).size * item_size(output.dtype) : distinct_bytes(output);
    bytes += adds_to(work.primitive, index) ? 2 * written : written;
  }
  return bytes;
}

std::int64_t Profile::now() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
}

void Profile::note(Origin origin, const char* primitive, Device device, std::int64_t start,
                   std::int64_t end, std::int64_t bytes) {
  if (is_closed()) return;
  if (origin.function == nullptr) origin.function = primitive;
  Total& total = totals_[origin];
  ++total.calls;
  total.nanoseconds += end - start;
  total.bytes += bytes;
  if (events_.size() < max_events_) {
    events_.push_back({origin, primitive, device, start, end, bytes});
  } else {
    ++dropped_events_;
  }
}

}  // namespace catena
