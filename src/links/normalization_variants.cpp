// The normalising links other than BatchNormalization and those over a layer.

#include <bit>

#include "array/step_recording.h"
#include "autograd/precision.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/normalization.h"
#include "catena/links/normalization.h"
#include "core/mix.h"
#include "functions/normalization/eps.h"
#include "functions/normalization/running_average.h"
#include "functions/normalization/statistic.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr const char* kGroupNormName = "GroupNormalization";
constexpr const char* kDecorrelatedName = "DecorrelatedBatchNormalization";

std::int64_t checked_group_size(const char* link, std::int64_t size, std::int64_t groups) {
  if (checked_size(link, "size", size) % checked_size(link, "groups", groups, 1) != 0) {
    fail<ShapeError>(link, "{} channels do not divide into {} groups", size, groups);
  }
  return size / groups;
}

/// Calls `normalize(first, second, decay)`, which moves the two running statistics. In finetuning
/// the decay would be `1 - 1 / count`; averaging apart keeps the count from being read on the host.
template <class Normalize>
Variable with_running_statistics(const Array& first, const Array& second, const Array& count,
                                 double decay, bool finetunes, const Normalize& normalize) {
  if (!finetunes) return normalize(first, second, decay);
  const Array latest_first = first.copy();
  const Array latest_second = second.copy();
  Variable y = normalize(latest_first, latest_second, 0);
  if (config().in_recomputing) return y;
  count += 1;
  include_in_average(first, latest_first, count);
  include_in_average(second, latest_second, count);
  return y;
}

}  // namespace

struct BatchRenormalization::Limits {
  double rmax;
  double dmax;
};

BatchRenormalization::BatchRenormalization(std::int64_t size,
                                           const BatchRenormalizationOptions& options)
    : BatchNormalization(size, {.decay = options.decay,
                                .eps = options.eps,
                                .use_gamma = options.use_gamma,
                                .use_beta = options.use_beta,
                                .initial_gamma = options.initial_gamma,
                                .initial_beta = options.initial_beta,
                                .initial_avg_mean = options.initial_avg_mean,
                                .initial_avg_var = options.initial_avg_var}),
      limits_(std::make_shared<Limits>()),
      decay_(options.decay),
      eps_(options.eps) {
  set_limits(options.rmax, options.dmax);
}

void BatchRenormalization::set_limits(double rmax, double dmax) const {
  LinkAccess::members(*this);  // refuses a link that was moved from
  require_renormalization_limits("BatchRenormalization", rmax, dmax);
  *limits_ = {rmax, dmax};
}

Variable BatchRenormalization::operator()(const Variable& x,
                                          const BatchNormalizationCallOptions& options) const {
  if (!config().train) return BatchNormalization::operator()(x);
  watch_link(LinkAccess::members(*this));
  if (this_thread.step != nullptr) {
    this_thread.step->watch(limits_.get(), "rmax or dmax changed", [weak = std::weak_ptr(limits_)] {
      const auto limits = weak.lock();
      return limits == nullptr ? 0
                               : mix(std::bit_cast<std::size_t>(limits->rmax),
                                     std::bit_cast<std::size_t>(limits->dmax));
    });
  }
  const Variable scale = gamma.defined() ? Variable(gamma) : Variable(ones_like(avg_mean));
  const Variable shift = beta.defined() ? Variable(beta) : Variable(zeros_like(avg_mean));
  return with_running_statistics(avg_mean, avg_var, N, decay_, options.finetune && x.size() != 0,
                                 [&](const Array& mean, const Array& var, double decay) {
                                   return batch_renormalization(x, scale, shift, limits_->rmax,
                                                                limits_->dmax,
                                                                {eps_, mean, var, decay, true});
                                 });
}

DecorrelatedBatchNormalization::DecorrelatedBatchNormalization(
    std::int64_t size, const DecorrelatedBatchNormalizationOptions& options)
    : avg_mean(add_persistent("avg_mean", config().dtype)),
      avg_projection(add_persistent("avg_projection", config().dtype)),
      N(add_persistent("N", zeros({}, int64))),
      options_(options) {
  require_eps(kDecorrelatedName, options.eps);
  require_decay(kDecorrelatedName, options.decay);
  const std::int64_t channels = checked_group_size(kDecorrelatedName, size, options.groups);
  avg_mean = zeros({options.groups, channels});
  avg_projection = broadcast_to(eye(channels), {options.groups, channels, channels}).copy();
}

Variable DecorrelatedBatchNormalization::operator()(
    const Variable& x, const BatchNormalizationCallOptions& options) const {
  watch_link(LinkAccess::members(*this));
  if (!config().train) {
    return fixed_decorrelated_batch_normalization(x, avg_mean, avg_projection, options_.groups);
  }
  return with_running_statistics(avg_mean, avg_projection, N, options_.decay,
                                 options.finetune && x.size() != 0,
                                 [&](const Array& mean, const Array& projection, double decay) {
                                   return decorrelated_batch_normalization(
                                       x, {options_.groups, options_.eps, mean, projection, decay});
                                 });
}

void DecorrelatedBatchNormalization::start_finetuning() const { N.fill(0); }

GroupNormalization::GroupNormalization(std::int64_t groups,
                                       const GroupNormalizationOptions& options)
    : gamma(add("gamma", Parameter(options.initial_gamma, {-1}))),
      beta(add("beta", Parameter(options.initial_beta, {-1}))),
      groups_(checked_size(kGroupNormName, "groups", groups, 1)),
      eps_(options.eps) {
  require_eps(kGroupNormName, eps_);
}

GroupNormalization::GroupNormalization(std::int64_t groups, std::int64_t size,
                                       const GroupNormalizationOptions& options)
    : GroupNormalization(groups, options) {
  checked_group_size(kGroupNormName, size, groups);
  gamma.initialize({size});
  beta.initialize({size});
}

Variable GroupNormalization::operator()(const Variable& x) const {
  if (!gamma.is_initialized() || !beta.is_initialized()) {
    const Shape shape{channels_per_group(kGroupNormName, x, groups_) * groups_};
    if (gamma.dtype() != compute_dtype(x.dtype())) {
      require_same_dtype(kGroupNormName, x.dtype(), gamma.dtype());
    }
    require_same_device(kGroupNormName, x.device(), gamma.device());
    gamma.initialize(shape);
    beta.initialize(shape);
  }
  return group_normalization(x, groups_, gamma, beta, eps_);
}

}  // namespace catena
