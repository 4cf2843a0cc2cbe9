#include "catena/links/dense.h"

#include "autograd/record.h"
#include "catena/functions/bilinear.h"
#include "catena/functions/fuse.h"
#include "functions/loss/operands.h"
#include "functions/noise/drop_ratio.h"
#include "links/members.h"

namespace catena {
namespace {

Parameter& add_bias_term(bool is_used, Link& link, const char* name, const Initializer& initializer,
                         const Shape& shape) {
  return is_used ? link.add(name, Parameter(initializer, shape)) : absent_parameter(link);
}

constexpr const char* kDropconnectName = "SimplifiedDropconnect";

}  // namespace

Bilinear::Bilinear(std::int64_t left_size, std::int64_t right_size, std::int64_t out_size,
                   const BilinearOptions& options)
    : W(add("W", Parameter(options.initialW, {checked_size("Bilinear", "left_size", left_size),
                                              checked_size("Bilinear", "right_size", right_size),
                                              checked_size("Bilinear", "out_size", out_size)}))),
      V1(add_bias_term(options.bias, *this, "V1", options.initialV1, {left_size, out_size})),
      V2(add_bias_term(options.bias, *this, "V2", options.initialV2, {right_size, out_size})),
      b(add_bias_term(options.bias, *this, "b", options.initial_bias, {out_size})) {}

Variable Bilinear::operator()(const Variable& e1, const Variable& e2) const {
  return bilinear(e1, e2, W, V1, V2, b);
}

Highway::Highway(std::int64_t in_out_size, const HighwayOptions& options)
    : plain(add("plain", Linear(checked_size("Highway", "in_out_size", in_out_size), in_out_size,
                                {options.bias, options.init_Wh, options.init_bh}))),
      transform(add("transform", Linear(in_out_size, in_out_size,
                                        {options.bias, options.init_Wt, options.init_bt}))),
      activate_(options.activate) {
  if (!activate_) fail<ValueError>("Highway", "the activation is empty");
}

Variable Highway::operator()(const Variable& x) const {
  static const auto blend = fuse("highway", [](Expr changed, Expr carried, Expr gate) {
    const Expr t = sigmoid(gate);
    return changed * t + carried * (1 - t);
  });
  require_ndim("Highway", "x", x.shape(), 2);
  const Variable changed = activate_(plain(x));
  return blend(changed, x, transform(x));
}

SimplifiedDropconnect::SimplifiedDropconnect(std::int64_t out_size,
                                             const SimplifiedDropconnectOptions& options)
    : W(add("W", Parameter(options.initialW,
                           {checked_size(kDropconnectName, "out_size", out_size), -1}))),
      b(add_bias_term(options.bias, *this, "b", options.initial_bias, {out_size})),
      out_size_(out_size),
      ratio_(options.ratio) {
  require_drop_ratio(kDropconnectName, ratio_);
}

SimplifiedDropconnect::SimplifiedDropconnect(std::int64_t in_size, std::int64_t out_size,
                                             const SimplifiedDropconnectOptions& options)
    : SimplifiedDropconnect(out_size, options) {
  W.initialize({out_size, checked_size(kDropconnectName, "in_size", in_size)});
}

Variable SimplifiedDropconnect::operator()(const Variable& x,
                                           const SimplifiedDropconnectCallOptions& options) const {
  if (!W.is_initialized()) {
    require_mixable(kDropconnectName, x.dtype(), W.dtype());
    require_same_device(kDropconnectName, x.device(), W.device());
    W.initialize({out_size_, as_feature_rows(kDropconnectName, x.detach()).shape()[1]});
  }
  return simplified_dropconnect(x, W, b.defined() ? Variable(b) : Variable(),
                                {ratio_, options.train, options.mask, options.use_batchwise_mask});
}

}  // namespace catena
