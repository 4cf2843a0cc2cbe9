#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"

// The terms of a variational autoencoder's loss. The arguments have one dtype, and broadcast.
namespace catena {

/// A sum or a mean is over all elements, the batch included. The mean of none is 0.
enum class LikelihoodReduce : std::uint8_t { sum, mean, no };

struct LikelihoodOptions {
  LikelihoodReduce reduce = LikelihoodReduce::sum;
};

/// The negative log-likelihood of x, from 0 to 1, under the Bernoulli distribution of the logit y.
Variable bernoulli_nll(const Variable& x, const Variable& y, const LikelihoodOptions& options = {});

/// The negative log-likelihood of x under the normal distribution of variance `exp(ln_var)`.
Variable gaussian_nll(const Variable& x, const Variable& mean, const Variable& ln_var,
                      const LikelihoodOptions& options = {});

/// The KL divergence of the normal distribution of variance `exp(ln_var)` from the standard one.
Variable gaussian_kl_divergence(const Variable& mean, const Variable& ln_var,
                                const LikelihoodOptions& options = {});

}  // namespace catena
