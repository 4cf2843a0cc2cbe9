#pragma once

#include <memory>
#include <optional>
#include <ostream>
#include <vector>

#include "catena/distributions/continuous.h"
#include "catena/distributions/discrete.h"
#include "catena/distributions/multivariate.h"
#include "support/functions.h"

namespace catena::test {

namespace dist = catena::distributions;

using AnyDistribution = std::shared_ptr<const Distribution>;

/// One way to make a distribution, with two sets of parameters and a point for it.
struct DistributionFamily {
  /// SciPy's. The divergence of p from q is a numerical integral, or for vectors PyTorch's.
  struct Reference {
    std::optional<double> log_prob;
    std::optional<double> cdf;
    /// At 0.2.
    std::optional<double> icdf;
    std::optional<double> entropy;
    // Of the first element.
    std::optional<double> mean;
    std::optional<double> variance;
    std::optional<double> mode;
    std::optional<double> divergence;
  };

  const char* name;
  AnyDistribution (*make)(const Variables& parameters);
  std::vector<Naive> p;
  std::vector<Naive> q;
  Naive x;
  Reference want;
  bool is_discrete = false;

  /// p's parameters, then q's, then x, each repeated over the batch shape.
  Arrays inputs(Dtype dtype, const Shape& batch = {}) const;
  AnyDistribution first(const Variables& inputs) const;
  AnyDistribution second(const Variables& inputs) const;
  /// The results of every method that it has, `sample` apart.
  Variables results(const Variables& inputs) const;
};

inline void PrintTo(const DistributionFamily& family, std::ostream* out) { *out << family.name; }

std::vector<DistributionFamily> distribution_families();

}  // namespace catena::test
