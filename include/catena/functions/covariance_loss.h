#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"

// Losses that make features uncorrelated. A covariance is divided by the batch size.
namespace catena {

/// Half the sum of the squares of a covariance matrix, or the matrix itself.
enum class CovarianceReduce : std::uint8_t { half_squared_sum, no };

struct CovarianceOptions {
  CovarianceReduce reduce = CovarianceReduce::half_squared_sum;
};

/// From the (m, n) covariance of the columns of y (batch, m) with those of z (batch, n).
Variable cross_covariance(const Variable& y, const Variable& z,
                          const CovarianceOptions& options = {});

/// From the covariance of the columns of h (batch, n), with zeros on its diagonal.
Variable decov(const Variable& h, const CovarianceOptions& options = {});

}  // namespace catena
