#include "models/dnc_memory.h"

#include "catena/array/creation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"

namespace catena::dnc {
namespace {

/// The controller's instructions, before any activation.
class Interface {
 public:
  Interface(Variable values, const DNCOptions& options)
      : at(layout_for(options)), values_(std::move(values)) {}

  /// (batch, count, length), from `first` on.
  Variable part(Size first, Size count, Size length) const {
    return values_[{slice(), slice(first, first + count * length)}].reshape(
        {values_.shape()[0], count, length});
  }

  Layout at;

 private:
  Variable values_;
};

/// For each key, weights over the rows by their cosine with it: (batch, keys, rows).
Variable weigh_by_content(const Variable& memory, const Variable& keys, const Variable& strengths,
                          const Variable& masks) {
  static const auto per_key = fuse("dnc_key_scale", [](Expr strength, Expr squared_norm) {
    return (1 + softplus(strength)) * rsqrt(squared_norm + kEps);
  });
  static const auto score = fuse("dnc_similarity", [](Expr dot, Expr scale, Expr squared_norm) {
    return dot * scale * rsqrt(squared_norm + kEps);
  });
  static const auto squared_mask = fuse(
      "dnc_mask", [](Expr mask) { return square(kLeastMask + (1 - kLeastMask) * sigmoid(mask)); });
  // The square of an ordinary row overflows float16, and the epsilon underflows.
  const auto wide = [](const Variable& x) { return x.dtype() == float16 ? cast(x, float32) : x; };
  const Variable rows = wide(memory);
  const Variable key = wide(keys);
  const Variable mask = masks.defined() ? squared_mask(wide(masks)) : masks;
  const Variable masked = mask.defined() ? mask * key : key;
  const Variable row_norms = mask.defined() ? matmul(mask, square(rows), {.transb = true})
                                            : expand_dims(sum(square(rows), 2), 1);
  const Variable weights =
      softmax(score(matmul(masked, rows, {.transb = true}),
                    per_key(wide(strengths), sum(masked * key, 2, {.keepdims = true})), row_norms),
              2);
  return memory.dtype() == float16 ? cast(weights, float16) : weights;
}

/// Makes `count` look-ups, from number `first` on.
Variable look_up(const Variable& memory, const Interface& in, Size first, Size count) {
  const Layout& at = in.at;
  return weigh_by_content(memory, in.part(at.key(first), count, at.width),
                          in.part(at.strength(first), count, 1),
                          at.masks != 0 ? in.part(at.mask(first), count, at.width) : Variable());
}

/// Weights that favour the least used row, the first among equals.
Variable allocate_rows(const Variable& usage) {
  static const auto share =
      fuse("dnc_allocation", [](Expr u, Expr less_used) { return (1 - u) * less_used; });
  const Array order = argsort(usage.array(), 1);
  const Variable sorted = take_along_axis(usage, order, 1);
  return scatter_along_axis(share(sorted, cumprod(sorted, 1, {.exclusive = true})), order, 1,
                            usage.shape()[1]);
}

void write(DNCState& state, const Interface& in) {
  static const auto unfreed =
      fuse("dnc_retention", [](Expr gate, Expr read) { return 1 - sigmoid(gate) * read; });
  static const auto usage =
      fuse("dnc_usage", [](Expr u, Expr w, Expr keep) { return (u + w - u * w) * keep; });
  static const auto weights =
      fuse("dnc_write_weights", [](Expr gate, Expr mix, Expr allocation, Expr content) {
        return sigmoid(gate) * (content + sigmoid(mix) * (allocation - content));
      });
  static const auto written = fuse("dnc_write", [](Expr m, Expr w, Expr erase, Expr vector) {
    return m + w * (vector - m * erase);
  });

  const Layout& at = in.at;
  const Variable by_head = unfreed(in.part(at.free_gate(0), at.heads, 1), state.read_weights);
  const Variable retention = at.heads == 1 ? squeeze(by_head, 1) : prod(by_head, 1);
  state.usage = usage(state.usage, state.write_weights, retention);
  state.write_weights = squeeze(
      weights(in.part(at.write_gate(), 1, 1), in.part(at.allocation_gate(), 1, 1),
              expand_dims(allocate_rows(state.usage), 1), look_up(state.memory, in, at.heads, 1)),
      1);
  state.memory =
      written(at.deallocates != 0 ? state.memory * expand_dims(retention, 2) : state.memory,
              expand_dims(state.write_weights, 2), sigmoid(in.part(at.erase(), 1, at.width)),
              in.part(at.vector(), 1, at.width));
}

Followed follow_dense_links(DNCState& state) {
  static const auto linked =
      fuse("dnc_links", [](Expr link, Expr wi, Expr wj, Expr pj, Expr diagonal) {
        return where(diagonal, 0, (1 - wi - wj) * link + wi * pj);
      });
  const Variable& w = state.write_weights;
  state.links = linked(state.links, expand_dims(w, 2), expand_dims(w, 1),
                       expand_dims(state.precedence, 1), eye(w.shape()[1], w.dtype(), w.device()));
  return {matmul(state.read_weights, state.links),
          matmul(state.read_weights, state.links, {.transb = true})};
}

Variable sharpened(const Variable& weights, const Variable& sharpness) {
  static const auto score = fuse("dnc_sharpen", [](Expr weight, Expr power) {
    return (1 + softplus(power)) * log(where(weight <= 0, 0, weight) + kEps);
  });
  return softmax(score(weights, sharpness), 2);
}

/// Moves the links and the precedence on, and returns the new read weights.
Variable mix_with_links(DNCState& state, const Interface& in, const Variable& content,
                        const DNCOptions& options) {
  static const auto preceding =
      fuse("dnc_precedence", [](Expr p, Expr w, Expr total) { return (1 - total) * p + w; });
  static const auto mix =
      fuse("dnc_read_weights", [](Expr a, Expr backward, Expr b, Expr found, Expr c, Expr forward) {
        return a * backward + b * found + c * forward;
      });
  Followed to = options.links == DNCLinks::sparse ? follow_sparse_links(state, options.sparse_links)
                                                  : follow_dense_links(state);
  state.precedence = preceding(state.precedence, state.write_weights,
                               sum(state.write_weights, 1, {.keepdims = true}));
  if (options.sharpening) {
    const Variables powers = split_axis(in.part(in.at.sharpness(0), in.at.heads, 2), 2, 2);
    to = {sharpened(to.backward, powers[0]), sharpened(to.forward, powers[1])};
  }
  const Variables modes = split_axis(softmax(in.part(in.at.modes(0), in.at.heads, 3), 2), 3, 2);
  return mix(modes[0], to.backward, modes[1], content, modes[2], to.forward);
}

}  // namespace

void compose_access(DNCState& state, const Variable& interface, const DNCOptions& options) {
  const Interface in(interface, options);
  write(state, in);
  const Variable content = look_up(state.memory, in, 0, in.at.heads);
  state.read_weights =
      options.links == DNCLinks::none ? content : mix_with_links(state, in, content, options);
  state.read_vectors = matmul(state.read_weights, state.memory);
}

}  // namespace catena::dnc
