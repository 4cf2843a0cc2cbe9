#pragma once

#include <string>
#include <vector>

#include "catena/optimizers/optimizer.h"

// What makes the ranks' copies of a model one model.
namespace catena::distributed {

/// A line for `require_same_model`. The array may be absent.
std::string describe_value(const std::string& name, const Array& value);

/// Collective. Throws DistributedError on every rank, with the first line in which two differ.
void require_same_model(const char* function, const std::vector<std::string>& lines);

/// Collective. Checks that the optimizers' links are alike, gives them rank 0's values, now or when
/// they get a shape, and gives each rank its own random stream.
void make_replicas(const char* function, const Optimizer& optimizer);

}  // namespace catena::distributed
