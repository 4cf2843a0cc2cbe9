#include "catena/links/normalization.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include "array/internal.h"
#include "array/step_recording.h"
#include "autograd/precision.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/functions/normalization.h"
#include "functions/normalization/running_average.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr const char* kName = "BatchNormalization";

Parameter& add_if(bool used, Link& link, const char* name, const Initializer& initializer) {
  return used ? link.add(name, Parameter(initializer)) : absent_parameter(link);
}

/// The lengths of the axes that statistics are not taken over.
Shape statistics_shape(const Shape& input, const std::optional<Axes>& axes) {
  if (!axes) return {input[checked_axis(kName, 1, input.ndim())]};
  const AxisMask reduced = checked_axes(kName, *axes, input.ndim());
  Shape shape;
  for (int axis = 0; axis < input.ndim(); ++axis) {
    if (!has_bit(reduced, axis)) shape.push_back(input[axis]);
  }
  return shape;
}

}  // namespace

struct BatchNormalization::Settings {
  explicit Settings(BatchNormalizationOptions given) : options(std::move(given)) {}

  BatchNormalizationOptions options;
  Dtype dtype = config().dtype;
  std::atomic<bool> initialized = false;
  std::mutex mutex;
};

BatchNormalization::BatchNormalization(const BatchNormalizationOptions& options)
    : gamma(add_if(options.use_gamma, *this, "gamma", options.initial_gamma)),
      beta(add_if(options.use_beta, *this, "beta", options.initial_beta)),
      avg_mean(add_persistent("avg_mean", config().dtype)),
      avg_var(add_persistent("avg_var", config().dtype)),
      N(add_persistent("N", zeros({}, int64))),
      settings_(std::make_shared<Settings>(options)) {
  if (!(options.decay >= 0 && options.decay <= 1)) {
    fail<ValueError>(kName, "decay must be from 0 to 1, but is {}", options.decay);
  }
  if (!std::isfinite(options.eps) || options.eps < 0) {
    fail<ValueError>(kName, "eps must be finite and not negative, but is {}", options.eps);
  }
}

BatchNormalization::BatchNormalization(std::int64_t size, const BatchNormalizationOptions& options)
    : BatchNormalization(options) {
  initialize({checked_size(kName, "size", size)});
}

void BatchNormalization::initialize(const Shape& shape) const {
  const BatchNormalizationOptions& options = settings_->options;
  if (options.use_gamma) gamma.initialize(shape);
  if (options.use_beta) beta.initialize(shape);
  const auto there = using_device(device());
  const InitializationScope once;
  if (!avg_mean.defined()) avg_mean = options.initial_avg_mean(shape, settings_->dtype);
  if (!avg_var.defined()) avg_var = options.initial_avg_var(shape, settings_->dtype);
  settings_->initialized.store(true, std::memory_order_release);
}

void BatchNormalization::initialize_for(const Variable& x) const {
  const std::scoped_lock lock(settings_->mutex);
  // A file may have given the shape already.
  if (avg_mean.defined()) return initialize(avg_mean.shape());
  require_mixable(kName, x.dtype(), settings_->dtype);
  require_same_device(kName, x.device(), device());
  initialize(statistics_shape(x.shape(), settings_->options.axis));
}

Variable BatchNormalization::operator()(const Variable& x,
                                        const BatchNormalizationCallOptions& options) const {
  if (!settings_) fail<ValueError>(kName, "it was moved from");
  if (!settings_->initialized.load(std::memory_order_acquire)) initialize_for(x);
  watch_link(LinkAccess::members(*this));
  const BatchNormalizationOptions& own = settings_->options;
  const Variable scale = own.use_gamma ? Variable(gamma) : Variable(ones_like(avg_mean));
  const Variable shift = own.use_beta ? Variable(beta) : Variable(zeros_like(avg_mean));
  if (!config().train) {
    return fixed_batch_normalization(x, scale, shift, avg_mean, avg_var, {own.eps, own.axis});
  }
  if (!options.finetune || x.size() == 0 || config().in_recomputing) {
    return batch_normalization(x, scale, shift, {own.eps, avg_mean, avg_var, own.decay, own.axis});
  }
  // The decay would be 1 - 1 / N. Averaging apart keeps N from being read on the host.
  const Array mean = zeros_like(avg_mean);
  const Array var = zeros_like(avg_var);
  Variable y = batch_normalization(x, scale, shift, {own.eps, mean, var, 0, own.axis});
  N += 1;
  include_in_average(avg_mean, mean, N);
  include_in_average(avg_var, var, N);
  return y;
}

void BatchNormalization::start_finetuning() const { N.fill(0); }

}  // namespace catena
