#include "catena/functions/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/noise.h"
#include "catena/functions/reduction.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

constexpr const char* kAttentionName = "scaled_dot_product_attention";
constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();
/// Without the fast path, the scores of so many queries exist at a time.
constexpr std::int64_t kQueriesInBand = 256;

/// Operands of four axes and one dtype, which agree in the first two. The bias may be absent, and
/// may have length 1 for its queries or its keys.
struct Attended {
  Variable q, k, v, bias;
  primitive::Attention how;

  std::int64_t queries() const { return q.shape()[2]; }

  Attended widened() const {
    const Dtype dtype = compute_dtype(q.dtype());
    return {cast(q, dtype), cast(k, dtype), cast(v, dtype),
            bias.defined() ? cast(bias, dtype) : bias, how};
  }

  /// The part of an operand that belongs to the band of queries from `first`.
  static Variable band_of(const Variable& x, std::int64_t first) {
    if (!x.defined() || x.shape()[2] <= kQueriesInBand) return x;
    return x[{Slice{}, Slice{}, Slice{first, first + kQueriesInBand}}];
  }

  Attended band(std::int64_t first) const {
    Attended part{band_of(q, first), k, v, band_of(bias, first), how};
    part.how.offset += first;
    return part;
  }

  Variable weights() const {
    static const auto biased =
        fuse(kAttentionName, [](Expr product, Expr by, Expr added, Expr sees) {
          return where(sees * (added != kHiddenScore), product * by + added, kHiddenScore);
        });
    const Device device = q.device();
    const Array sees =
        how.causal
            ? arange(k.shape()[2], int64, device) <=
                  expand_dims(arange(how.offset, how.offset + queries(), 1, int64, device), 1)
            : ones({}, bool_, device);
    const Variable products = matmul(q, k, {.transb = true});
    return softmax(bias.defined() ? biased(products, how.scale, bias, sees)
                                  : biased(products, how.scale, 0, sees),
                   -1);
  }

  Array spread_bias() const {
    return broadcast_to(bias.array(), {q.shape()[0], q.shape()[1], queries(), k.shape()[2]});
  }
};

Variable joined_bands(const Variables& bands) {
  return bands.size() == 1 ? bands[0] : concat(bands, 2);
}

/// By differentiable functions, which compute the weights again.
void compose_attention_gradients(Backward& pass, const Attended& given) {
  static const auto times = fuse("attention_grad", multiply_or_zero);
  const Dtype dtype = given.q.dtype();
  const Attended all = given.widened();
  const Variable gy = cast(pass.grad(), all.q.dtype());
  Variables gq;
  Variables gbias;
  Variable gk;
  Variable gv;
  for (std::int64_t first = 0; first < all.queries(); first += kQueriesInBand) {
    const Attended band = all.band(first);
    const Variable g = Attended::band_of(gy, first);
    const Variable p = band.weights();
    const Variable pg = times(p, matmul(g, band.v, {.transb = true}));
    const Variable gscores = pg - times(p, sum(pg, -1, {.keepdims = true}));
    if (pass.needs(0)) gq.push_back(matmul(gscores, band.k));
    if (pass.needs(1)) accumulate(gk, matmul(gscores, band.q, {.transa = true}));
    if (pass.needs(2)) accumulate(gv, matmul(p, g, {.transa = true}));
    if (pass.needs(3)) gbias.push_back(sum_to(gscores, band.bias.shape()));
  }
  if (pass.needs(0)) pass.add(0, cast(joined_bands(gq) * all.how.scale, dtype));
  if (pass.needs(1)) pass.add(1, cast(gk * all.how.scale, dtype));
  if (pass.needs(2)) pass.add(2, cast(gv, dtype));
  if (pass.needs(3)) pass.add(3, cast(sum_to(joined_bands(gbias), all.bias.shape()), dtype));
}

Array with_adjacent_features(const Array& x) { return x.strides()[3] == 1 ? x : x.contiguous(); }

/// Where the model's heads lie side by side, so do the result's, which then join without a copy.
Array allocate_heads_like(const Array& model, std::int64_t features) {
  const Shape& shape = model.shape();
  if (model.strides()[1] >= model.strides()[2]) {
    return allocate({shape[0], shape[1], shape[2], features}, model.dtype(), model.device());
  }
  return swapaxes(allocate({shape[0], shape[2], shape[1], features}, model.dtype(), model.device()),
                  1, 2);
}

bool launch_attention_gradients(Backward& pass, const Attended& all, const Array& totals) {
  const Array q = with_adjacent_features(all.q.array());
  const Array k = with_adjacent_features(all.k.array());
  const Array v = with_adjacent_features(all.v.array());
  const Array g = with_adjacent_features(pass.grad().array());
  const Array& y = pass.output_array();
  const auto like = [](const Array& x) { return allocate_heads_like(x, x.shape()[3]); };
  const std::array gradients{like(q), like(k), like(v)};
  const auto& [gq, gk, gv] = gradients;
  primitive::Attention how = all.how;
  how.is_gradient = true;
  if (!(all.bias.defined()
            ? try_launch(how, {q, k, v, y, g, totals, all.spread_bias()}, {gq, gk, gv})
            : try_launch(how, {q, k, v, y, g, totals}, {gq, gk, gv}))) {
    return false;
  }
  for (std::size_t index = 0; index < gradients.size(); ++index) {
    if (pass.needs(index)) pass.add(index, gradients[index]);
  }
  return true;
}

