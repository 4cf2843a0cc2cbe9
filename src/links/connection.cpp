#include "catena/links/connection.h"

#include <algorithm>

#include "core/checks.h"
#include "links/weights.h"

namespace catena {

Linear::Linear(std::int64_t out_size, const LinearOptions& options)
    : W(add("W",
            Parameter(options.initialW, {checked_size("Linear", "out_size", out_size), kUnknown}))),
      b(add_bias(*this, options, out_size)),
      out_size_(out_size) {}

Linear::Linear(std::int64_t in_size, std::int64_t out_size, const LinearOptions& options)
    : Linear(out_size, options) {
  W.initialize({out_size, checked_size("Linear", "in_size", in_size)});
}

Variable Linear::operator()(const Variable& x, const LinearFunctionOptions& options) const {
  const auto layer = [&](const Variable& weight) {
    return b.defined() ? linear(x, weight, b, options) : linear(x, weight, {}, options);
  };
  if (!W.is_initialized()) {
    Shape features;
    for (int axis = std::max(options.n_batch_axes, 0); axis < x.ndim(); ++axis) {
      features.push_back(x.shape()[axis]);
    }
    initialize_weight(W, {out_size_, features.elements()}, layer);
  }
  return layer(W);
}

EmbedID::EmbedID(std::int64_t in_size, std::int64_t out_size, const EmbedIDOptions& options)
    : W(add("W", Parameter(options.initialW, {checked_size("EmbedID", "in_size", in_size),
                                              checked_size("EmbedID", "out_size", out_size)}))),
      options_{.ignore_label = options.ignore_label} {}

Variable EmbedID::operator()(const Variable& ids) const { return embed_id(ids, W, options_); }

}  // namespace catena
