#include <algorithm>
#include <cmath>
#include <numeric>

#include "catena/array/arithmetic.h"
#include "catena/array/index.h"
#include "catena/array/random.h"
#include "catena/functions/sampled_loss.h"
#include "functions/loss/constant_table.h"

namespace catena {
namespace {

/// The weights, scaled to a mean of 1.
std::vector<double> alias_heights(const std::vector<double>& weights) {
  double largest = 0;
  for (const double weight : weights) {
    if (!std::isfinite(weight) || weight < 0) {
      fail<ValueError>("WalkerAlias", "a weight must be finite and not negative, but is {}",
                       weight);
    }
    largest = std::max(largest, weight);
  }
  if (largest == 0) fail<ValueError>("WalkerAlias", "no weight is positive");
  if (weights.size() > INT32_MAX) {
    fail<ValueError>("WalkerAlias", "{} weights are too many for int32", weights.size());
  }
  std::vector<double> heights = weights;
  for (double& height : heights) height /= largest;
  const double average =
      std::accumulate(heights.begin(), heights.end(), 0.0) / static_cast<double>(heights.size());
  for (double& height : heights) height /= average;
  return heights;
}

}  // namespace

/// A draw picks a column evenly. It keeps that with the probability `kept`, or takes its alias.
struct WalkerAlias::Tables {
  Tables(const std::vector<double>& heights, const std::vector<std::int32_t>& others)
      : kept(heights, {std::ssize(heights)}), aliases(others, {std::ssize(others)}) {}

  ConstantTable kept;
  ConstantTable aliases;
};

// Vose's construction: each low column is filled up from a high one, which may become low.
WalkerAlias::WalkerAlias(const std::vector<double>& weights) {
  std::vector<double> heights = alias_heights(weights);
  std::vector<std::int32_t> aliases(heights.size());
  std::iota(aliases.begin(), aliases.end(), 0);
  std::vector<std::int32_t> low;
  std::vector<std::int32_t> high;
  for (const std::int32_t id : aliases) (heights[id] < 1 ? low : high).push_back(id);
  while (!low.empty() && !high.empty()) {
    const std::int32_t donor = high.back();
    aliases[low.back()] = donor;
    heights[donor] -= 1 - heights[low.back()];
    low.pop_back();
    if (heights[donor] < 1) {
      high.pop_back();
      low.push_back(donor);
    }
  }
  tables_ = std::make_shared<const Tables>(heights, aliases);
}

Array WalkerAlias::sample(const Shape& shape, Device device) const {
  const FunctionScope scope("WalkerAlias");
  if (!tables_) fail<ValueError>("WalkerAlias", "it was moved from");
  const Array kept = tables_->kept.on(device);
  const Array columns = randint(shape, 0, kept.size(), int32, device);
  return where(uniform(shape, 0, 1, float64, device) < kept[columns], columns,
               tables_->aliases.on(device)[columns]);
}

}  // namespace catena
