#include "catena/distributed/batch_normalization.h"

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/distributed/functions.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"
#include "functions/normalization/running_average.h"
#include "functions/normalization/statistic.h"
#include "links/members.h"

namespace catena::distributed {
namespace {

constexpr const char* kNormalizationName = "batch_normalization";

/// Those that gamma does not have.
Axes batch_axes(const Variable& x, const Variable& gamma, const std::optional<Axes>& given) {
  if (given) return *given;
  std::vector<int> axes{0};
  for (int axis = 1 + gamma.ndim(); axis < x.ndim(); ++axis) axes.push_back(axis);
  return Axes(axes);
}

}  // namespace

Variable batch_normalization(const Communicator& comm, const Variable& x, const Variable& gamma,
                             const Variable& beta,
                             const BatchNormalizationFunctionOptions& options) {
  const Composite name(kNormalizationName);
  require_floating(kNormalizationName, x.dtype());
  require_decay(kNormalizationName, options.decay);
  const Axes axes = batch_axes(x, gamma, options.axis);
  const Variable wide = cast(x, compute_dtype(x.dtype()));
  const Variable own_total = sum(wide, axes, {.keepdims = true});
  if (own_total.size() != gamma.size() || gamma.size() == 0) {
    fail<ShapeError>(kNormalizationName, "gamma of shape {} does not fit x of shape {}",
                     gamma.shape(), x.shape());
  }
  const Array count = comm.allreduce(full({}, x.size() / gamma.size(), wide.dtype(), x.device()));
  const Variable mean = allreduce(comm, own_total) / count;
  const Variable variance = allreduce(comm, sum(square(wide - mean), axes)) / count;
  Variable y =
      fixed_batch_normalization(x, gamma, beta, mean.reshape(gamma.shape()),
                                variance.reshape(gamma.shape()), {options.eps, options.axis});
  if (config().in_recomputing) return y;

  for (const Array* running : {&options.running_mean, &options.running_var}) {
    if (running->defined())
      require_statistic(kNormalizationName, "a running value", *running, gamma.shape(), x);
  }
  const Program& unbiased = program_of([](Expr v, Expr n) { return v * (n / maximum(n - 1, 1)); });
  move_towards(options.running_mean, mean.array(), options.decay, 1);
  move_towards(options.running_var,
               map(kNormalizationName, unbiased, {variance.array(), count}, wide.dtype()),
               options.decay, 1);
  return y;
}

MultiNodeBatchNormalization::MultiNodeBatchNormalization(const Communicator& comm,
                                                         std::int64_t size,
                                                         const BatchNormalizationOptions& options)
    : BatchNormalization(size, options),
      comm_(comm),
      options_{.eps = options.eps, .decay = options.decay, .axis = options.axis} {}

Variable MultiNodeBatchNormalization::operator()(const Variable& x) const {
  if (!config().train) return BatchNormalization::operator()(x);
  watch_link(LinkAccess::members(*this));
  return batch_normalization(comm_, x, gamma.defined() ? Variable(gamma) : ones_like(avg_mean),
                             beta.defined() ? Variable(beta) : zeros_like(avg_mean),
                             {options_.eps, avg_mean, avg_var, options_.decay, options_.axis});
}

}  // namespace catena::distributed
