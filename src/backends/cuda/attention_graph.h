#pragma once

#include <span>

#include "backends/cuda/dnn_graph.h"
#include "kernels/launch.h"

namespace catena::cuda {

/// The graph that cuDNN knows as fused attention. It matches the order of the operations, so an
/// equal formula may find no kernel. A causal mask has no offset.
///
/// The operands are the primitive's inputs and then its outputs, with `totals` as the logsumexp of
/// each row, (batch, heads, queries, 1). The gradient has two more, both float32 and contiguous, as
/// working memory: one like `totals` and one like q.
DnnGraph attention_graph(const primitive::Attention& how, std::span<const View> operands);

}  // namespace catena::cuda