/// No operand is empty.
Variable attend_in_linear_memory(const Attended& all) {
  const Array q = with_adjacent_features(all.q.array());
  const Array k = with_adjacent_features(all.k.array());
  const Array v = with_adjacent_features(all.v.array());
  const bool has_bias = all.bias.defined();
  Array y = allocate_heads_like(q, v.shape()[3]);
  Array totals =
      allocate({2, q.shape()[0], q.shape()[1], q.shape()[2]}, compute_dtype(q.dtype()), q.device());
  if (!(has_bias ? try_launch(all.how, {q, k, v, all.spread_bias()}, {y, totals})
                 : try_launch(all.how, {q, k, v}, {y, totals}))) {
    const auto unrecorded = no_backprop_mode();
    const Attended wide = all.widened();
    Variables bands;
    for (std::int64_t first = 0; first < all.queries(); first += kQueriesInBand) {
      bands.push_back(matmul(wide.band(first).weights(), wide.v));
    }
    y = joined_bands(bands).array().astype(q.dtype());
    totals = Array();
  }
  const Keep keep{.inputs = 7 | bit_if(has_bias, 3), .outputs = bit_if(totals.defined(), 0)};
  return record(kAttentionName, {&all.q, &all.k, &all.v, &all.bias}, std::move(y), keep,
                [how = all.how, has_bias, totals](Backward& pass) {
                  const Attended saved{pass.input(0), pass.input(1), pass.input(2),
                                       has_bias ? pass.input(3) : Variable(), how};
                  const bool is_plain = totals.defined() && !pass.creates_graph() && !pass.needs(3);
                  if (is_plain && launch_attention_gradients(pass, saved, totals)) return;
                  compose_attention_gradients(pass, saved);
                });
}

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

/// Returns the leading axes of the result.
Shape checked_attention_batch(const Variable& q, const Variable& k, const Variable& v) {
  require_floating(kAttentionName, q.dtype());
  if (std::min({q.ndim(), k.ndim(), v.ndim()}) < 2 || q.shape().at(-1) != k.shape().at(-1) ||
      k.shape().at(-2) != v.shape().at(-2)) {
    fail<ShapeError>(kAttentionName,
                     "q {}, k {} and v {} do not fit (..., queries, features), (..., keys, "
                     "features) and (..., keys, values)",
                     q.shape(), k.shape(), v.shape());
  }
  Shape batch;
  for (const Variable* x : {&q, &k, &v}) {
    require_mixable(kAttentionName, q.dtype(), x->dtype());
    require_same_device(kAttentionName, q.device(), x->device());
    batch = broadcast_shapes(kAttentionName, batch,
                             reduced_shape(x->shape(), 3U << (x->ndim() - 2), false));
  }
  return batch;
}

/// The mask as something to add to the scores, with two axes at least.
Variable bias_of_mask(const Variable& mask, const Variable& q, const Shape& scores) {
  require_same_device(kAttentionName, q.device(), mask.device());
  if (!broadcasts_to(mask.shape(), scores)) {
    fail<ShapeError>(kAttentionName, "the mask {} does not broadcast to the scores {}",
                     mask.shape(), scores);
  }
  if (mask.ndim() < 2) return bias_of_mask(expand_dims(mask, 0), q, scores);
  if (mask.dtype() != bool_) {
    require_mixable(kAttentionName, q.dtype(), mask.dtype());
    return mask;
  }
  const Program& hide = program_of([](Expr sees) { return where(sees, 0, kHiddenScore); });
  return map(kAttentionName, hide, {mask.array()}, q.dtype());
}

}  // namespace

Variable scaled_dot_product_attention(const Variable& q, const Variable& k, const Variable& v,
                                      const AttentionOptions& options) {
  const Composite name(kAttentionName);
  const Shape batch = checked_attention_batch(q, k, v);
  const auto features = static_cast<double>(std::max<std::int64_t>(q.shape().at(-1), 1));
  const double scale = options.scale.value_or(1 / std::sqrt(features));
  if (!std::isfinite(scale))
    fail<ValueError>(kAttentionName, "scale must be finite, not {}", scale);
  if (!(options.dropout >= 0 && options.dropout < 1)) {
    fail<ValueError>(kAttentionName, "dropout must be at least 0 and below 1, not {}",
                     options.dropout);
  }
  const std::int64_t queries = q.shape().at(-2);
  const std::int64_t keys = k.shape().at(-2);
  const Dtype dtype = q.dtype() == float32 ? config().product_dtype.value_or(float32) : q.dtype();
  const Variable bias = options.mask.defined()
                            ? bias_of_mask(options.mask, q, with_matrix(batch, queries, keys))
                            : Variable();

  const std::int64_t heads = batch.ndim() == 0 ? 1 : batch.at(-1);
  const Shape pairs{heads == 0 ? 1 : batch.elements() / heads, heads};
  const auto by_head = [&](const Variable& x) {
    const std::int64_t rows = x.shape().at(-2);
    const std::int64_t columns = x.shape().at(-1);
    const Variable typed = cast(x, q.device().is_cpu() ? compute_dtype(dtype) : dtype);
    return reshape(broadcast_to(typed, with_matrix(batch, rows, columns)),
                   with_matrix(pairs, rows, columns));
  };
  const Attended all{
      by_head(q),
      by_head(k),
      by_head(v),
      bias.defined() ? by_head(bias) : bias,
      {false, options.causal, std::clamp(options.query_offset, -queries, keys), scale}};

  const auto as_given = using_config(&Config::product_dtype, std::nullopt);
  const bool drops = options.dropout != 0 && config().train;
  Variable y;
  if (drops || all.q.size() == 0 || all.v.size() == 0) {
    const Attended wide = all.widened();
    y = matmul(dropout(wide.weights(), options.dropout), wide.v);
  } else {
    y = attend_in_linear_memory(all);
  }
  return reshape(cast(y, dtype), with_matrix(batch, queries, v.shape().at(-1)));
}

}  // namespace catena
