#include "catena/links/attention.h"

#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr const char* kMultiHeadName = "MultiHeadAttention";

void require_sequence(const char* link, const char* what, const Variable& x, std::int64_t size) {
  if (x.ndim() < 2 || x.shape().at(-1) != size) {
    fail<ShapeError>(link, "{} must be (..., length, {}), not {}", what, size, x.shape());
  }
}

LinearFunctionOptions on_last_axis(const Variable& x) { return {.n_batch_axes = x.ndim() - 1}; }

/// Some outputs of a layer.
Variable project(const Linear& layer, const Variable& x, const Slice& outputs) {
  return linear(x, layer.W[outputs], layer.b.defined() ? layer.b[outputs] : Variable(),
                on_last_axis(x));
}

/// (..., length, size) as (..., heads, length, size / heads).
Variable split_heads(const Variable& x, std::int64_t heads) {
  Shape shape = x.shape();
  shape[x.ndim() - 1] = heads;
  shape.push_back(x.shape().at(-1) / heads);
  return swapaxes(reshape(x, shape), -2, -3);
}

Variable join_heads(const Variable& x) {
  const Variable y = swapaxes(x, -2, -3);
  Shape shape = y.shape();
  shape.erase(y.ndim() - 1);
  shape[y.ndim() - 2] *= y.shape().at(-1);
  return reshape(y, shape);
}

}  // namespace

MultiHeadAttention::MultiHeadAttention(std::int64_t size, std::int64_t heads,
                                       const MultiHeadAttentionOptions& options)
    : qkv(add("qkv", Linear(checked_size(kMultiHeadName, "size", size), 3 * size, options.linear))),
      proj(add("proj", Linear(size, size, options.linear))),
      size_(size),
      heads_(checked_size(kMultiHeadName, "heads", heads, 1)),
      dropout_(options.dropout),
      rotary_(options.rotary) {
  if (size % heads != 0)
    fail<ShapeError>(kMultiHeadName, "a size of {} does not divide into {} heads", size, heads);
  if (!(dropout_ >= 0 && dropout_ < 1)) {
    fail<ValueError>(kMultiHeadName, "dropout must be at least 0 and below 1, not {}", dropout_);
  }
}

Variable MultiHeadAttention::operator()(const Variable& x,
                                        const MultiHeadAttentionCallOptions& options) const {
  require_sequence(kMultiHeadName, "x", x, size_);
  Variables parts;
  if (options.memory.defined()) {
    require_sequence(kMultiHeadName, "memory", options.memory, size_);
    parts = split_axis(project(qkv, options.memory, slice(size_)), 2, -1);
    parts.insert(parts.begin(), project(qkv, x, slice(0, size_)));
  } else {
    parts = split_axis(qkv(x, on_last_axis(x)), 3, -1);
  }
  for (Variable& part : parts) part = split_heads(part, heads_);
  if (rotary_) {
    parts[0] = rotary_embedding(parts[0], *rotary_);
    parts[1] = rotary_embedding(parts[1], *rotary_);
  }
  const Variable mixed = join_heads(scaled_dot_product_attention(
      parts[0], parts[1], parts[2],
      {.mask = options.mask, .causal = options.causal, .dropout = dropout_}));
  return proj(mixed, on_last_axis(mixed));
}

TransformerBlock::TransformerBlock(std::int64_t size, std::int64_t heads,
                                   const TransformerBlockOptions& options)
    : norm1(add("norm1", LayerNormalization(checked_size("TransformerBlock", "size", size),
                                            {.eps = options.eps}))),
      attention(
          add("attention",
              MultiHeadAttention(size, heads, {options.linear, options.dropout, options.rotary}))),
      norm2(add("norm2", LayerNormalization(size, {.eps = options.eps}))),
      up(add("up", Linear(size,
                          checked_size("TransformerBlock", "hidden_size",
                                       options.hidden_size.value_or(4 * size)),
                          options.linear))),
      down(add("down", Linear(up.W.shape()[0], size, options.linear))),
      activation_(options.activation),
      norm_first_(options.norm_first),
      dropout_(options.dropout) {
  if (!activation_) activation_ = [](const Variable& x) { return gelu(x); };
}

Variable TransformerBlock::operator()(const Variable& x,
                                      const TransformerBlockCallOptions& options) const {
  require_sequence("TransformerBlock", "x", x, norm1.gamma.size());
  const auto dropped = [&](const Variable& v) { return dropout_ == 0 ? v : dropout(v, dropout_); };
  const auto attend = [&](const Variable& v) {
    return dropped(attention(v, {.mask = options.mask, .causal = options.causal}));
  };
  const auto feed = [&](const Variable& v) {
    return dropped(down(dropped(activation_(up(v, on_last_axis(v)))), on_last_axis(v)));
  };
  if (norm_first_) {
    const Variable h = x + attend(norm1(x));
    return h + feed(norm2(h));
  }
  const Variable h = norm1(x + attend(x));
  return norm2(h + feed(h));
}

}  // namespace catena
