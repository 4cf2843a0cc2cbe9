#include <cmath>

#include "catena/links/loss.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {
namespace {

WalkerAlias word_sampler(const char* link, const std::vector<std::int64_t>& counts, double power) {
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const std::int64_t count : counts) {
    weights.push_back(std::pow(static_cast<double>(checked_size(link, "a count", count)), power));
  }
  return WalkerAlias(weights);
}

}  // namespace

NegativeSampling::NegativeSampling(std::int64_t in_size, const std::vector<std::int64_t>& counts,
                                   std::int64_t sample_size, const NegativeSamplingOptions& options)
    : W(add("W",
            Parameter(options.initialW,
                      {std::ssize(counts), checked_size("NegativeSampling", "in_size", in_size)}))),
      sampler_(word_sampler("NegativeSampling", counts, options.power)),
      sample_size_(checked_size("NegativeSampling", "sample_size", sample_size)) {}

Variable NegativeSampling::operator()(const Variable& x, const Variable& t,
                                      const NegativeSamplingFunctionOptions& options) const {
  return negative_sampling(x, t, W, sampler_, sample_size_, options);
}

BlackOut::BlackOut(std::int64_t in_size, const std::vector<std::int64_t>& counts,
                   std::int64_t sample_size, const BlackOutOptions& options)
    : W(add("W", Parameter(options.initialW,
                           {std::ssize(counts), checked_size("BlackOut", "in_size", in_size)}))),
      sampler_(word_sampler("BlackOut", counts, 1)),
      sample_size_(checked_size("BlackOut", "sample_size", sample_size)) {}

Variable BlackOut::operator()(const Variable& x, const Variable& t,
                              const BlackOutFunctionOptions& options) const {
  require_ndim("BlackOut", "x", x.shape(), 2);
  return black_out(x, t, W, sampler_.sample({x.shape()[0], sample_size_}, x.device()), options);
}

}  // namespace catena
