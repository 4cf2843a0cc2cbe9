#include "backends/cpu/isa/depthwise.h"

#include <algorithm>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/simd.h"
#include "backends/cpu/isa/slider.h"
#include "backends/cpu/parallel.h"
#include "core/rounding.h"

namespace catena::cpu::CATENA_ISA::depthwise {
namespace {

using Kind = primitive::ConvolutionKind;

void add_products(float* totals, const float* a, const float* b, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>)
    store(totals + i, load(totals + i) + load(a + i) * load(b + i));
  for (; i < count; ++i) totals[i] += a[i] * b[i];
}

struct Span {
  std::int64_t begin, end;
};

/// Adds the terms of some windows and channels to the operand that the kind names.
void sweep(Kind kind, const Slider& slider, const ConvolutionOperands& operands, float* taps,
           Span frames, Span channels) {
  const std::int64_t pitch = operands.x.shape[1];
  const std::int64_t count = channels.end - channels.begin;
  const std::int64_t step = slider.offset_step();
  float* xs = reinterpret_cast<float*>(operands.x.data) + channels.begin;
  float* ys = reinterpret_cast<float*>(operands.y.data) + channels.begin;
  slider.for_each_frame(frames.begin, frames.end, [=, &slider](const Slider::Frame& frame) {
    float* y = ys + frame.number * pitch;
    const std::int64_t elements = frame.count;
    slider.for_each_line(frame, [=](std::int64_t element, std::int64_t offset, std::int64_t) {
      for (std::int64_t i = 0; i < elements; ++i) {
        float* x = xs + offset + i * step;
        float* w = taps + (element + i) * pitch + channels.begin;
        switch (kind) {
          case Kind::forward: add_products(y, x, w, count); break;
          case Kind::input_gradient: add_products(x, y, w, count); break;
          case Kind::weight_gradient: add_products(w, x, y, count); break;
        }
      }
    });
  });
}

/// The filters as (window elements, channels) in `taps`.
View packed_filters(const View& w, float* taps) {
  Strides strides = contiguous_strides(w.shape);
  for (int axis = 2; axis < w.shape.ndim(); ++axis) strides[axis] *= w.shape[0];
  strides[0] = 1;
  return make_view(taps, float32, w.shape, strides);
}

}  // namespace

bool suits(const primitive::Convolution& convolution, const ConvolutionOperands& operands) {
  const std::int64_t channels = convolution.groups;
  return channels >= 8 && operands.x.shape[1] == channels && operands.y.shape[1] == channels &&
         (convolution.kind != Kind::weight_gradient ||
          operands.y.size / channels <= primitive::kLongestConvolutionSum);
}

void convolve(const primitive::Convolution& convolution, const ConvolutionOperands& operands) {
  const View& w = operands.w;
  const Kind kind = convolution.kind;
  const std::int64_t channels = convolution.groups;
  const Slider slider(convolution.window, operands.x);
  const std::int64_t frames = slider.frames_per_image();
  const std::int64_t batch = operands.x.shape[0];
  const memory::Scratch<float> taps(w.size);
  const View packed = packed_filters(w, taps.data());

  if (kind == Kind::weight_gradient) {
    constexpr std::int64_t kBlock = 16;  // a cache line
    std::fill_n(taps.data(), w.size, 0.0F);
    parallel_for(divide_up(channels, kBlock), batch * frames * slider.window_size() * kBlock,
                 [&](std::int64_t begin, std::int64_t end) {
                   sweep(kind, slider, operands, taps.data(), {0, batch * frames},
                         {begin * kBlock, std::min(end * kBlock, channels)});
                 });
    return convert(packed, w);
  }
  convert(w, packed);
  const View& out = kind == Kind::forward ? operands.y : operands.x;
  auto* results = reinterpret_cast<float*>(out.data);
  if (operands.bias != nullptr) {
    const auto* bias = reinterpret_cast<const float*>(operands.bias->data);
    for (std::int64_t at = 0; at < out.size; at += channels)
      std::copy_n(bias, channels, results + at);
  } else {
    std::fill_n(results, out.size, 0.0F);
  }
  // The windows of an image overlap in its gradient, so there one thread takes all of them.
  const std::int64_t together = kind == Kind::forward ? 1 : frames;
  parallel_for(batch * frames / together, together * w.size,
               [&](std::int64_t begin, std::int64_t end) {
                 sweep(kind, slider, operands, taps.data(), {begin * together, end * together},
                       {0, channels});
               });
}

}  // namespace catena::cpu::CATENA_ISA::depthwise
