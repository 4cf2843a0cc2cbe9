#include "catena/distributions/continuous.h"
#include "catena/distributions/discrete.h"
#include "catena/distributions/multivariate.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

/// One of each way to build a distribution. tests/distributions/ goes through them all.
Entries distribution_rows() {
  return {
      {"gamma_log_prob",
       {kRows, {3}, {}},
       [](In x) { return distributions::Gamma(x[1], x[2]).log_prob(x[0]); },
       0.5},
      {"categorical_entropy",
       {kRows},
       [](In x) { return distributions::Categorical(softmax(x[0])).entropy(); }},
      {"multivariate_normal_log_prob",
       {kRows, {3}, {3, 3}},
       [](In x) {
         return distributions::MultivariateNormal(x[1], {.scale_tril = x[2]}).log_prob(x[0]);
       },
       1},
  };
}

const Rows kDistributionRows{distribution_rows};

}  // namespace
}  // namespace catena::test
