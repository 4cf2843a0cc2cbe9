#include <algorithm>
#include <bit>
#include <cfloat>
#include <deque>
#include <limits>

#include "backends/cuda/attention_graph.h"
#include "backends/cuda/dnn.h"
#include "backends/cuda/primitives/relaid.h"
#include "catena/kernels/expr.h"

namespace catena::cuda {
namespace {

/// Rows start on multiples of so many elements.
constexpr std::int64_t kRowAlignment = 8;

bool is_bias(const primitive::Attention& how, std::size_t input) {
  return input == (how.is_gradient ? 6 : 3);
}

/// The operands of `attention_graph` as cuDNN takes them, without their addresses.
std::vector<View> attention_layouts(const primitive::Attention& how, const Launch& work) {
  const Shape& q = work.input(0).shape;
  const View totals = make_view(nullptr, float32, {q[0], q[1], q[2], 1});
  const auto of_heads = [](const View& x) {
    const bool suits = reinterpret_cast<std::uintptr_t>(x.data) % kPackBytes == 0 &&
                       std::all_of(x.strides.begin(), x.strides.end() - 1, [](std::int64_t step) {
                         return step > 0 && step % kRowAlignment == 0;
                       });
    return suits ? make_view(nullptr, x.dtype, x.shape, x.strides)
                 : make_view(nullptr, x.dtype, x.shape);
  };
  std::vector<View> layouts;
  for (std::size_t input = 0; input < work.inputs.size(); ++input) {
    const View& x = work.input(input);
    if (is_bias(how, input)) {
      const auto distinct = [&](int axis) { return x.strides[axis] == 0 ? 1 : x.shape[axis]; };
      layouts.push_back(
          make_view(nullptr, x.dtype, {distinct(0), distinct(1), x.shape[2], x.shape[3]}));
    } else {
      layouts.push_back(x.dtype == float32 ? totals : of_heads(x));
    }
  }
  for (const View* y : work.outputs) layouts.push_back(y->dtype == float32 ? totals : of_heads(*y));
  if (how.is_gradient) layouts.insert(layouts.end(), {totals, make_view(nullptr, float32, q)});
  return layouts;
}

const DnnGraph& compiled_attention(Gpu& gpu, const primitive::Attention& how,
                                   std::span<const View> layouts) {
  std::vector<std::int64_t> key{how.is_gradient ? 1 : 0, how.causal ? 1 : 0,
                                std::bit_cast<std::int64_t>(how.scale), code_of(layouts[0].dtype)};
  for (const View& layout : layouts) {
    key.insert(key.end(), layout.shape.begin(), layout.shape.end());
    key.insert(key.end(), layout.strides.begin(), layout.strides.end());
  }
  const auto build = [&] { return attention_graph(how, layouts); };
  return gpu.dnn().graphs.find_or_make(std::move(key), build, gpu.dnn().handle);
}

/// A query that sees no key has a logsumexp of -inf. It must give zeros, and weights of 0 later.
void clear_hidden_queries(Gpu& gpu, const View& y, const View& totals) {
  static const Program& unless_hidden = detail::trace([](Expr value, Expr total, Expr otherwise) {
    return where(total == -std::numeric_limits<double>::infinity(), otherwise, value);
  });
  const primitive::Map map{&unless_hidden};
  for (const View* target : {&y, &totals}) {
    const std::array<Operand, 3> inputs{*target, totals, Scalar(target == &y ? 0 : FLT_MAX)};
    run(gpu, map, Launch{map, inputs, {&target, 1}});
  }
}

}  // namespace

bool supports(Gpu& gpu, const primitive::Attention& how, const Launch& work) {
  constexpr std::int64_t kMostFeatures = 128;
  // A mask of the keys alone is repeated for each query, which must not outgrow the operands.
  constexpr std::int64_t kMostBiasPerElement = 8;
  const View& q = work.input(0);
  const std::int64_t keys = work.input(1).shape[2];
  const auto suits = [&](const View& x) {
    return x.shape[3] % kRowAlignment == 0 && x.shape[3] <= kMostFeatures && x.size <= INT32_MAX;
  };
  if (item_size(q.dtype) != 2 || !suits(q) || !suits(work.input(2)) || q.shape[2] == 1 ||
      keys == 1 || (how.causal && how.offset != 0)) {
    return false;
  }
  // cuDNN adds to the gradient of q atomically.
  if (this_thread.config.deterministic) return false;
  // Before 9.10 it takes no -inf, and before 9.16 its gradient needs whole tiles of keys.
  if (dnn_version() < (keys % 128 == 0 ? 91000 : 91600)) return false;
  const std::vector<View> layouts = attention_layouts(how, work);
  if (const std::size_t last = work.inputs.size() - 1; is_bias(how, last)) {
    const bool repeats = work.input(last).strides[2] == 0;
    if (keys % kRowAlignment != 0 ||
        layouts[last].size > (repeats ? kMostBiasPerElement * q.size : INT32_MAX))
      return false;
  }
  return compiled_attention(gpu, how, layouts).is_compiled();
}

void run(Gpu& gpu, const primitive::Attention& how, const Launch& work) {
  const std::vector<View> layouts = attention_layouts(how, work);
  const DnnGraph& graph = compiled_attention(gpu, how, layouts);
  const std::size_t inputs = work.inputs.size();
  const std::size_t given = inputs + work.outputs.size();
  std::deque<View> views;
  std::deque<Relaid> operands;
  std::vector<const void*> addresses;
  for (std::size_t index = 0; index < given; ++index) {
    const View& x = index < inputs ? work.input(index) : work.output(index - inputs);
    const View& layout = layouts[index];
    views.push_back(
        make_view(x.data, x.dtype, layout.shape, x.dtype == float32 ? layout.strides : x.strides));
    const Relaid& operand = operands.emplace_back(gpu, views.back(), layout.shape, layout.strides);
    addresses.push_back(index < inputs ? operand.read().data : operand.target());
  }
  std::deque<Scratch> memory;
  for (const View& layout : std::span(layouts).subspan(given)) {
    addresses.push_back(
        memory.emplace_back(gpu.allocator, layout.size * item_size(layout.dtype)).data());
  }
  const Scratch workspace(gpu.allocator, graph.workspace_bytes());
  check_dnn(graph.run(gpu.dnn().handle, std::move(addresses), workspace.data()));
  for (std::size_t index = inputs; index < given; ++index) operands[index].write_back();
  if (!how.is_gradient && is_bias(how, inputs - 1))
    clear_hidden_queries(gpu, views[inputs], views.back());
}

}  // namespace catena::cuda
