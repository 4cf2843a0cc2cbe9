#pragma once

#include "backends/cpu/convolution_operands.h"

// Convolutions with one filter for each channel, of any size and over any number of axes. They take
// non-empty float32 images with their channels last.
namespace catena::cpu::CATENA_ISA::depthwise {

/// Whether it applies, and has the channels to fill a register.
bool suits(const primitive::Convolution& convolution, const ConvolutionOperands& operands);

void convolve(const primitive::Convolution& convolution, const ConvolutionOperands& operands);

}  // namespace catena::cpu::CATENA_ISA::depthwise
