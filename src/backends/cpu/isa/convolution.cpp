// Chooses how to convolve.

#include "backends/cpu/isa/winograd.h"

#include <algorithm>

#include "backends/cpu/isa/depthwise.h"
#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/product.h"
#include "backends/cpu/onednn.h"
#include "backends/cpu/parallel.h"
#include "core/memory.h"

namespace catena::cpu::CATENA_ISA {
namespace {

using Kind = primitive::ConvolutionKind;

Matrix<float> image_row(const View& images, std::int64_t image, std::int64_t row) {
  const std::int64_t first = (image * images.shape[2] + row) * images.shape[3];
  return {reinterpret_cast<float*>(images.data) + first * images.shape[1], images.shape[1]};
}

/// Adds what one tap of the filter (inputs, outputs) gives for one image.
void add_tap(Kind kind, const ConvolutionOperands& operands, std::int64_t image, Matrix<float> tap,
             std::int64_t down, std::int64_t right) {
  const View& x = operands.x;
  const View& y = operands.y;
  const std::int64_t inputs = x.shape[1];
  const std::int64_t outputs = y.shape[1];
  const std::int64_t left = std::max<std::int64_t>(0, -right);
  const std::int64_t count = std::min(y.shape[3], x.shape[3] - right) - left;
  const std::int64_t end = std::min(y.shape[2], x.shape[2] - down);
  for (std::int64_t row = std::max<std::int64_t>(0, -down); row < end && count > 0; ++row) {
    const Matrix<float> xs = image_row(x, image, row + down).from(left + right, 0);
    const Matrix<float> ys = image_row(y, image, row).from(left, 0);
    switch (kind) {
      case Kind::forward: multiply<float>({count, outputs, inputs, xs, tap, ys, ys}); break;
      case Kind::input_gradient:
        multiply<float>({count, inputs, outputs, ys, tap.transposed(), xs, xs});
        break;
      case Kind::weight_gradient:
        multiply<float>({inputs, outputs, count, xs.transposed(), ys, tap, tap});
        break;
    }
  }
}

/// The plain sum, for the shapes that Winograd's method suits.
void convolve_directly(const primitive::Convolution& convolution,
                       const ConvolutionOperands& operands) {
  const auto& [x, w, y, bias] = operands;
  const Kind kind = convolution.kind;
  const std::int64_t inputs = w.shape[1];
  const std::int64_t outputs = w.shape[0];
  const std::int64_t tap_size = inputs * outputs;
  const memory::Scratch<float> taps(w.size);
  const View packed =
      make_view(taps.data(), float32, w.shape, {1, outputs, 3 * tap_size, tap_size});
  const auto add = [&](std::int64_t image, std::int64_t tap) {
    add_tap(kind, operands, image, {taps.data() + tap * tap_size, outputs},
            tap / 3 - convolution.window.pad[0], tap % 3 - convolution.window.pad[1]);
  };

  if (kind == Kind::weight_gradient) {
    std::fill_n(taps.data(), w.size, 0.0F);
    const std::int64_t batch = x.shape[0];
    parallel_for(9, y.size * inputs, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t tap = begin; tap < end; ++tap) {
        for (std::int64_t image = 0; image < batch; ++image) add(image, tap);
      }
    });
    return convert(packed, w);
  }
  convert(w, packed);
  const View& out = kind == Kind::forward ? y : x;
  if (bias != nullptr) {
    convert(make_view(bias->data, float32, {outputs, 1, 1}), out);
  } else {
    std::fill_n(reinterpret_cast<float*>(out.data), out.size, 0.0F);
  }
  parallel_for(x.shape[0], w.size, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t image = begin; image < end; ++image) {
      for (std::int64_t tap = 0; tap < 9; ++tap) add(image, tap);
    }
  });
}

[[maybe_unused]] bool suits_onednn(const primitive::Convolution& convolution,
                                   const ConvolutionOperands& operands) {
  const View& y = operands.y;
  const std::int64_t positions = y.size / y.shape[1];
  // Generating a kernel takes a millisecond.
  if (positions * operands.w.size < 50000) return false;
  // Reordering large weights for few positions costs more than unfolding.
  if (convolution.groups == 1 && operands.w.size > 128 * positions) return false;
  // It leaves most lanes idle for so few channels.
  if (convolution.kind == Kind::input_gradient) return operands.x.shape[1] > 4;
  // It adds the positions one by one.
  return convolution.kind == Kind::forward || positions <= primitive::kLongestConvolutionSum;
}

bool goes_to_onednn([[maybe_unused]] const primitive::Convolution& convolution,
                    [[maybe_unused]] const Launch& work) {
  if constexpr (onednn::kAvailable) {
    return suits_onednn(convolution, {convolution, work}) && onednn::supports(convolution, work);
  }
  return false;
}

}  // namespace

bool supports(const primitive::Convolution& convolution, const Launch& work) {
  const ConvolutionOperands operands(convolution, work);
  const auto& [x, w, y, bias] = operands;
  if (x.dtype != float32 || x.size == 0 || y.size == 0 || !has_channels_last(x) ||
      !has_channels_last(y) || !(w.contiguous || has_channels_last(w)) ||
      (bias != nullptr && !bias->contiguous)) {
    return false;
  }
  return winograd::suits(convolution, operands) || depthwise::suits(convolution, operands) ||
         goes_to_onednn(convolution, work);
}

void run(const primitive::Convolution& convolution, const Launch& work) {
  const ConvolutionOperands operands(convolution, work);
  if (winograd::suits(convolution, operands)) {
    if (!winograd::convolve(convolution, operands)) convolve_directly(convolution, operands);
  } else if (depthwise::suits(convolution, operands) && !goes_to_onednn(convolution, work)) {
    depthwise::convolve(convolution, operands);
  } else if constexpr (onednn::kAvailable) {
    onednn::run(convolution, work);
  }
}

}  // namespace catena::cpu::CATENA_ISA
