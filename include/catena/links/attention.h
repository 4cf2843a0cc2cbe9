#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "catena/functions/attention.h"
#include "catena/links/connection.h"
#include "catena/links/layer_normalization.h"

namespace catena {

/// Options of `MultiHeadAttention`.
struct MultiHeadAttentionOptions {
  /// Of both linear layers.
  LinearOptions linear = {};
  /// The share of the attention weights that is dropped in training mode.
  double dropout = 0;
  /// If given, queries and keys get rotary positions.
  std::optional<RotaryOptions> rotary = {};
};

/// Options of a call of `MultiHeadAttention`.
struct MultiHeadAttentionCallOptions {
  /// What keys and values are made from, (..., keys, size). The default is x itself.
  Variable memory = {};
  /// As for `scaled_dot_product_attention`. It broadcasts to (..., heads, length, keys).
  Variable mask = {};
  bool causal = false;
};

/// Attention with several heads between two linear layers. Its weights are laid out as those of
/// PyTorch's `MultiheadAttention`.
class MultiHeadAttention : public Link {
 public:
  /// Throws ShapeError unless `heads` divides `size`.
  MultiHeadAttention(std::int64_t size, std::int64_t heads,
                     const MultiHeadAttentionOptions& options = {});

  /// x and the result are (..., length, size).
  Variable operator()(const Variable& x, const MultiHeadAttentionCallOptions& options = {}) const;

  /// Gives queries, keys and values, in this order.
  Linear& qkv;
  /// Mixes the heads' results.
  Linear& proj;

 private:
  std::int64_t size_;
  std::int64_t heads_;
  double dropout_;
  std::optional<RotaryOptions> rotary_;
};

/// Options of `TransformerBlock`.
struct TransformerBlockOptions {
  /// Of the feed-forward part. The default is four times the block's size.
  std::optional<std::int64_t> hidden_size = {};
  /// Of the feed-forward part. The default is `gelu`.
  std::function<Variable(const Variable&)> activation = {};
  /// Normalise the input of each part, as GPT does, rather than its sum with that input.
  bool norm_first = true;
  double eps = 1e-5;
  /// Applies to the attention weights, the hidden layer and the output of each part.
  double dropout = 0;
  /// If given, queries and keys get rotary positions.
  std::optional<RotaryOptions> rotary = {};
  /// Of all four linear layers.
  LinearOptions linear = {};
};

/// Options of a call of `TransformerBlock`, as for `MultiHeadAttention`.
struct TransformerBlockCallOptions {
  Variable mask = {};
  bool causal = false;
};

/// Self-attention and then a feed-forward part, each with a residual connection and a layer
/// normalisation.
class TransformerBlock : public Link {
 public:
  /// Throws ShapeError unless `heads` divides `size`.
  TransformerBlock(std::int64_t size, std::int64_t heads,
                   const TransformerBlockOptions& options = {});

  /// x and the result are (..., length, size).
  Variable operator()(const Variable& x, const TransformerBlockCallOptions& options = {}) const;

  /// The first part.
  LayerNormalization& norm1;
  MultiHeadAttention& attention;
  /// The second part.
  LayerNormalization& norm2;
  Linear& up;
  Linear& down;

 private:
  std::function<Variable(const Variable&)> activation_;
  bool norm_first_;
  double dropout_;
};

}  // namespace catena
