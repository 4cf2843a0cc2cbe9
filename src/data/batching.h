#pragma once

#include <cstdint>
#include <span>

#include "catena/array/array.h"

namespace catena::data {

/// `concat_examples`, whose errors call the examples by their `numbers`.
Arrays stack_examples(const char* function, std::span<const Arrays> examples,
                      std::span<const std::int64_t> numbers, std::span<const Scalar> padding);

}  // namespace catena::data
